"""Adds an item to a user's own scene, with all that the engine's stock loader would drop."""
