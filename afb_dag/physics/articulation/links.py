"""What a robot's links need of their colliders, where the user has not said.

A robot touches the world with the ends of its limbs. The links between them only have to keep out of things, and
each of their hulls slows every step, since they nest closely.
"""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.geometry.meshes import body_surface, extent
from afb_dag.model.colliders import ColliderRequest, FeatureWish
from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.physics.articulation.kinematics import is_robot, moving_joints, welded_groups
from afb_dag.physics.collision.requests import DEFAULT_TOLERANCE

INNER_TOLERANCE = 0.05
"""As a share of the link's longest side. It leaves about a third of the hulls that the default does."""
FINEST_M = 1.5e-3
"""No smaller tolerance is a link's default, unless this is over the inner one. A hand has twenty tiny hollow links."""
END_LINK_HULLS = 16
"""Pads and treads fit in so many. The screw holes and vents of a foot or a head would take a hundred."""


def link_settings(
    scene: Scene, mechanism: Mechanism, settings: Mapping[str, ColliderSettings]
) -> dict[str, ColliderSettings]:
    """Each body's settings. Only a robot's end links keep their features, and its inner links are coarser."""
    if not is_robot(scene, mechanism):
        return dict(settings)
    beyond = links_beyond(scene, mechanism)
    changed = {}
    for body in (body for body in scene.bodies if body.name in settings):
        own = settings[body.name]
        defaults: dict[str, object] = {}
        if beyond[body.name] and "keep_features" not in own.model_fields_set:
            defaults["keep_features"] = False
        if own.tolerance_mm is None:
            size = float(extent(body_surface(body).vertices).max())
            usual = min(max(DEFAULT_TOLERANCE * size, FINEST_M), INNER_TOLERANCE * size)
            # The link before an end link may be a fixed jaw.
            defaults["tolerance_mm"] = 1000 * (INNER_TOLERANCE * size if beyond[body.name] > 1 else usual)
        changed[body.name] = own.model_copy(update=defaults)
    return changed


def with_few_features(request: ColliderRequest, stated: ColliderSettings) -> ColliderRequest:
    """A robot's request, with a bound on what its features may spend unless the user asked for them."""
    if "keep_features" in stated.model_fields_set:
        return request
    if not request.features.keep:
        return replace(request, features=FeatureWish(measured=False))
    return replace(request, features=replace(request.features, most_hulls=END_LINK_HULLS))


def links_beyond(scene: Scene, mechanism: Mechanism) -> dict[str, int]:
    """For each body, the most links that follow it on the way to the end of a limb. Welded bodies are one link."""
    groups = welded_groups(scene, mechanism)
    beyond = dict.fromkeys(groups, 0)
    for joint in reversed(moving_joints(mechanism)):
        links = beyond[joint.child] + any(body.parts for body in groups[joint.child])
        for body in groups[joint.parent] if joint.parent else ():
            beyond[body.name] = max(beyond[body.name], links)
    return beyond
