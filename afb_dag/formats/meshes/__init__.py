"""Readers of the mesh and CAD formats, each of which holds one rigid body."""
