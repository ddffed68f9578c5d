"""The MJCF writer and its read-back."""
