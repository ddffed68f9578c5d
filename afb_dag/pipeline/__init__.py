"""The graph, the planner, the content-addressed store and the worker pool."""
