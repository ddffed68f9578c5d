"""Changes only those hulls that would meet on a joint's path: fat ones are split, and touching ones are shaved."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex
from afb_dag.physics.articulation.body_pieces import BodyCollider, BodyPieces
from afb_dag.physics.articulation.convex_contact import ColliderPiece, Conflict, find_conflict, step_boxes, swept_points
from afb_dag.physics.articulation.kinematics import inverse
from afb_dag.physics.articulation.material import hull_of

PLAY_M = 1e-4
"""The least gap between hulls. At none, MuJoCo makes contacts whose friction brakes a joint that cannot yield."""
SHAVED_M = 1e-3
"""Hulls that overlap by no more than this, beyond what the visual parts do, are shaved without being split."""
SHAVED_SHARE = 0.4
"""No point of a hull is moved by more than this share of its body's tolerance."""
EMPTY_SHARE = 0.1
"""A hull is split only where at least this share of the contested space is free of its body."""
LEVEL_COSINE = 0.999
"""A side that faces up to within this is level."""
MOST_CHANGES = 800
"""Ends the work on a pair whose hulls keep meeting. The sweep of the colliders then reports what is left."""
MOST_FILTERED_SPLITS = 16
"""Where a pair's contact is filtered anyway, clearing it is not worth more hulls than these."""

Change = tuple[int, list[ColliderPiece]]
"""Which of the two bodies gives way, and what replaces its piece."""


def clear_pair(
    still: BodyCollider, moving: BodyCollider, paths: Sequence[Floats], overlap_m: float, filtered: bool
) -> tuple[tuple[Convex, ...] | None, ...]:
    """The new shapes of each body, or None where it keeps its own. Each step of `paths` is `still_from_moving`."""
    play = min(PLAY_M, max(still.tolerance_m, moving.tolerance_m) / 10)
    bodies = BodyPieces(still, play), BodyPieces(moving, play)
    gap = play + (0.0 if filtered else still.margin_m + moving.margin_m)
    budgets = [min(SHAVED_SHARE * body.collider.tolerance_m, overlap_m + SHAVED_M + gap + play) for body in bodies]
    near = _NearPieces(paths, gap)
    pending = near.among(bodies[0].pieces, bodies[1].pieces) if play else []
    changes = 0
    while (pending := pending or _patched(bodies, near)) and changes < MOST_CHANGES:
        pieces = pending.pop()
        if not all(piece in body.pieces for piece, body in zip(pieces, bodies, strict=True)):
            continue
        conflict = next(filter(None, (find_conflict(*pieces, path, gap) for path in paths)), None)
        if conflict is None:
            continue
        split = partial(_split, bodies, pieces, conflict)
        shave = partial(_shave, bodies, budgets, pieces, conflict, play, gap)
        first, second = (split, shave) if conflict.depth_m > overlap_m + SHAVED_M else (shave, split)
        if change := first() or second():
            side, replacements = change
            added = bodies[side].replace(pieces[side], replacements)
            pending += near.among(added, bodies[1].pieces) if side == 0 else near.among(bodies[0].pieces, added)
            changes += 1
        if filtered and (bodies[0].splits + bodies[1].splits > MOST_FILTERED_SPLITS or changes > MOST_CHANGES // 8):
            return None, None
    _patched(bodies, near)
    return tuple(body.new_shapes() for body in bodies)


class _NearPieces:
    """Picks the pairs of pieces whose boxes come within `gap_m` in some step, so that no others are examined."""

    def __init__(self, paths: Sequence[Floats], gap_m: float) -> None:
        self._gap = gap_m
        self._swept = cache(lambda piece: np.hstack([step_boxes(piece, path) for path in paths]))

    def among(
        self, still: Sequence[ColliderPiece], moving: Sequence[ColliderPiece]
    ) -> list[tuple[ColliderPiece, ColliderPiece]]:
        if not (still and moving):
            return []
        lows = np.array([piece.box[0] for piece in still]) - self._gap
        highs = np.array([piece.box[1] for piece in still]) + self._gap
        near = np.zeros((len(still), len(moving)), dtype=bool)
        for column, (low, high) in enumerate(map(self._swept, moving)):
            rows = np.flatnonzero(((low.min(axis=0) < highs) & (high.max(axis=0) > lows)).all(axis=1))
            near[rows, column] = ((low < highs[rows, None]) & (high > lows[rows, None])).all(axis=2).any(axis=1)
        return [(still[row], moving[column]) for row, column in np.argwhere(near)]


def _patched(bodies: Sequence[BodyPieces], near: _NearPieces) -> list[tuple[ColliderPiece, ColliderPiece]]:
    """Patch both bodies, and give the pairs of pieces that the patches may have brought into conflict."""
    still, moving = (body.patched() for body in bodies)
    return near.among(still, bodies[1].pieces) + near.among(bodies[0].pieces, moving)


def _split(bodies: Sequence[BodyPieces], pieces: Sequence[ColliderPiece], conflict: Conflict) -> Change | None:
    """The piece that has less of its body in the contested space gives way."""
    steps = conflict.step, inverse(conflict.step)
    contested = [hull_of(pieces[side].points) ^ hull_of(swept_points(pieces[1 - side], steps[side])) for side in (0, 1)]
    shares = [bodies[side].empty_share(pieces[side], contested[side]) for side in (0, 1)]
    for side in sorted((0, 1), key=lambda side: -shares[side]):
        if shares[side] > EMPTY_SHARE and (halves := bodies[side].split(pieces[side], contested[side])):
            return side, halves
    return None


def _shave(
    bodies: Sequence[BodyPieces],
    budgets: Sequence[float],
    pieces: Sequence[ColliderPiece],
    conflict: Conflict,
    play: float,
    gap: float,
) -> Change | None:
    """The piece that needs the smaller shave gives way, and the larger body where they need the same.

    A level face gives way last, since things stand on it.
    """
    ups = [body.collider.up for body in bodies]
    level = [up is not None and normal @ up > LEVEL_COSINE for up, (normal, _) in zip(ups, conflict.cuts, strict=True)]
    for side in sorted((0, 1), key=lambda side: (level[side], round(conflict.cuts[side][1] / play))):
        normal, depth = conflict.cuts[side]
        if depth + gap <= sum(budgets) and (shaved := pieces[side].shave(normal, depth + gap + play, budgets[side])):
            return side, [shaved]
    return None
