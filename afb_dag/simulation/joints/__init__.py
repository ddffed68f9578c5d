"""Simulated trials of a mechanism's joints."""
