"""Simulated tests of the saved MJCF."""
