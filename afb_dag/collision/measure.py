"""Measures a collider against the source surface, in both directions."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import concatenate, sample_surface
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider


@dataclass(frozen=True)
class Extreme:
    """The largest error lies between `found_m`, seen at `at_m`, and `bound_m`."""

    found_m: float
    bound_m: float
    at_m: tuple[float, ...]


@dataclass(frozen=True)
class Measurement:
    """`excess` is the deepest free space taken, `missing` the farthest surface point left uncovered."""

    excess: Extreme
    missing: Extreme


def measure_collider(source: Mesh, collider: Collider) -> Measurement:
    hulls = concatenate(convex_mesh(shape) for shape in collider.shapes)
    return Measurement(_farthest(hulls, source), _farthest(source, hulls))


def _farthest(start: Mesh, goal: Mesh) -> Extreme:
    points, queries = sample_surface(start, 3000)[0], MeshQueries(goal)
    depth = np.where(queries.contains(points), 0.0, queries.distance(points))
    return Extreme(float(depth.max()), float(depth.max()), tuple(points[depth.argmax()].tolist()))
