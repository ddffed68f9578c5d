"""Reads COLLADA."""
