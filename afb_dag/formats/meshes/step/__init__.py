"""Reads STEP."""
