"""The round shapes that carry a roller. Hulls then cover the rest, and stay within its radius."""

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z
from afb_dag.model.arrays import Bools, Floats
from afb_dag.model.shapes import Primitive
from afb_dag.physics.collision.features.chords import OUTSIDE
from afb_dag.physics.collision.features.rounds import Roller
from afb_dag.physics.collision.features.slender import SEAM
from afb_dag.physics.collision.proof.shapes import support
from afb_dag.physics.collision.search.pieces import LYING_COSINE, ConvexPiece, PieceBuilder

SLICES = 65
SPOKES = 16
RINGS = (1.0, 0.6, 0.3)
"""A cylinder is tried on so many slices, each with points on these shares of its radius."""
DEPTH = 0.85
"""A slice may take free space to this share of the tolerance, which leaves the proof room between the points."""
RETREATS = (0.0, 0.5, 1.5, 4.0)
"""By so many slices, both ends of a cylinder are drawn in until it is proven."""
SHRINKS = (0.0, 0.3, 0.6)
"""By these shares of the tolerance, a sphere is made smaller until it is proven."""


def carriers(builder: PieceBuilder, roller: Roller) -> list[ConvexPiece]:
    """None where a solid round shape would fill a hollow, as in a tube."""
    if roller.axis is None:
        radii = [roller.radius - share * builder.requirements.tolerance for share in SHRINKS]
        spheres = (builder.proven(Primitive("sphere", (radius,), frame(position=roller.centre))) for radius in radii)
        return [sphere] if (sphere := next(filter(None, spheres), None)) else []
    places = np.linspace(*roller.ends, SLICES)
    free = _free_slices(builder, roller, roller.axis, places)
    edges = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
    runs = [(places[first], places[end - 1]) for first, end in edges if end - first > 2]
    longest = max(runs, key=lambda run: run[1] - run[0], default=None)
    # One cylinder under the centre carries the body alone. Otherwise the outermost two do, like wheels on an axle.
    if longest and min(-longest[0], longest[1]) > np.ptp(places) / 8:
        runs = [longest]
    runs = runs[:: max(len(runs) - 1, 1)]
    found = [_cylinder(builder, roller, roller.axis, *run, places[1] - places[0]) for run in runs]
    return [piece for piece in found if piece]


def _free_slices(builder: PieceBuilder, roller: Roller, axis: Floats, places: Floats) -> Bools:
    turns = np.linspace(0, 2 * np.pi, SPOKES, endpoint=False)
    spokes = np.column_stack([np.cos(turns), np.sin(turns)]) @ rotation_with_z(axis).T[:2]
    disc = roller.centre + roller.radius * np.vstack([np.zeros(3), *(share * spokes for share in RINGS)])
    points = (places[:, None, None] * axis + disc).reshape(-1, 3)
    depth = DEPTH * builder.requirements.tolerance
    deep = np.zeros(len(points), dtype=bool)
    for body in filter(None, (builder.requirements.reference, builder.solid)):
        deep |= (body.clearances(points, 2 * depth) > depth) & (body.winding(points) < OUTSIDE)
    return np.asarray(~deep.reshape(len(places), -1).any(axis=1))


def _cylinder(
    builder: PieceBuilder, roller: Roller, axis: Floats, low: float, high: float, step: float
) -> ConvexPiece | None:
    for retreat in RETREATS:
        start, end = _clear_ends(builder, roller, axis, low + retreat * step, high - retreat * step)
        if start < end and (piece := builder.proven(_between(roller, axis, start, end))):
            return piece
    return None


def _between(roller: Roller, axis: Floats, low: float, high: float) -> Primitive:
    placed = frame(rotation_with_z(axis), roller.centre + (low + high) / 2 * axis)
    return Primitive("cylinder", (roller.radius, (high - low) / 2), placed)


def _clear_ends(builder: PieceBuilder, roller: Roller, axis: Floats, low: float, high: float) -> tuple[float, float]:
    """The ends, drawn in from the balls that lie on them and from the floor that the body stands on."""
    balls = builder.requirements.demands.balls
    along = (balls[:, :3] - roller.centre) @ axis
    beside = (np.linalg.norm(balls[:, :3] - roller.centre - np.outer(along, axis), axis=1) - roller.radius).clip(0)
    half = np.sqrt((balls[:, 3] ** 2 - beside**2).clip(0))
    above = along > (low + high) / 2
    low = max(low, (along + half)[(half > 0) & ~above].max(initial=low) + SEAM)
    high = min(high, (along - half)[(half > 0) & above].min(initial=high) - SEAM)
    floor = builder.supports.floor
    if low < high and abs(lean := float(axis @ floor[:3])) > LYING_COSINE:
        sunk = max(support(_between(roller, axis, low, high), floor[None, :3])[0] - floor[3], 0.0) / abs(lean)
        return (low, high - sunk) if lean > 0 else (low + sunk, high)
    return low, high
