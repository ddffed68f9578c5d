"""`afb verify`: whether a package says what was signed."""
