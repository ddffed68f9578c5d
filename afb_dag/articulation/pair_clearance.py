"""Changes only those hulls that would meet on a joint's path: fat ones are split, and touching ones are shaved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np
from manifold3d import Manifold, Mesh64

from afb_dag.articulation.convex_contact import Conflict, Piece, find_conflict, swept_points
from afb_dag.articulation.linkage import Leg, Linkage, box_corners
from afb_dag.collision.decompose import decompose
from afb_dag.collision.measure import measure_collider
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.shapes import Convex, Hull
from afb_dag.model.solids import Solid

PLAY_M = 1e-4
"""The least gap between hulls. At none, MuJoCo makes contacts whose friction brakes a joint that cannot yield."""
SHAVED_M = 4e-4
"""Hulls that overlap by no more than this, beyond what the visual parts do, are shaved without being split."""
SHAVED_SHARE = 0.4
"""No point of a hull is moved by more than this share of its body's tolerance."""
FINER = 3.0
MOST_CHANGES = 1000
ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Side:
    """One body of a pair. With a tolerance of zero its shapes stay as they are."""

    shapes: tuple[Convex, ...]
    solid: Solid | None
    tolerance_m: float


def clear_passages(
    scene: Scene,
    mechanism: Mechanism,
    requests: Mapping[str, ColliderRequest],
    colliders: Mapping[str, Collider],
    memo: Memo,
) -> dict[str, Collider]:
    """Shapes that the user chose stay as they are, and so does a collider that clearing would take out of tolerance."""
    linkage = Linkage(scene, mechanism)
    sides = {
        name: Side(colliders[name].shapes, request.solid, request.tolerance_m * (request.method in ("auto", "coacd")))
        for name, request in requests.items()
    }
    work = {}
    for pair, group in groupby(mechanism.passages, key=lambda passage: passage.bodies):
        passages, corners = list(group), box_corners(requests[pair[1]].source.vertices)
        paths = tuple(linkage.relative_path(Leg(passage.joint, passage.end), *pair, corners) for passage in passages)
        work[pair] = paths, max(passage.overlap_m for passage in passages)
    cleared: dict[tuple[str, str], list[Side]] = {}
    for _, pair in product(range(ROUNDS), work):
        if cleared.get(pair) != [sides[name] for name in pair]:
            for name, shapes in zip(pair, memo(clear_pair, *(sides[name] for name in pair), *work[pair]), strict=True):
                sides[name] = sides[name] if shapes is None else replace(sides[name], shapes=shapes)
            cleared[pair] = [sides[name] for name in pair]
    changed = {
        name: replace(made, shapes=sides[name].shapes)
        for name, made in colliders.items()
        if sides[name].shapes is not made.shapes
    }
    return {
        **colliders,
        **{name: made for name, made in changed.items() if _within_tolerance(requests[name], made, memo)},
    }


def _within_tolerance(request: ColliderRequest, collider: Collider, memo: Memo) -> bool:
    measured = memo(measure_collider, request.source, collider)
    return max(measured.excess.found_m, measured.missing.found_m) <= request.tolerance_m


def clear_pair(
    still: Side, moving: Side, paths: Sequence[Floats], overlap_m: float
) -> tuple[tuple[Convex, ...] | None, ...]:
    """The new shapes of each body, or None where it keeps its own. Each step of `paths` is `still_from_moving`."""
    bodies = _Pieces(still), _Pieces(moving)
    play = min(PLAY_M, max(still.tolerance_m, moving.tolerance_m) / 10)
    pending, changes = list(product(bodies[0].pieces, bodies[1].pieces)) if play else [], 0
    while pending and changes < MOST_CHANGES:
        pieces = pending.pop()
        if not all(piece in body.pieces for piece, body in zip(pieces, bodies, strict=True)):
            continue
        conflict = next(filter(None, (find_conflict(*pieces, path, play) for path in paths)), None)
        if conflict and (change := _resolve(bodies, pieces, conflict, overlap_m, play)):
            side, new = change
            bodies[side].swap(pieces[side], new)
            pending += product(new, bodies[1].pieces) if side == 0 else product(bodies[0].pieces, new)
            changes += 1
    return tuple(body.new_shapes() for body in bodies)


class _Pieces:
    """One body's pieces while they change."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.pieces = [Piece(shape, side.tolerance_m) for shape in side.shapes]
        self._whole: set[Piece] = set()

    @cached_property
    def _solid(self) -> Manifold:
        if self.side.solid is None:
            return Manifold()
        mesh = self.side.solid.mesh
        return Manifold(Mesh64(np.array(mesh.vertices, order="C"), np.array(mesh.faces, dtype=np.uint64, order="C")))

    def swap(self, old: Piece, new: Sequence[Piece]) -> None:
        index = self.pieces.index(old)
        self.pieces[index : index + 1] = new

    def new_shapes(self) -> tuple[Convex, ...] | None:
        shapes = tuple(piece.shape for piece in self.pieces)
        return None if shapes == self.side.shapes else shapes

    def empty_share(self, volume: Manifold) -> float:
        return float(1 - (self._solid ^ volume).volume() / volume.volume()) if volume.volume() > 0 else 0.0

    def split(self, piece: Piece, depth_m: float) -> list[Piece] | None:
        """The material in a piece, decomposed more finely. None where that would gain nothing."""
        if piece in self._whole or not self.side.tolerance_m or self.side.solid is None:
            return None
        hull = _hull(piece.points)
        material, tolerance = self._solid ^ hull, piece.tolerance_m / FINER
        if 0 < material.volume() < (1 - 1e-6) * hull.volume() and tolerance > min(PLAY_M, depth_m) / FINER:
            mesh = material.to_mesh64()
            return [
                Piece(Hull(points), tolerance)
                for points in decompose(mesh.vert_properties[:, :3], mesh.tri_verts, tolerance)
            ]
        self._whole.add(piece)
        return None


def _resolve(
    bodies: tuple[_Pieces, _Pieces], pieces: tuple[Piece, Piece], conflict: Conflict, overlap_m: float, play: float
) -> tuple[int, list[Piece]] | None:
    """The side to change, and what replaces its piece. None where neither can give way."""

    def split() -> tuple[int, list[Piece]] | None:
        shared = _hull(pieces[0].points) ^ _hull(swept_points(pieces[1], conflict.step))
        for side in (0, 1) if bodies[0].empty_share(shared) > 0.5 else (1, 0):
            if finer := bodies[side].split(pieces[side], conflict.depth_m):
                return side, finer
        return None

    def shave() -> tuple[int, list[Piece]] | None:
        budgets = [min(SHAVED_SHARE * body.side.tolerance_m, overlap_m + SHAVED_M + 4 * play) for body in bodies]
        for side in sorted((0, 1), key=lambda side: round(conflict.cuts[side][1] / play)):
            normal, depth = conflict.cuts[side]
            if depth + play <= sum(budgets) and (shaved := pieces[side].shave(normal, depth + 2 * play, budgets[side])):
                return side, [shaved]
        return None

    return split() or shave() if conflict.depth_m > overlap_m + SHAVED_M else shave() or split()


def _hull(points: Floats) -> Manifold:
    return Manifold.hull_points(np.array(points, order="C"))
