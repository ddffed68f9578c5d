"""Reads USD and USDZ, with UsdPhysics."""
