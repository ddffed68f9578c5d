"""Judges saved files: our own packages, and other people's models."""
