"""The `afb` command."""
