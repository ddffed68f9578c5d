"""Supports: level faces on which a small cube can stand. How they are found, and what keeping them demands."""

from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.model.arrays import Bools, Floats, Ints
from afb_dag.physics.collision.features.chords import OUTSIDE, Scrutiny, even_spacing, in_view
from afb_dag.physics.collision.features.demands import LEAST_SLACK, Demands, Lines
from afb_dag.physics.collision.features.grouping import LINK, linked
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import scattered, thinned

CUBE_M = 0.02
FLAT_ERROR_M = 1e-4
UNEVEN_ERROR_M = 5e-4
"""How far a collider may lie above or below an exactly flat support, and any other."""
FLAT_SLACK_M = 0.6 * FLAT_ERROR_M
UNEVEN_SLACK_M = 0.8 * UNEVEN_ERROR_M
"""What the search allows itself of these."""
FLAT_M = 1e-5
"""A face that is even to within this is exactly flat, and so drawn and not scanned."""
LEAST_UNEVEN_SHARE = 0.01
"""On an uneven body, a few level spots with room are chance. They count from this share of its level area."""
LEVEL_RAD = 0.032
"""A face within this angle, which is 1.8 degrees, is level."""
ROOM = 0.98
"""The cube may touch a wall, so it needs only this share of its width."""
BALL_M = 0.004
"""Balls of this radius lie on a support. They are well clear of the walls that the cube may touch."""
HELD_DEPTH = 0.8
"""Shapes hold a point this share of the slack under each spot, so that they meet its line before it ends."""
WORTH_A_HULL = 0.01
"""The share of the supports' area for which the search adds one more hull."""


@dataclass(frozen=True, eq=False)
class SupportSpots:
    """Points on which a cube can stand. `flat` marks those on exactly flat faces. They lie `spacing` apart."""

    points: Floats
    flat: Bools
    up: Floats
    spacing: float

    def only(self, chosen: Bools) -> "SupportSpots":
        return replace(self, points=self.points[chosen], flat=self.flat[chosen])

    def grouped(self) -> tuple[Ints, Floats]:
        """Each spot's support, and the width of each support, as that of a square of its area."""
        labels = linked(self.points, LINK * self.spacing)
        return labels, np.sqrt(np.bincount(labels)) * self.spacing


def find_support_spots(reference: Reference, up: Floats, scrutiny: Scrutiny) -> SupportSpots:
    size = reference.scaling.size
    half = CUBE_M / 2 / size
    level = np.flatnonzero(np.abs(reference.normals @ up) > np.cos(LEVEL_RAD * (1 + 4 * scrutiny.margin)))
    if reference.areas[level].sum() < (2 * half) ** 2:
        return SupportSpots(np.empty((0, 3)), np.empty(0, dtype=bool), up, half)
    spacing = max(even_spacing(reference.areas[level], scrutiny.samples // 2), half / 20)
    points = scattered(reference.tree.triangles[level], spacing, scrutiny.phase)[0]
    # The face may be wound either way, so a short ray tells its top from the underside of a thin plate.
    hair = UNEVEN_ERROR_M / size
    points = points[(reference.cast(points, up, half)[1] < 0) & (reference.winding(points + up * hair) < OUTSIDE)]
    uneven = _unevenness(reference, points + half * up, up, half, scrutiny) * size
    kept = np.flatnonzero(uneven < UNEVEN_ERROR_M * (1 + 2 * scrutiny.margin))
    kept = kept[reference.clearances(points[kept] + half * up, half) > scrutiny.eased(ROOM * half)]
    kept = kept[in_view(reference, points[kept] + half * up, up)]
    small = len(points) * spacing**2 < (4 * half) ** 2 * (1 - 4 * scrutiny.margin)
    if small or len(kept) < LEAST_UNEVEN_SHARE * len(points):
        kept = kept[uneven[kept] < FLAT_M]
    return SupportSpots(points[kept], uneven[kept] < FLAT_M, up, spacing)


def support_demands(reference: Reference, spots: SupportSpots, tolerance: float) -> Demands:
    """A ball lies on each spot, and a short line runs down through it."""
    if not len(spots.points):
        return Demands()
    size = reference.scaling.size
    slacks = np.maximum(np.where(spots.flat, FLAT_SLACK_M, UNEVEN_SLACK_M) / size, LEAST_SLACK)
    height = max(BALL_M / size, 4 * LEAST_SLACK)
    centres = spots.points + height * spots.up
    radii = np.minimum(height - slacks, reference.clearances(centres, height) - slacks / 2)
    ups = np.tile(spots.up, (len(centres), 1))
    depths = np.minimum(slacks, reference.cast(spots.points, -spots.up, 2 * slacks.max())[0] / 2)
    under = spots.points - HELD_DEPTH * depths[:, None] * ups
    under = np.where((reference.winding(under) > OUTSIDE)[:, None], under, spots.points)
    steps = slacks[:, None] * ups
    worths = np.full(len(under), 1 / (WORTH_A_HULL * len(under) + 1))
    lines = Lines(under, spots.points + steps, -2 * steps, worths, np.full(len(under), np.inf))
    balls = np.column_stack([centres, radii, ups])[radii > 0]
    return Demands(balls, lines, under[thinned(under, tolerance)], slacks.min() / 2)


def _unevenness(reference: Reference, centres: Floats, up: Floats, half: float, scrutiny: Scrutiny) -> Floats:
    """How far the surface rises or falls under the sides of each cube. With a margin, a side may be a little in."""
    sides = rotation_with_z(up).T[:2]
    reaches = {ROOM * half, scrutiny.eased(ROOM * half)}
    drops = [
        [reference.cast(centres + reach * side, -up, 2 * half)[0] for reach in reaches] for side in (*sides, *-sides)
    ]
    return np.asarray(np.abs(np.array(drops) - half).min(axis=1).max(axis=0))
