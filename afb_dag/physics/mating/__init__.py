"""Items that go together: the swept clearance, and colliders that keep it."""
