"""Chords: lines along the normal between two faces that look at each other, across a gap or through a wall.

The winding number tells the two apart, so faces may be wound either way.
"""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.model.arrays import Bools, Floats, Ints
from afb_dag.physics.collision.features.rows import Rows
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.growth import GOLDEN_ANGLE
from afb_dag.physics.collision.search.targets import IN_MATERIAL, scattered, thinned

SKEW_VIEWS = 48
"""With the six axes, these many directions are tried for a way out. They are about 30 degrees apart."""
SMALL_FACES_APART_M = 0.002
"""Small faces get samples of their own this far apart, so that a bore or a knob is seen on a body of any size."""
OUTSIDE = 0.5


@dataclass(frozen=True, eq=False)
class Chords(Rows):
    """Each starts on one of `faces`. `windings` are those of the `middles`."""

    middles: Floats
    directions: Floats
    lengths: Floats
    faces: Ints
    windings: Floats

    @property
    def across_gaps(self) -> "Chords":
        return self[self.windings < OUTSIDE]

    @property
    def through_walls(self) -> "Chords":
        return self[self.windings > IN_MATERIAL]


def even_spacing(areas: Floats, count: int) -> float:
    return float(np.sqrt(areas.sum() / count))


def on_small_faces(reference: Reference, count: int) -> tuple[Floats, Ints]:
    """At most about `count` points, with their faces, where the mesh is finer than so many even samples are."""
    spacing = even_spacing(reference.areas, count)
    apart = SMALL_FACES_APART_M / reference.scaling.size
    faces = np.flatnonzero((reference.areas < spacing**2) & (apart < spacing))
    points = reference.tree.triangles[faces].mean(axis=1)
    while len(kept := thinned(points, apart)) > count:
        apart *= 2
    return points[kept], faces[kept]


def evenly(reference: Reference, count: int, phase: float) -> tuple[Floats, Ints]:
    """About `count` points, with their faces."""
    return scattered(reference.tree.triangles, even_spacing(reference.areas, count), phase)


def chords_from(reference: Reference, points: Floats, faces: Ints, facing: float) -> Chords:
    """The chords to both sides of surface points, where the cosine between the two faces is over `facing`."""
    normals = reference.normals[faces]
    starts = np.vstack([points, points])
    directions = np.vstack([normals, -normals])
    lengths, met = reference.cast(starts, directions)
    kept = np.flatnonzero((met >= 0) & (np.abs(np.einsum("nd,nd->n", reference.normals[met], directions)) > facing))
    middles = starts[kept] + directions[kept] * lengths[kept, None] / 2
    return Chords(middles, directions[kept], lengths[kept], np.tile(faces, 2)[kept], reference.winding(middles))


def in_view(reference: Reference, points: Floats, likely: Floats) -> Bools:
    """Whether a straight line leads from each point out of the body. Its `likely` direction is tried first."""
    likely = np.broadcast_to(likely, points.shape)
    hidden = np.arange(len(points))
    for sign in (1, -1):
        hidden = hidden[reference.cast(points[hidden], sign * likely[hidden])[1] >= 0]
    for direction in np.vstack([BOX_NORMALS, spread_directions(SKEW_VIEWS)]):
        if len(hidden):
            hidden = hidden[reference.cast(points[hidden], direction)[1] >= 0]
    return ~np.isin(np.arange(len(points)), hidden)


def spread_directions(count: int) -> Floats:
    """Unit vectors, spread evenly over the sphere."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    turns = GOLDEN_ANGLE * np.arange(count)
    across = np.sqrt(1 - heights**2)
    return np.column_stack([across * np.cos(turns), across * np.sin(turns), heights])
