"""Reads MJCF."""
