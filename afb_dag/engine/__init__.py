"""The graph, the planner, the content-addressed store, the workers and publishing."""
