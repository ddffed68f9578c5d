"""Writes a package's MJCF."""
