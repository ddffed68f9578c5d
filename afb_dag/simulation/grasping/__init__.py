"""Grippers, their paths, and grasps tried in simulation."""
