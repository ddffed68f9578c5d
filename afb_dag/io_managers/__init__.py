"""Dagster IO managers."""
