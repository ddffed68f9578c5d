"""What a motion planner needs of a mechanism: the pairs that it need not check, and spheres around each link."""
