"""Bounds on the distance between convex shapes and a triangle mesh, in both directions."""
