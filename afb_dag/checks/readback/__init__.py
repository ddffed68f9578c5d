"""Reopens a package's models, and compares them with the records."""
