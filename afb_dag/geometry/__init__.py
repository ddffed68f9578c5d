"""Frames, shapes, mesh verification and repair."""
