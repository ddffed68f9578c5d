"""Colliders, mass, joints and materials."""
