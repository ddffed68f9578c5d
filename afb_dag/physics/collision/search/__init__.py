"""The search for few convex pieces that cover a mesh and stay out of its free space."""
