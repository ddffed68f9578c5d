"""Changes only those hulls that would meet on a joint's path: fat ones are split, and touching ones are shaved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
from manifold3d import Manifold, Mesh64

from afb_dag.articulation.convex_contact import Conflict, Piece, find_conflict, swept_points
from afb_dag.articulation.hull_split import hull_of, split_hull
from afb_dag.collision.engine_limits import usable_hull
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex
from afb_dag.model.solids import Solid

PLAY_M = 1e-4
"""The least gap between hulls. At none, MuJoCo makes contacts whose friction brakes a joint that cannot yield."""
SHAVED_M = 1e-3
"""Hulls that overlap by no more than this, beyond what the visual parts do, are shaved without being split."""
SHAVED_SHARE = 0.4
"""No point of a hull is moved by more than this share of its body's tolerance."""
EMPTY_SHARE = 0.1
"""A hull is split only where at least this share of the contested space is free of its body."""
MOST_SPLITS, MOST_CHANGES = 128, 2000
MOST_FILTERED_SPLITS = 16
"""Where a pair's contact is filtered anyway, clearing it is not worth more hulls than these."""

Change = tuple[int, list[Piece]]
"""Which of the two bodies gives way, and what replaces its piece."""


@dataclass(frozen=True, eq=False)
class Side:
    """One body of a pair. With a tolerance of zero its shapes stay as they are."""

    shapes: tuple[Convex, ...]
    solid: Solid | None
    tolerance_m: float
    max_hulls: int


def clear_pair(
    still: Side, moving: Side, paths: Sequence[Floats], overlap_m: float, filtered: bool
) -> tuple[tuple[Convex, ...] | None, ...]:
    """The new shapes of each body, or None where it keeps its own. Each step of `paths` is `still_from_moving`."""
    bodies = _Pieces(still), _Pieces(moving)
    play = min(PLAY_M, max(still.tolerance_m, moving.tolerance_m) / 10)
    budgets = [min(SHAVED_SHARE * body.side.tolerance_m, overlap_m + SHAVED_M + 2 * play) for body in bodies]
    pending, changes = list(product(bodies[0].pieces, bodies[1].pieces)) if play else [], 0
    while pending and changes < MOST_CHANGES:
        pieces = pending.pop()
        if not all(piece in body.pieces for piece, body in zip(pieces, bodies, strict=True)):
            continue
        conflict = next(filter(None, (find_conflict(*pieces, path, play) for path in paths)), None)
        if conflict is None:
            continue
        split, shave = partial(_split, bodies, pieces, conflict, play), partial(_shave, budgets, pieces, conflict, play)
        if change := (split() or shave()) if conflict.depth_m > overlap_m + SHAVED_M else (shave() or split()):
            side, new = change
            bodies[side].swap(pieces[side], new)
            pending += product(new, bodies[1].pieces) if side == 0 else product(bodies[0].pieces, new)
            changes += 1
        if filtered and sum(len(body.pieces) - len(body.side.shapes) for body in bodies) > MOST_FILTERED_SPLITS:
            return None, None
    return tuple(body.new_shapes() for body in bodies)


class _Pieces:
    """One body's pieces while they change."""

    def __init__(self, side: Side) -> None:
        self.side, self.pieces = side, [Piece(shape) for shape in side.shapes]
        self._splits = min(MOST_SPLITS, side.max_hulls - len(side.shapes)) if side.tolerance_m and side.solid else 0
        self._materials: dict[Piece, Manifold] = {}

    @cached_property
    def _solid(self) -> Manifold:
        assert self.side.solid is not None
        mesh = self.side.solid.mesh
        return Manifold(Mesh64(np.array(mesh.vertices, order="C"), np.array(mesh.faces, dtype=np.uint64, order="C")))

    def _material(self, piece: Piece) -> Manifold:
        if piece not in self._materials:
            self._materials[piece] = self._solid ^ hull_of(piece.points)
        return self._materials[piece]

    def swap(self, old: Piece, new: Sequence[Piece]) -> None:
        index = self.pieces.index(old)
        self.pieces[index : index + 1] = new

    def new_shapes(self) -> tuple[Convex, ...] | None:
        shapes = tuple(piece.shape for piece in self.pieces)
        return None if shapes == self.side.shapes else shapes

    def empty_share(self, piece: Piece, contested: Manifold) -> float:
        """Zero where the piece may not be split."""
        if self._splits <= 0 or contested.volume() <= 0:
            return 0.0
        return float(1 - (self._material(piece) ^ contested).volume() / contested.volume())

    def split(self, piece: Piece, contested: Manifold, play: float) -> list[Piece]:
        self._splits -= 1
        hulls = split_hull(self._material(piece), contested, play / 2) or []
        return [Piece(usable_hull(points, play)) for points in hulls]


def _split(bodies: Sequence[_Pieces], pieces: Sequence[Piece], conflict: Conflict, play: float) -> Change | None:
    """The piece that has less of its body in the contested space gives way."""
    steps = conflict.step, np.linalg.inv(conflict.step)
    contested = [hull_of(pieces[side].points) ^ hull_of(swept_points(pieces[1 - side], steps[side])) for side in (0, 1)]
    shares = [bodies[side].empty_share(pieces[side], contested[side]) for side in (0, 1)]
    for side in sorted((0, 1), key=lambda side: -shares[side]):
        if shares[side] > EMPTY_SHARE and (halves := bodies[side].split(pieces[side], contested[side], play)):
            return side, halves
    return None


def _shave(budgets: Sequence[float], pieces: Sequence[Piece], conflict: Conflict, play: float) -> Change | None:
    """The piece that needs the smaller shave gives way, and the larger body where they need the same."""
    for side in sorted((0, 1), key=lambda side: round(conflict.cuts[side][1] / play)):
        normal, depth = conflict.cuts[side]
        if depth + play <= sum(budgets) and (shaved := pieces[side].shave(normal, depth + 2 * play, budgets[side])):
            return side, [shaved]
    return None
