"""Reads URDF."""
