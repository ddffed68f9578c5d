"""What a robot's links need of their colliders, where the user has not said.

A robot touches the world with the ends of its limbs. The links between them only have to keep out of things, and
each of their hulls slows every step, since they nest closely.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from afb_dag.geometry.convex import transform_convex
from afb_dag.geometry.meshes import body_surface, extent
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider, ColliderRequest, FeatureWish
from afb_dag.model.errors import CheckError
from afb_dag.model.joints import Mechanism
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.physics.articulation.kinematics import is_robot, moving_joints, welded_groups
from afb_dag.physics.articulation.twins import twins_of
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.requests import DEFAULT_TOLERANCE

INNER_TOLERANCE = 0.05
"""As a share of the link's longest side. It leaves about a third of the hulls that the default does."""
FINEST_M = 1.5e-3
"""No smaller tolerance is a link's default, unless this is over the inner one. A hand has twenty tiny hollow links."""
END_LINK_HULLS = 16
"""Pads and treads fit in so many. The screw holes and vents of a foot or a head would take a hundred."""
LINK_HULLS = 24
"""A head or a wheel that takes more is a shell with vents, or has spokes."""
LONGEST_JAW_M = 0.15
"""A smaller link may be a jaw, whose shape decides a grasp, so it may take twice as many."""
_NEARLY = 1e-3
"""Half a turn that is written as 3.1415 changes a size or a direction by less."""
_UNMEASURED = FeatureWish(measured=False)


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


def link_colliders(
    scene: Scene, requests: Mapping[str, ColliderRequest], stated: Mapping[str, ColliderSettings], memo: Memo
) -> tuple[dict[str, ColliderRequest], dict[str, Collider]]:
    """A robot's requests as they are eased, and their colliders. `stated` are the user's own settings.

    A link that is another one turned or mirrored takes over its collider, which is measured anew all the same.
    """
    surfaces = {body.name: body_surface(body) for body in scene.bodies if body.name in requests}
    eased: dict[str, ColliderRequest] = {}
    colliders: dict[str, Collider] = {}
    for name in announced(requests):
        request = requests[name]
        alike = {other: surfaces[other] for other in colliders if stated[other] == stated[name]}
        for other, this_from_other in twins_of(surfaces[name], alike):
            if _asks_the_same(request, requests[other], this_from_other):
                wish = replace(eased[other].features, up=request.features.up)
                eased[name] = replace(request, tolerance_m=eased[other].tolerance_m, features=wish)
                shapes = tuple(transform_convex(this_from_other, shape) for shape in colliders[other].shapes)
                colliders[name] = replace(colliders[other], shapes=shapes, features=wish)
                break
        else:
            eased[name] = _eased(request, stated[name], memo)
            colliders[name] = memo(build_collider, eased[name])
    return eased, colliders


def _asks_the_same(request: ColliderRequest, other: ColliderRequest, this_from_other: Floats) -> bool:
    tilt = np.linalg.norm(this_from_other[:3, :3] @ other.features.up - request.features.up)
    return (
        request.method == "auto"
        and not (request.regions or request.keep_clear or other.regions or other.keep_clear)
        and math.isclose(request.tolerance_m, other.tolerance_m, rel_tol=_NEARLY)
        and request.features.keep == other.features.keep
        and bool(tilt < _NEARLY or not request.features.keep)
    )


def _eased(request: ColliderRequest, stated: ColliderSettings, memo: Memo) -> ColliderRequest:
    """With a bound on the hulls that the tolerance and the features may spend, unless the user asked for those."""
    hulls = 0
    if stated.tolerance_mm is None and request.method == "auto":
        request, hulls = _with_few_hulls(request, memo)
    if "keep_features" in stated.model_fields_set:
        return request
    if not request.features.keep:
        return replace(request, features=_UNMEASURED)
    wish = replace(request.features, keep=hulls <= END_LINK_HULLS, most_hulls=END_LINK_HULLS)
    return replace(request, features=wish)


def _with_few_hulls(request: ColliderRequest, memo: Memo) -> tuple[ColliderRequest, int]:
    """A link gets the inner tolerance where its own takes many hulls. Returns the hulls too, less features."""

    def hulls(trial: ColliderRequest) -> int:
        return len(memo(build_collider, replace(trial, features=_UNMEASURED)).shapes)

    size = float(extent(request.source.vertices).max())
    most = LINK_HULLS * (2 if size < LONGEST_JAW_M else 1)
    is_coarse = math.isclose(request.tolerance_m, INNER_TOLERANCE * size)
    coarse = request if is_coarse else replace(request, tolerance_m=INNER_TOLERANCE * size)
    fewest = hulls(coarse)
    # The coarse search is quick, and the fine one takes at least twice its hulls.
    if not is_coarse and 2 * fewest <= most:
        with suppress(CheckError):
            if (count := hulls(request)) <= most:
                return request, count
    return coarse, fewest


def links_beyond(scene: Scene, mechanism: Mechanism) -> dict[str, int]:
    """For each body, the most links that follow it on the way to the end of a limb. Welded bodies are one link."""
    groups = welded_groups(scene, mechanism)
    beyond = dict.fromkeys(groups, 0)
    for joint in reversed(moving_joints(mechanism)):
        links = beyond[joint.child] + any(body.parts for body in groups[joint.child])
        for body in groups[joint.parent] if joint.parent else ():
            beyond[body.name] = max(beyond[body.name], links)
    return beyond
