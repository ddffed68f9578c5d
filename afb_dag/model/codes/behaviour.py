"""The finding codes of simulated tests."""

CODES = {
    "Scenarios": {
        "scenario_failed": "A default scenario failed.",
        "scenario_not_run": "A test could not run, which stops a release.",
        "too_small_to_simulate": "A body is too small for MuJoCo to move.",
        "task_failed": "A scenario that a task rests on failed.",
        "engine_warning": "The engine warned, or diverged.",
        "not_repeatable": "Two runs from one state differed.",
        "unknown_task_name": "A task, grasp or tuning names a body, joint or grasp that does not exist.",
        "observation_disagrees": "The simulation misses an observation.",
        "observation_unreadable": "A trajectory file lacks a column or a number, or runs over 60 s.",
        "tuning_harmful": "A scenario passes only without the tuning.",
        "tuning_not_needed": "No outcome depends on the tuning.",
    },
    "Engines": {
        "engine_missing": "`engines` lists one whose extra is not installed.",
        "engine_lacks": "The item needs more than the engine has.",
        "load_target": "`afb_dag.load` was given no MuJoCo spec, SAPIEN scene or connected PyBullet client.",
        "load_pose": "`afb_dag.load` was given no valid position or quaternion.",
        "no_physics": "An `appearance_mesh` has nothing for `afb_dag.load` to add.",
        "visual_over_limit": "The item has too many parts to keep to `visual.max_triangles`.",
    },
    "Mates": {
        "mate_unusable": "The other item is not in the library, or one of the two has no physics that builds.",
        "mate_apart": "Nothing of the other item is under or beside the seat.",
        "mate_interference": "The visual surfaces overlap or touch on the way out.",
        "mate_seat_raised": "A thread ends up to one pitch before the default seat, so the seat is there.",
        "mate_clearance_lost": "The colliders keep under 80% of the true clearance.",
        "mate_failed": "In simulation, the item did not seat, follow its thread or come out again.",
    },
    "Grasps": {
        "grasp_failed": "A declared grasp did not pass.",
        "grasp_collider_fault": "An approach is free on only one of the surface and the collider.",
        "no_grasp": "A search found no grasp.",
        "grasp_set_short": "Fewer grasps passed than `grasp_set` asks for.",
        "no_grasp_set": "`afb_dag.load_grasps` found no readable grasp set in the package.",
        "grasp_mismatch": "A grasp does not fit its gripper or its task.",
        "gripper_unusable": "A gripper item does not build, or does not open and close.",
    },
}
