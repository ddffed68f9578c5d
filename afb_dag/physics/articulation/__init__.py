"""Joints: authoring, kinematics and sweeps."""
