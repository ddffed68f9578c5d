"""What a robot's links need of their colliders, where the user has not said.

A robot touches the world with the ends of its limbs. The links between them only have to keep out of things, and
each of their hulls slows every step, since they nest closely.
"""

from collections.abc import Mapping

from afb_dag.geometry.meshes import body_surface, extent
from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.physics.articulation.kinematics import is_robot, moving_joints, welded_groups

INNER_TOLERANCE = 0.05
"""As a share of the link's longest side. It leaves about a third of the hulls that the default does."""


def link_settings(
    scene: Scene, mechanism: Mechanism, settings: Mapping[str, ColliderSettings]
) -> dict[str, ColliderSettings]:
    """Each body's settings, with a coarser default for the inner links of a robot."""
    changed = dict(settings)
    inner = inner_links(scene, mechanism) if is_robot(scene, mechanism) else set()
    for body in scene.bodies:
        if body.name in inner and body.name in settings and settings[body.name].tolerance_mm is None:
            tolerance_mm = 1000 * INNER_TOLERANCE * float(extent(body_surface(body).vertices).max())
            changed[body.name] = settings[body.name].model_copy(update={"tolerance_mm": tolerance_mm})
    return changed


def inner_links(scene: Scene, mechanism: Mechanism) -> set[str]:
    """The bodies with at least two more links beyond them. One with a single link beyond it may be a fixed jaw."""
    groups = welded_groups(scene, mechanism)
    beyond = dict.fromkeys(groups, 0)
    for joint in reversed(moving_joints(mechanism)):
        links = beyond[joint.child] + any(body.parts for body in groups[joint.child])
        for body in groups[joint.parent] if joint.parent else ():
            beyond[body.name] = max(beyond[body.name], links)
    return {name for name, links in beyond.items() if links > 1}
