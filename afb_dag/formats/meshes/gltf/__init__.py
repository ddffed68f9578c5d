"""Reads glTF and GLB."""
