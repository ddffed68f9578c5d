"""Judges an existing USD, URDF or MJCF file as it is, with no library."""
