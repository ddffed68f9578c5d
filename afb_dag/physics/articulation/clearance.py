"""Clears an item's colliders from all of its passages, without giving up their error bounds."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from afb_dag.geometry.meshes import box_corners
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.errors import CheckError
from afb_dag.model.joints import Mechanism
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderLimits
from afb_dag.physics.articulation.body_pieces import BodyCollider
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.pair_clearance import clear_pair
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.features.mending import mended
from afb_dag.physics.collision.measure import measure_collider
from afb_dag.physics.collision.verdicts import judge_collider

PairPaths = Mapping[tuple[str, str], tuple[tuple[Floats, ...], float, bool]]
"""For each pair of bodies, its paths, how far its visual parts overlap on them, and whether its contact is filtered."""
ROUNDS = 3
"""Clearing one pair can disturb another that shares a body, so pairs whose shapes have changed are gone over again."""
REMADE_SHARE = 0.5
"""A collider that clearing takes out of its tolerance is made again to this share of it, to leave room."""


def clear_passages(
    scene: Scene,
    mechanism: Mechanism,
    requests: Mapping[str, ColliderRequest],
    colliders: Mapping[str, Collider],
    memo: Memo,
) -> dict[str, Collider]:
    """Shapes that the user chose stay as they are, and so does a collider that cannot be cleared within its bounds."""
    pair_paths = _pair_paths(Linkage(scene, mechanism), requests)
    margins = _contact_margins(mechanism)
    starts = dict(colliders)
    yielding = {name for name, request in requests.items() if request.method in ("auto", "coacd")}
    may_be_remade = {name for name, request in requests.items() if request.method == "auto"}
    while True:
        bodies = {
            name: BodyCollider(
                starts[name].shapes,
                request.source,
                request.solid,
                request.tolerance_m if name in yielding else 0.0,
                request.max_hulls,
                request.features.up if request.features.keep else None,
                margins[name],
            )
            for name, request in requests.items()
        }
        shapes = {name: body.shapes for name, body in _cleared(bodies, pair_paths, memo).items()}
        changed = {
            name: replace(made, shapes=shapes[name])
            for name, made in colliders.items()
            if shapes[name] is not made.shapes
        }
        broken = [
            name
            for name, made in changed.items()
            if name in yielding and not _within_bounds(requests[name], made, memo)
        ]
        broken = [name for name in broken if _within_bounds(requests[name], colliders[name], memo)]
        if not broken:
            kept = [name for name in changed if requests[name].method == "auto" and requests[name].features.keep]
            return {**colliders, **changed, **{name: memo(mended, requests[name], changed[name]) for name in kept}}
        for name in broken:
            starts[name] = colliders[name]
            if name not in may_be_remade:
                yielding.remove(name)
                continue
            may_be_remade.remove(name)
            # Where the finer one would take too many hulls, the body breaks its bound again and then stops yielding.
            with suppress(CheckError):
                starts[name] = memo(build_collider, _tighter(requests[name]))


def _contact_margins(mechanism: Mechanism) -> defaultdict[str, float]:
    """An MJCF source's margins go with the package's colliders, which push on each other from that far."""
    margins = defaultdict[str, float](float)
    for contact in mechanism.fittings.of("contact") if mechanism.fittings else ():
        body = contact.attributes["body"]
        margins[body] = max(margins[body], float(contact.attributes.get("margin", 0.0)))
    return margins


def _pair_paths(linkage: Linkage, requests: Mapping[str, ColliderRequest]) -> PairPaths:
    pair_paths = {}
    filtered = set(map(frozenset, filtered_pairs(linkage.scene, linkage.mechanism)))
    for pair, group in groupby(linkage.mechanism.passages, key=lambda passage: passage.bodies):
        passages = list(group)
        corners = box_corners(requests[pair[1]].source.vertices)
        paths = tuple(linkage.relative_path(Leg(one.joint, one.end), pair[0], pair[1], corners) for one in passages)
        pair_paths[pair] = paths, max(passage.overlap_m for passage in passages), frozenset(pair) in filtered
    return pair_paths


def _cleared(bodies: dict[str, BodyCollider], pair_paths: PairPaths, memo: Memo) -> dict[str, BodyCollider]:
    done: dict[tuple[str, str], list[BodyCollider]] = {}
    for pair in announced([*pair_paths] * ROUNDS, " and ".join):
        if done.get(pair) != [bodies[name] for name in pair]:
            for name, shapes in zip(
                pair, memo(clear_pair, bodies[pair[0]], bodies[pair[1]], *pair_paths[pair]), strict=True
            ):
                if shapes is not None:
                    bodies[name] = replace(bodies[name], shapes=shapes)
            done[pair] = [bodies[name] for name in pair]
    return bodies


def _within_bounds(request: ColliderRequest, collider: Collider, memo: Memo) -> bool:
    """The measurement is the one that `collider_validation` asks for, so it is made once."""
    findings = judge_collider("", memo(measure_collider, request.source, collider), None, ColliderLimits())
    return not any(finding.severity == "error" for finding in findings)


def _tighter(request: ColliderRequest) -> ColliderRequest:
    regions = tuple(replace(region, tolerance_m=REMADE_SHARE * region.tolerance_m) for region in request.regions)
    return replace(request, tolerance_m=REMADE_SHARE * request.tolerance_m, regions=regions)
