"""The sensor and the schedule that keep a library built."""
