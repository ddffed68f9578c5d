"""The round shapes that carry a roller. Hulls then cover the rest, and stay within its radius."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.frames import frame, rotation_with_z
from afb_dag.geometry.spatial.polytope import polytope_of
from afb_dag.model.arrays import Bools, Floats
from afb_dag.model.shapes import Hull, Primitive
from afb_dag.physics.collision.engine_limits import oblongness
from afb_dag.physics.collision.features.chords import OUTSIDE
from afb_dag.physics.collision.features.rounds import ROUNDNESS, Roller, spokes
from afb_dag.physics.collision.features.slender import OBLONGNESS, SEAM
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
RIM_SIDES = 128
"""A rim with so many sides rests on no slope over 1.4 degrees, and loses little speed to its corners."""
RIM_SECTORS = (8, 16, 32)
"""The fewest sectors have all the corners that a hull may have. A thin wall needs more."""
SHRINKS = (0.0, 0.3, 0.6)
"""By these shares of the tolerance, a rough body's radius is made smaller until a carrier is proven."""
MOST_SHRINK = 2 * ROUNDNESS
WIDE = 0.25
"""One cylinder stands firm where it reaches this share of the way to the nearer end, on both sides of the centre."""


def carried(builder: PieceBuilder, roller: Roller) -> tuple[PieceBuilder, list[ConvexPiece]]:
    """The carriers, if any fit, and a builder for the hulls within them.

    Where a solid cylinder would fill a hollow, as in a tube, they are the sectors of a rim with many sides.
    """
    # Hulls stay within the carriers, so these may shrink only as far as the tightest tolerance on the body allows.
    tolerance = builder.requirements.tolerance_near(builder.outline.corners)
    for fit in (_sphere,) if roller.is_ball else (_cylinders, _rim):
        for share in SHRINKS:
            smaller = replace(roller, radius=roller.radius - share * tolerance)
            if smaller.radius > (1 - MOST_SHRINK) * roller.radius and (pieces := fit(builder, smaller)):
                supports = builder.supports
                supports = replace(
                    supports, required=smaller.drawn_in(supports.required), wanted=smaller.drawn_in(supports.wanted)
                )
                return replace(builder, supports=supports, envelope=smaller.drawn_in), pieces
    return builder, []


def _sphere(builder: PieceBuilder, roller: Roller) -> list[ConvexPiece]:
    sphere = builder.proven(Primitive("sphere", (roller.radius,), frame(position=roller.centre)))
    return [sphere] if sphere else []


def _cylinders(builder: PieceBuilder, roller: Roller) -> list[ConvexPiece]:
    """One under the centre carries the body alone. Otherwise the outermost two do, like wheels on an axle."""
    places = np.linspace(*roller.ends, SLICES)
    edges = np.flatnonzero(np.diff(_free_slices(builder, roller, places), prepend=False, append=False)).reshape(-1, 2)
    runs = [(places[first], places[end - 1]) for first, end in edges if end - first > 2]
    wide = [(low, high) for low, high in runs if min(-low, high) > WIDE * min(-places[0], places[-1])]
    runs = wide or runs[:: max(len(runs) - 1, 1)]
    if not runs or not runs[0][0] < 0 < runs[-1][1]:
        return []
    found = [_cylinder(builder, roller, *run, places[1] - places[0]) for run in runs]
    return [piece for piece in found if piece] if all(found) else []


def _rim(builder: PieceBuilder, roller: Roller) -> list[ConvexPiece]:
    """One rim over the whole width, or else a narrow one at each end."""
    low, high = _above_floor(builder, roller, *roller.ends)
    band = min((high - low) / 8, roller.radius / 4)
    for bands in ([(low, high)], [(low, low + band), (high - band, high)]):
        for count in RIM_SECTORS:
            outline = roller.centre + roller.radius * spokes(roller.axis, RIM_SIDES)
            sides = RIM_SIDES // count
            arcs = [
                outline.take(range(first, first + sides + 1), axis=0, mode="wrap")
                for first in range(0, RIM_SIDES, sides)
            ]
            sectors = (_sector(builder, roller, arc, ends) for ends in bands for arc in arcs)
            if len(proven := list(takewhile(bool, sectors))) == len(bands) * count:
                return [piece for piece in proven if piece]
    return []


def _sector(builder: PieceBuilder, roller: Roller, arc: Floats, ends: tuple[float, float]) -> ConvexPiece | None:
    hull = polytope_of(hull_mesh(np.vstack([arc + end * roller.axis for end in ends])))
    usable = oblongness(hull) <= OBLONGNESS and builder.requirements.allows(hull)
    return ConvexPiece(Hull(hull.corners), hull) if usable else None


def _free_slices(builder: PieceBuilder, roller: Roller, places: Floats) -> Bools:
    disc = roller.centre + roller.radius * np.vstack(
        [np.zeros(3), *(share * spokes(roller.axis, SPOKES) for share in RINGS)]
    )
    points = (places[:, None, None] * roller.axis + disc).reshape(-1, 3)
    depth = DEPTH * builder.requirements.tolerance
    deep = np.zeros(len(points), dtype=bool)
    for body in filter(None, (builder.requirements.reference, builder.solid)):
        deep |= (body.clearances(points, 2 * depth) > depth) & (body.winding(points) < OUTSIDE)
    return np.asarray(~deep.reshape(len(places), -1).any(axis=1))


def _cylinder(builder: PieceBuilder, roller: Roller, low: float, high: float, step: float) -> ConvexPiece | None:
    for retreat in RETREATS:
        start, end = _clear_ends(builder, roller, low + retreat * step, high - retreat * step)
        if start < end and (piece := builder.proven(_between(roller, start, end))):
            return piece
    return None


def _between(roller: Roller, low: float, high: float) -> Primitive:
    placed = frame(rotation_with_z(roller.axis), roller.centre + (low + high) / 2 * roller.axis)
    return Primitive("cylinder", (roller.radius, (high - low) / 2), placed)


def _clear_ends(builder: PieceBuilder, roller: Roller, low: float, high: float) -> tuple[float, float]:
    """The ends, drawn in from the balls that lie on them and from the floor that the body stands on."""
    balls = builder.requirements.demands.balls
    along = (balls[:, :3] - roller.centre) @ roller.axis
    beside = (np.linalg.norm(balls[:, :3] - roller.centre - np.outer(along, roller.axis), axis=1) - roller.radius).clip(
        0
    )
    half = np.sqrt((balls[:, 3] ** 2 - beside**2).clip(0))
    above = along > (low + high) / 2
    low = max(low, (along + half)[(half > 0) & ~above].max(initial=low) + SEAM)
    high = min(high, (along - half)[(half > 0) & above].min(initial=high) - SEAM)
    return _above_floor(builder, roller, low, high)


def _above_floor(builder: PieceBuilder, roller: Roller, low: float, high: float) -> tuple[float, float]:
    floor = builder.supports.floors[0]
    if low < high and abs(lean := float(roller.axis @ floor[:3])) > LYING_COSINE:
        sunk = max(support(_between(roller, low, high), floor[None, :3])[0] - floor[3], 0.0) / abs(lean)
        return (low, high - sunk) if lean > 0 else (low + sunk, high)
    return low, high
