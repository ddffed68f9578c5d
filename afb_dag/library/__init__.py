"""Manifests and the discovery of items."""
