"""Judges an existing USD, URDF, SDFormat or MJCF file as it is, with no library."""
