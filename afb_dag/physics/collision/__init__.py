"""Convex colliders with a bounded error."""
