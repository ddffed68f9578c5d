"""Moves the corners of hulls to where their contact error is least."""
