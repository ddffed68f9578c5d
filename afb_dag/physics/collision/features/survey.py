"""Finds a body's supports, gaps and walls, as samples in the local frame."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.model.arrays import Bools, Floats
from afb_dag.physics.collision.features.chords import (
    OUTSIDE,
    Chords,
    chords_from,
    even_spacing,
    evenly,
    in_view,
    on_small_faces,
)
from afb_dag.physics.collision.features.rows import Rows
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import IN_MATERIAL, scattered, thinned_by_size

CUBE_M = 0.02
"""A level face is a support where a cube of this side can stand on it."""
NARROWEST_GAP_M = 0.006
"""About the thinnest finger, tool or pin that a robot puts into a gap."""
UNEVEN_M = 0.0005
"""How far the face may rise or fall under the cube's sides."""
FLAT_M = 1e-5
"""A face that is even to within this is exactly flat, and so drawn and not scanned."""
LEAST_SCANNED_SHARE = 200 / 12_000
"""On an uneven body, a few level spots with room are chance. They count from this share of its level area."""
LEVEL_RAD = 0.032
"""A face within this angle, which is 1.8 degrees, is level."""
FACING = 0.8
"""The cosine from which two faces look at each other."""
MIDDLE_CLEAR = 0.4
"""A chord's middle is this share of its length from every face, or else it only crosses a corner."""
WALL_REACH = 0.01
"""A line through a wall is stopped if it meets a shape within this share of the size, or the wall's own thickness."""
GAP_SPACING = 0.25
"""The middles of a gap lie this share of its width apart, or nearer."""
NEIGHBOURS = 12
ROUND_SPREAD = 0.1
"""A gap is a bore where the chords that cross at one place spread this much in a second direction."""


@dataclass(frozen=True)
class Scrutiny:
    """How many samples a survey takes, which ones, and by what share it widens each definition.

    The search looks a little beyond the definitions, so that a borderline place is kept whoever measures it.
    """

    samples: int
    phase: float
    margin: float


@dataclass(frozen=True, eq=False)
class SupportSpots:
    """Points on which a cube can stand. `flat` marks those on exactly flat faces. They lie `spacing` apart."""

    points: Floats
    flat: Bools
    up: Floats
    spacing: float

    def only(self, chosen: Bools) -> "SupportSpots":
        return replace(self, points=self.points[chosen], flat=self.flat[chosen])


@dataclass(frozen=True, eq=False)
class Gaps(Rows):
    """Balls that fill the gaps from side to side. `axes` are those of round bores, and zero elsewhere."""

    centres: Floats
    radii: Floats
    directions: Floats
    axes: Floats


@dataclass(frozen=True, eq=False)
class Walls(Rows):
    """The middles of lines through walls and bars. A sheet's have no thickness."""

    middles: Floats
    directions: Floats
    thicknesses: Floats

    @property
    def reaches(self) -> Floats:
        return np.asarray(self.thicknesses / 2 + np.maximum(self.thicknesses, WALL_REACH))


@dataclass(frozen=True, eq=False)
class Survey:
    supports: SupportSpots
    gaps: Gaps
    walls: Walls
    spacing: float


def survey(reference: Reference, solid: Reference | None, up: Floats, scrutiny: Scrutiny) -> Survey:
    """What a `solid` leaves empty is no wall, as in a cup that is one sheet."""
    points, faces = evenly(reference, scrutiny.samples, scrutiny.phase)
    small_points, small_faces = on_small_faces(reference, scrutiny.samples // 4)
    points = np.vstack([points, small_points])
    faces = np.append(faces, small_faces)
    chords = chords_from(reference, points, faces, FACING * (1 - scrutiny.margin))
    walls = _walls(reference, solid, chords, scrutiny)
    if reference.is_open:
        walls += _on_sheets(reference, solid, points, reference.normals[faces])
    gaps = _gaps(reference, chords, scrutiny)
    return Survey(_supports(reference, up, scrutiny), gaps, walls, even_spacing(reference.areas, scrutiny.samples))


def _supports(reference: Reference, up: Floats, scrutiny: Scrutiny) -> SupportSpots:
    size = reference.scaling.size
    half = CUBE_M / 2 / size
    level = np.flatnonzero(np.abs(reference.normals @ up) > np.cos(LEVEL_RAD * (1 + 4 * scrutiny.margin)))
    if reference.areas[level].sum() < (2 * half) ** 2:
        return SupportSpots(np.empty((0, 3)), np.empty(0, dtype=bool), up, half)
    # Half of the level faces look down, and the first test drops those.
    spacing = max(even_spacing(reference.areas[level], scrutiny.samples // 2), half / 10)
    points = scattered(reference.tree.triangles[level], spacing, scrutiny.phase)[0]
    points = points[reference.winding(points + up * min(half, UNEVEN_M / size)) < OUTSIDE]
    count = len(points)
    room = 0.98 * half * (1 - scrutiny.margin)
    uneven = np.zeros(count)
    for side in np.vstack([rotation_with_z(up).T[:2], -rotation_with_z(up).T[:2]]):
        drop = reference.cast(points + half * up + room * side, -up, 2 * half)[0]
        uneven = np.maximum(uneven, np.abs(drop - half) * size)
    kept = np.flatnonzero(uneven < UNEVEN_M * (1 + 2 * scrutiny.margin))
    kept = kept[reference.clearances(points[kept] + half * up, half) > room]
    kept = kept[in_view(reference, points[kept] + half * up, up)]
    flat = uneven[kept] < FLAT_M
    area = count * spacing**2
    if len(kept) < LEAST_SCANNED_SHARE * count / 2 or area < (2 * CUBE_M / size) ** 2 * (1 - 2 * scrutiny.margin):
        kept = kept[flat]
    return SupportSpots(points[kept], uneven[kept] < FLAT_M, up, spacing)


def _walls(reference: Reference, solid: Reference | None, chords: Chords, scrutiny: Scrutiny) -> Walls:
    chords = chords.through_walls
    if solid is not None:
        chords = chords[solid.winding(chords.middles) > OUTSIDE]
    clear = MIDDLE_CLEAR * (1 - scrutiny.margin) * chords.lengths
    chords = chords[reference.clearances(chords.middles, clear) > clear * (1 - 1e-9)]
    return Walls(chords.middles, chords.directions, chords.lengths)


def _on_sheets(reference: Reference, solid: Reference | None, points: Floats, normals: Floats) -> Walls:
    """The samples that have material on neither side."""
    for sign in (-1, 1):
        depths = reference.cast(points, sign * normals, 2 * WALL_REACH)[0] / 2
        behind = points + sign * normals * depths[:, None]
        filled = reference.winding(behind) > IN_MATERIAL
        if solid is not None:
            filled &= solid.winding(behind) > OUTSIDE
        points = points[~filled]
        normals = normals[~filled]
    return Walls(points, normals, np.zeros(len(points)))


def _gaps(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Gaps:
    narrowest = NARROWEST_GAP_M * (1 - scrutiny.margin) / reference.scaling.size
    chords = chords.across_gaps
    chords = chords[chords.lengths > narrowest]
    more = _along_narrow_gaps(reference, chords, scrutiny).across_gaps
    chords += more[more.lengths > narrowest]
    # Chords along a corner must not displace those of the open gap, so they are thinned little before that test.
    crossing = chords
    chords = chords[thinned_by_size(chords.middles, chords.lengths / 16)]
    radii = reference.clearances(chords.middles, chords.lengths / 2)
    kept = np.flatnonzero(radii > MIDDLE_CLEAR * (1 - scrutiny.margin) * chords.lengths)
    axes = _bore_axes(crossing, chords[kept])
    seen = in_view(reference, chords.middles[kept], np.where(axes.any(axis=1, keepdims=True), axes, [0.0, 0.0, 1.0]))
    kept = kept[seen]
    return Gaps(chords.middles[kept], radii[kept], chords.directions[kept], axes[seen])


def _along_narrow_gaps(reference: Reference, chords: Chords, scrutiny: Scrutiny) -> Chords:
    """More chords from the faces whose gaps are too narrow for the even samples."""
    widths = np.full(len(reference.areas), np.inf)
    np.minimum.at(widths, chords.faces, chords.lengths)
    faces = np.flatnonzero(GAP_SPACING * widths < 2 * even_spacing(reference.areas, scrutiny.samples))
    spacings = GAP_SPACING * widths[faces] / 2
    # The smallest faces are served first, or one wide slot would take the samples of every bore.
    spacings = np.maximum(spacings, np.sqrt(reference.areas[faces] * len(faces) / scrutiny.samples))
    points, chosen = scattered(reference.tree.triangles[faces], spacings, scrutiny.phase)
    return chords_from(reference, points, faces[chosen], FACING * (1 - scrutiny.margin))


def _bore_axes(crossing: Chords, chords: Chords) -> Floats:
    """All chords of a round bore cross on its axis, and are square to it."""
    if len(crossing.lengths) < NEIGHBOURS or not len(chords.lengths):
        return np.zeros_like(chords.middles)
    distances, near = KDTree(crossing.middles).query(chords.middles, NEIGHBOURS)
    lengths = chords.lengths[:, None]
    alike = (distances < lengths / 2) & (np.abs(crossing.lengths[near] - lengths) < lengths / 10)
    directions = crossing.directions[near] * alike[:, :, None]
    spreads, axes = np.linalg.eigh(directions.swapaxes(1, 2) @ directions)
    is_bore = (spreads[:, 1] > ROUND_SPREAD * spreads[:, 2]) & (spreads[:, 0] < ROUND_SPREAD * spreads[:, 1])
    return np.asarray(axes[:, :, 0] * is_bore[:, None])
