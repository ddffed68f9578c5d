"""Turns each kind of feature into demands on the search."""

import numpy as np

from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Floats, Ints
from afb_dag.physics.collision.features.chords import OUTSIDE
from afb_dag.physics.collision.features.demands import Demands, Lines
from afb_dag.physics.collision.features.survey import Gaps, SupportSpots, Walls
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import thinned, thinned_by_size

FLAT_SLACK_M = 6e-5
UNEVEN_SLACK_M = 4e-4
"""How far a shape may stand above or below a support, with some room to the 0.1 and 0.5 mm that are checked."""
LEAST_SLACK = 5e-6
"""The search works in float32, and resolves no less than this share of the size."""
SUPPORT_BALL_M = 0.004
"""Balls of this radius lie on a support. They are well clear of the walls that the cube may touch."""
GAP_KEPT = 0.925
BORE_KEPT = 0.97
"""The shares of its width that a gap and a round bore keep, with some room to the 0.9 and 0.95 that are checked."""
FLOOR_POINTS = 12
"""So many balls stand around the floor of a blind bore, where the edge of a pin's end goes."""
FLOOR_BALL = 0.15
"""Their radius, as a share of the bore's."""
OPEN_WALLS = 0.0004
OPEN_SUPPORTS = 0.01
"""The shares of their lines that are worth one more hull."""


def support_demands(reference: Reference, spots: SupportSpots, tolerance: float) -> Demands:
    if not len(spots.points):
        return Demands()
    size = reference.scaling.size
    slacks = np.maximum(np.where(spots.flat, FLAT_SLACK_M, UNEVEN_SLACK_M) / size, LEAST_SLACK)
    height = max(SUPPORT_BALL_M / size, 4 * LEAST_SLACK)
    centres = spots.points + height * spots.up
    radii = np.minimum(height - slacks, reference.clearances(centres, height) - slacks / 2)
    ups = np.tile(spots.up, (len(centres), 1))
    depths = np.minimum(slacks, reference.cast(spots.points, -spots.up, 2 * slacks.max())[0] / 2)
    under = spots.points - 0.8 * depths[:, None] * ups
    under = np.where((reference.winding(under) > OUTSIDE)[:, None], under, spots.points)
    steps = slacks[:, None] * ups
    worths = np.full(len(under), 1 / (OPEN_SUPPORTS * len(under) + 1))
    lines = Lines(under, spots.points + steps, -2 * steps, worths)
    balls = np.column_stack([centres, radii, ups])[radii > 0]
    return Demands(balls, lines, under[thinned(under, tolerance)], slacks.min() / 2)


def gap_demands(reference: Reference, gaps: Gaps, tolerance: float) -> Demands:
    is_bore = gaps.axes.any(axis=1)
    slacks = np.maximum(gaps.radii * (1 - np.where(is_bore, BORE_KEPT, GAP_KEPT)), LEAST_SLACK)
    balls = np.column_stack([gaps.centres, gaps.radii - slacks, gaps.directions])
    # The tolerance alone keeps a wide gap.
    needed = (slacks < tolerance) & (slacks < gaps.radii)
    balls = np.vstack([balls[needed], _on_floors(reference, gaps, np.flatnonzero(needed & is_bore))])
    return Demands(balls, slack=slacks.min(initial=np.inf))


def wall_demands(walls: Walls) -> Demands:
    steps = 0.9 * walls.reaches[:, None] * walls.directions
    worths = np.full(len(steps), 1 / (OPEN_WALLS * len(steps) + 1))
    return Demands(lines=Lines(walls.middles, walls.middles - steps, 2 * steps, worths))


def _on_floors(reference: Reference, gaps: Gaps, bores: Ints) -> Floats:
    """Balls in the corner around the floor of each blind bore, which the bore's own balls do not reach."""
    bores = np.tile(bores, 2)
    axes = gaps.axes[bores] * np.repeat([1.0, -1.0], len(bores) // 2)[:, None]
    depths, faces = reference.cast(gaps.centres[bores], axes)
    square = np.abs(np.einsum("nd,nd->n", reference.normals[faces], axes)) > 0.999
    ends = np.flatnonzero((faces >= 0) & square & (depths < 2 * gaps.radii[bores]))
    floors = gaps.centres[bores[ends]] + depths[ends, None] * axes[ends]
    kept = thinned_by_size(floors, gaps.radii[bores[ends]])
    radii = gaps.radii[bores[ends[kept]], None, None]
    axes = axes[ends[kept]]
    across = normalised(np.cross(axes, gaps.directions[bores[ends[kept]]]))
    turns = np.linspace(0, 2 * np.pi, FLOOR_POINTS, endpoint=False)[:, None]
    spokes = np.cos(turns) * across[:, None] + np.sin(turns) * np.cross(axes, across)[:, None]
    centres = (floors[kept, None] + radii * ((1 - FLOOR_BALL) * spokes - FLOOR_BALL * axes[:, None])).reshape(-1, 3)
    radii = np.repeat(radii.ravel(), FLOOR_POINTS)
    free = reference.clearances(centres, FLOOR_BALL * radii) - (1 - BORE_KEPT) * radii
    balls = np.column_stack([centres, free, np.repeat(axes, FLOOR_POINTS, axis=0)])
    return np.asarray(balls[(free > FLOOR_BALL * radii / 2) & (reference.winding(centres) < OUTSIDE)])
