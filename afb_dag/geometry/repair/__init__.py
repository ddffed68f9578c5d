"""The repairs that turn any triangles into a solid."""
