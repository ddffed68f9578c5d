"""What an item's profile implies. The planner reads this, so it imports nothing."""


def has_physics(profile: object) -> bool:
    """An appearance mesh makes no solid claim, so it has no solid, mass, collider, joint, grasp or MuJoCo model."""
    return profile != "appearance_mesh"
