"""Frozen records and errors. Inside, everything is metres, kilograms, radians, Z up and float64."""
