"""Seating and withdrawing a plug in simulation."""
