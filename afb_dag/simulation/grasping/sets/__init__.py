"""Grasp sets: many grasps from every side, each tried on the free item."""
