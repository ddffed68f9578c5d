"""afb-dag."""
