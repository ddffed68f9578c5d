"""Readers and writers, with a folder for each format."""
