"""Clears an item's colliders from all of its passages, without giving up their error bounds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, product

from afb_dag.geometry.meshes import box_corners
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.errors import CheckError
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderLimits
from afb_dag.physics.articulation.body_pieces import Side
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.pair_clearance import clear_pair
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.measure import measure_collider
from afb_dag.physics.collision.verdicts import judge_collider

Work = Mapping[tuple[str, str], tuple[tuple[Floats, ...], float, bool]]
"""For each pair of bodies, its paths, how far its visual parts overlap on them, and whether its contact is filtered."""
ROUNDS = 3
"""Clearing one pair can disturb another that shares a body, so pairs whose shapes have changed are gone over again."""
RESERVE = 0.5
"""A collider that clearing takes out of its tolerance is made again to this share of it, to leave room."""


def clear_passages(
    scene: Scene,
    mechanism: Mechanism,
    requests: Mapping[str, ColliderRequest],
    colliders: Mapping[str, Collider],
    memo: Memo,
) -> dict[str, Collider]:
    """Shapes that the user chose stay as they are, and so does a collider that cannot be cleared within its bounds."""
    work = _work(Linkage(scene, mechanism), requests)
    starts = dict(colliders)
    yielding = {name for name, request in requests.items() if request.method in ("auto", "coacd")}
    in_reserve = {name for name, request in requests.items() if request.method == "auto"}
    while True:
        sides = {
            name: Side(
                starts[name].shapes,
                request.source,
                request.solid,
                request.tolerance_m * (name in yielding),
                request.max_hulls,
            )
            for name, request in requests.items()
        }
        shapes = {name: side.shapes for name, side in _cleared(sides, work, memo).items()}
        changed = {
            name: replace(made, shapes=shapes[name])
            for name, made in colliders.items()
            if shapes[name] is not made.shapes
        }
        broken = [name for name, made in changed.items() if name in yielding and not _holds(requests[name], made, memo)]
        broken = [name for name in broken if _holds(requests[name], colliders[name], memo)]
        if not broken:
            return {**colliders, **changed}
        for name in broken:
            starts[name] = colliders[name]
            if name not in in_reserve:
                yielding.remove(name)
                continue
            in_reserve.remove(name)
            # Where the finer one would take too many hulls, the body breaks its bound again and then stops yielding.
            with suppress(CheckError):
                starts[name] = memo(build_collider, _tighter(requests[name]))


def _work(linkage: Linkage, requests: Mapping[str, ColliderRequest]) -> Work:
    work = {}
    filtered = set(map(frozenset, filtered_pairs(linkage.scene, linkage.mechanism)))
    for pair, group in groupby(linkage.mechanism.passages, key=lambda passage: passage.bodies):
        passages = list(group)
        corners = box_corners(requests[pair[1]].source.vertices)
        paths = tuple(linkage.relative_path(Leg(one.joint, one.end), pair[0], pair[1], corners) for one in passages)
        work[pair] = paths, max(passage.overlap_m for passage in passages), frozenset(pair) in filtered
    return work


def _cleared(sides: dict[str, Side], work: Work, memo: Memo) -> dict[str, Side]:
    done: dict[tuple[str, str], list[Side]] = {}
    for _, pair in product(range(ROUNDS), work):
        if done.get(pair) != [sides[name] for name in pair]:
            for name, shapes in zip(pair, memo(clear_pair, sides[pair[0]], sides[pair[1]], *work[pair]), strict=True):
                if shapes is not None:
                    sides[name] = replace(sides[name], shapes=shapes)
            done[pair] = [sides[name] for name in pair]
    return sides


def _holds(request: ColliderRequest, collider: Collider, memo: Memo) -> bool:
    """The measurement is the one that `collider_validation` asks for, so it is made once."""
    findings = judge_collider("", memo(measure_collider, request.source, collider), None, ColliderLimits())
    return not any(finding.severity == "error" for finding in findings)


def _tighter(request: ColliderRequest) -> ColliderRequest:
    regions = tuple(replace(region, tolerance_m=RESERVE * region.tolerance_m) for region in request.regions)
    return replace(request, tolerance_m=RESERVE * request.tolerance_m, regions=regions)
