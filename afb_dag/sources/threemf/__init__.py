"""Reads 3MF."""
