"""Chords: lines along the normal from one face to another, across a gap or through a wall.

The winding number tells the two apart, so faces may be wound either way.
"""

from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.model.arrays import Bools, Floats, Ints
from afb_dag.physics.collision.features.rows import Rows
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.growth import GOLDEN_ANGLE
from afb_dag.physics.collision.search.targets import scattered

SKEW_VIEWS = 120
"""With the six axes, so many directions are tried for a way out. They are about 18 degrees apart."""
FEW_SAMPLES = 8
SMALL_FACES_APART_M = 0.001
"""A face with fewer even samples gets its own, this far apart, so that a bore or a knob is seen on any body."""
MORE_SAMPLES = 0.6
PHASE_STEP = 0.137
"""Each further look takes this share more samples, and others. Any step that does not repeat would serve."""
OUTSIDE = 0.5
FACING = 0.8
"""The cosine from which two faces look at each other."""
SLANTED = 0.4
"""The same for the sides of a blade, or of a bar with three sides."""
MIDDLE_CLEAR = 0.4
"""A chord's middle is this share of its length from every face, or else it only crosses a corner."""


@dataclass(frozen=True)
class Scrutiny:
    """How many samples a survey takes, which ones, and by what share it widens each definition.

    The search looks a little beyond the definitions, so that a borderline place is kept whoever measures it. It also
    takes up to `looks` sets of samples, for as long as they show new gaps.
    """

    samples: int
    phase: float
    margin: float
    looks: int = 1

    def again(self, look: int) -> "Scrutiny":
        """With other samples, and more of them."""
        return replace(
            self, samples=int(self.samples * (1 + MORE_SAMPLES * look)), phase=self.phase + look * PHASE_STEP
        )

    def eased(self, least: float) -> float:
        return least * (1 - self.margin)


@dataclass(frozen=True, eq=False)
class SurfacePoints(Rows):
    """Points on `faces`. Those that are `even` are spread by area, so their shares are shares of the surface."""

    points: Floats
    faces: Ints
    even: Bools


@dataclass(frozen=True, eq=False)
class Chords(Rows):
    """Each starts on one of `faces`, and ends on a face that it meets at one of the `cosines`."""

    middles: Floats
    directions: Floats
    lengths: Floats
    cosines: Floats
    windings: Floats
    faces: Ints
    even: Bools


def even_spacing(areas: Floats, count: int) -> float:
    return float(np.sqrt(areas.sum() / count))


def even_points(reference: Reference, scrutiny: Scrutiny) -> SurfacePoints:
    points, faces = scattered(reference.tree.triangles, even_spacing(reference.areas, scrutiny.samples), scrutiny.phase)
    return SurfacePoints(points, faces, np.ones(len(faces), dtype=bool))


def surface_points(reference: Reference, scrutiny: Scrutiny) -> SurfacePoints:
    """Even samples, and up to a quarter more on the faces that get few of those, in equal shares."""
    spacing = even_spacing(reference.areas, scrutiny.samples)
    finest = SMALL_FACES_APART_M / reference.scaling.size
    small = np.flatnonzero((reference.areas < FEW_SAMPLES * spacing**2) & (2 * finest < spacing))
    fair = np.sqrt(reference.areas[small] * len(small) / (scrutiny.samples / 4))
    points, chosen = scattered(reference.tree.triangles[small], np.maximum(fair, finest), scrutiny.phase)
    return even_points(reference, scrutiny) + SurfacePoints(points, small[chosen], np.zeros(len(points), dtype=bool))


def chords_from(reference: Reference, surface: SurfacePoints) -> Chords:
    """The chords to both sides of the points, without those that only graze the face that they end on."""
    normals = np.take(reference.normals, surface.faces, axis=0)
    directions = np.vstack([normals, -normals])
    starts = surface + surface
    lengths, met = reference.cast(starts.points, directions)
    cosines = np.abs(np.einsum("nd,nd->n", np.take(reference.normals, met, axis=0), directions))
    kept = np.flatnonzero((met >= 0) & (cosines > SLANTED))
    starts = starts[kept]
    directions = np.take(directions, kept, axis=0)
    middles = starts.points + directions * lengths[kept, None] / 2
    windings = reference.winding(middles)
    return Chords(middles, directions, lengths[kept], cosines[kept], windings, starts.faces, starts.even)


def in_view(reference: Reference, points: Floats, likely: Floats) -> Bools:
    """Whether a straight line leads from each point out of the body. Its `likely` direction is tried first."""
    likely = np.broadcast_to(likely, points.shape)
    hidden = np.arange(len(points))
    for sign in (1, -1):
        hidden = hidden[reference.cast(points[hidden], sign * likely[hidden])[1] >= 0]
    for direction in np.vstack([BOX_NORMALS, spread_directions(SKEW_VIEWS)]):
        if len(hidden):
            hidden = hidden[reference.cast(points[hidden], direction)[1] >= 0]
    return np.bincount(hidden, minlength=len(points)) == 0


def spread_directions(count: int) -> Floats:
    """Unit vectors, spread evenly over the sphere."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    turns = GOLDEN_ANGLE * np.arange(count)
    across = np.sqrt(1 - heights**2)
    return np.column_stack([across * np.cos(turns), across * np.sin(turns), heights])
