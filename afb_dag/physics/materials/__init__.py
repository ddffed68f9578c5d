"""The material library and its three branches."""
