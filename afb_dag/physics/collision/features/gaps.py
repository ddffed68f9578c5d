"""Gaps, slots and bores: how they are found, and what keeping them demands."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.topology import groups
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Bools, Floats, Ints
from afb_dag.physics.collision.features.chords import (
    FACING,
    MIDDLE_CLEAR,
    OUTSIDE,
    Chords,
    Scrutiny,
    SurfacePoints,
    chords_from,
    even_points,
    even_spacing,
    in_view,
)
from afb_dag.physics.collision.features.demands import LEAST_SLACK, Demands
from afb_dag.physics.collision.features.grouping import LINK, linked
from afb_dag.physics.collision.features.rows import Rows
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import scattered, thinned_by_size

NARROWEST_GAP_M = 0.006
"""About the thinnest finger, tool or pin that a robot puts into a gap."""
ROUNDING_M = 1e-6
"""A gap that is drawn exactly so wide still counts in a file of float32."""
GAP_KEPT = 0.9
BORE_KEPT = 0.95
"""The shares of its width that a gap and a round bore must keep."""
SPENT = 0.65
"""The share of the rest that the search allows itself. Shapes bulge a little between the balls."""
CHORDS_APART = 1 / 8
BALLS_APART = 1 / 16
"""As shares of a gap's width. Chords along a corner must not displace the others, so balls are thinned little."""
KNOWN = 0.6
SETTLED = 0.04
"""A ball within the first share of its radius from an earlier one is known. Looks end once under the second is new."""
NEIGHBOURS = 12
ROUND_SPREAD = 0.2
SQUARE = 0.02
"""A gap is a bore where the chords that cross at one place spread so much in a second direction, and not in a third."""
FLOOR_POINTS = 24
"""So many balls stand around the floor of a blind bore, where the edge of a pin's end goes."""
FLOOR_BALL = 0.15
"""Their radius, as a share of the bore's."""
SQUARE_FLOOR = 0.999
"""The cosine between a bore's axis and a floor that a pin can stand on."""


@dataclass(frozen=True, eq=False)
class Gaps(Rows):
    """Balls that fill the gaps from side to side. `axes` are those of round bores, and zero elsewhere."""

    centres: Floats
    radii: Floats
    directions: Floats
    axes: Floats

    @property
    def in_bore(self) -> Bools:
        return np.asarray(self.axes.any(axis=1))

    @property
    def least_shares(self) -> Floats:
        return np.where(self.in_bore, BORE_KEPT, GAP_KEPT)

    def grouped(self, spacing: float) -> tuple[Ints, Floats]:
        """Each ball's gap, and the width of each gap. The even samples lie `spacing` apart."""
        labels = linked(self.centres, self.radii + np.where(self.in_bore, 0, LINK * spacing), self.radii)
        return labels, np.array([2 * np.percentile(self.radii[members], 90) for members in groups(labels)])


def find_gaps(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Gaps:
    """Those that a straight line leads into from outside."""
    gaps = _gaps_of(reference, chords, scrutiny)
    for look in range(1, scrutiny.looks if len(gaps) else 0):
        again = scrutiny.again(look)
        more = _gaps_of(reference, chords_from(reference, even_points(reference, again)), again)
        new = KDTree(gaps.centres).query(more.centres)[0] > KNOWN * more.radii
        gaps += more
        if np.count_nonzero(new) <= SETTLED * len(new):
            break
    return gaps


def _gaps_of(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Gaps:
    crossing = _across_gaps(reference, chords, scrutiny)
    crossing += _across_gaps(reference, _along_narrow_gaps(reference, crossing, scrutiny), scrutiny)
    chords = crossing[thinned_by_size(crossing.middles, BALLS_APART * crossing.lengths)]
    radii = reference.clearances(chords.middles, chords.lengths / 2)
    kept = np.flatnonzero(radii > scrutiny.eased(MIDDLE_CLEAR) * chords.lengths)
    chords = chords[kept]
    gaps = Gaps(chords.middles, radii[kept], chords.directions, _bore_axes(crossing, chords, scrutiny))
    gaps = gaps[~gaps.in_bore] + _centred(reference, gaps[gaps.in_bore])
    return gaps[in_view(reference, gaps.centres, np.where(gaps.in_bore[:, None], gaps.axes, [0.0, 0.0, 1.0]))]


def gap_demands(reference: Reference, gaps: Gaps, tolerance: float) -> Demands:
    """Each ball, a little smaller. The tolerance alone keeps a wide gap."""
    slacks = np.maximum(SPENT * (1 - gaps.least_shares) * gaps.radii, LEAST_SLACK)
    balls = np.column_stack([gaps.centres, gaps.radii - slacks, gaps.directions])
    needed = (slacks < tolerance) & (slacks < gaps.radii)
    balls = np.vstack([balls[needed], _on_floors(reference, gaps[needed & gaps.in_bore])])
    return Demands(balls, slack=slacks.min(initial=np.inf))


def _across_gaps(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Chords:
    wide = chords.lengths > scrutiny.eased(NARROWEST_GAP_M - ROUNDING_M) / reference.scaling.size
    return chords[wide & (chords.windings < OUTSIDE) & (chords.cosines > scrutiny.eased(FACING))]


def _along_narrow_gaps(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Chords:
    """More chords from the faces whose gaps are too narrow for the even samples, and from their neighbours."""
    widths = np.full(len(reference.areas), np.inf)
    np.minimum.at(widths, chords.faces, chords.lengths)
    for step in (-2, -1, 1, 2):  # Faces that are near in the tree's order are near in space.
        np.minimum.at(widths, (chords.faces + step) % len(widths), chords.lengths)
    faces = np.flatnonzero(CHORDS_APART * widths < even_spacing(reference.areas, scrutiny.samples))
    # No face takes more than its share, or one wide slot would take the samples of every bore.
    fair = np.sqrt(reference.areas[faces] * len(faces) / (2 * scrutiny.samples))
    spacings = np.maximum(CHORDS_APART * widths[faces], fair)
    points, chosen = scattered(reference.tree.triangles[faces], spacings, scrutiny.phase)
    return chords_from(reference, SurfacePoints(points, faces[chosen], np.zeros(len(points), dtype=bool)))


def _bore_axes(crossing: Chords, chords: Chords, scrutiny: Scrutiny) -> Floats:
    """All chords of a round bore cross on its axis, and are square to it."""
    if len(crossing) < NEIGHBOURS or not len(chords):
        return np.zeros_like(chords.middles)
    distances, near = KDTree(crossing.middles).query(chords.middles, NEIGHBOURS)
    lengths = chords.lengths[:, None]
    alike = (distances < lengths / 2) & (np.abs(crossing.lengths[near] - lengths) < lengths / 10)
    directions = np.take(crossing.directions, near, axis=0) * alike[:, :, None]
    spreads, axes = np.linalg.eigh(directions.swapaxes(1, 2) @ directions)
    ease = 2 if scrutiny.margin else 1
    is_bore = (ease * spreads[:, 1] > ROUND_SPREAD * spreads[:, 2]) & (spreads[:, 0] < ease * SQUARE * spreads[:, 1])
    return np.asarray(axes[:, :, 0] * is_bore[:, None])


def _centred(reference: Reference, bores: Gaps) -> Gaps:
    """The chords of a bore with flat sides pass beside its axis. Halving a chord across them leads onto it."""
    across = normalised(np.cross(bores.axes, bores.directions))
    ahead, behind = (reference.cast(bores.centres, sign * across)[0] for sign in (1, -1))
    shifts = np.where(np.abs(ahead - behind) < bores.radii, (ahead - behind) / 2, 0.0)
    centres = bores.centres + shifts[:, None] * across
    radii = reference.clearances(centres, bores.radii + np.abs(shifts))
    centres = np.where((radii > bores.radii)[:, None], centres, bores.centres)
    return Gaps(centres, np.maximum(radii, bores.radii), bores.directions, bores.axes)


def _on_floors(reference: Reference, bores: Gaps) -> Floats:
    """Balls in the corner around the floor of each blind bore, which the bore's own balls do not reach."""
    bores += Gaps(bores.centres, bores.radii, bores.directions, -bores.axes)
    depths, faces = reference.cast(bores.centres, bores.axes)
    square = np.abs(np.einsum("nd,nd->n", reference.normals[faces], bores.axes)) > SQUARE_FLOOR
    floors = Gaps(bores.centres + depths[:, None] * bores.axes, bores.radii, bores.directions, bores.axes)
    floors = floors[(faces >= 0) & square & (depths < 2 * bores.radii)]
    floors = floors[thinned_by_size(floors.centres, floors.radii)]
    turns = np.tile(np.linspace(0, 2 * np.pi, FLOOR_POINTS, endpoint=False), len(floors))[:, None]
    floors = floors[np.repeat(np.arange(len(floors)), FLOOR_POINTS)]
    across = normalised(np.cross(floors.axes, floors.directions))
    spokes = np.cos(turns) * across + np.sin(turns) * np.cross(floors.axes, across)
    centres = floors.centres + floors.radii[:, None] * ((1 - FLOOR_BALL) * spokes - FLOOR_BALL * floors.axes)
    radii = reference.clearances(centres, FLOOR_BALL * floors.radii) - SPENT * (1 - BORE_KEPT) * floors.radii
    free = (radii > FLOOR_BALL * floors.radii / 2) & (reference.winding(centres) < OUTSIDE)
    return np.asarray(np.column_stack([centres, radii, floors.axes])[free])
