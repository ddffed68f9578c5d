"""The URDF writer, for motion planners."""
