"""What a robot uses of a body: supports, gaps, walls and round sides. They are found, kept and measured here."""
