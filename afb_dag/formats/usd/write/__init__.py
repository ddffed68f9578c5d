"""Writes a package's USD layers."""
