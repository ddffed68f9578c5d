"""A quick estimate of a collider's error.

A build proves bounds on it (`collision.measure`). On a robot's open, overlapping shells that can take minutes, and
here the error only decides a warning, so the largest that a fixed number of samples finds is enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import concatenate, face_areas, sample_surface
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.shapes import Convex

SAMPLES = 3000
_BATCH = 100


@dataclass(frozen=True, eq=False)
class Farthest:
    distance_m: float
    at_m: Floats


def sampled_errors(surface: Mesh, shapes: Sequence[Convex]) -> tuple[Farthest, Farthest]:
    """The deepest free space that the shapes take, and the farthest point of the surface that they leave bare."""
    hulls = concatenate(map(convex_mesh, shapes))
    return _farthest_outside(hulls, surface), _farthest_outside(surface, hulls)


def _farthest_outside(start: Mesh, goal: Mesh) -> Farthest:
    points = start.vertices[:: 1 + len(start.vertices) // SAMPLES]
    if face_areas(start).sum() > 0:
        points = np.vstack([points, sample_surface(start, SAMPLES)[0]])
    queries = MeshQueries(goal)
    distances = queries.distance(points)
    # A winding number costs far more than a distance, so the farthest points are tried first.
    for batch in np.array_split(np.argsort(-distances), 1 + len(points) // _BATCH):
        if len(outside := batch[~queries.contains(points[batch])]):
            return Farthest(float(distances[outside[0]]), points[outside[0]])
    return Farthest(0.0, points[0])
