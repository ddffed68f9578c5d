"""Reads SDFormat, the format of Gazebo models."""
