"""The engine interface, for each engine."""
