"""Convex shapes as polytopes in a reference's local frame: one inside the shape, and one around it."""

import numpy as np

from afb_dag.geometry.convex import SEGMENTS, convex_points, hull_mesh
from afb_dag.geometry.spatial.polytope import Polytope, distinct_planes, polytope_of
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.proof.reference import Scaling


def support(shape: Convex, directions: Floats) -> Floats:
    """How far the shape reaches along each unit direction, exactly."""
    if isinstance(shape, Hull):
        return np.asarray((shape.vertices @ directions.T).max(axis=0))
    turned = np.abs(directions @ shape.body_from_shape[:3, :3])
    if shape.kind == "box":
        reach = turned @ shape.size_m
    elif shape.kind == "cylinder":
        reach = shape.size_m[0] * np.hypot(turned[:, 0], turned[:, 1]) + shape.size_m[1] * turned[:, 2]
    else:
        reach = shape.size_m[0] + (shape.size_m[1] if shape.kind == "capsule" else 0.0) * turned[:, 2]
    return np.asarray(directions @ shape.body_from_shape[:3, 3] + reach)


def enclosed(shape: Convex, scaling: Scaling, segments: int = SEGMENTS) -> Polytope:
    """Its triangles are inscribed in a round shape, and are the shape otherwise."""
    return polytope_of(hull_mesh(scaling.local(convex_points(shape, segments))))


def enclosing(shape: Convex, scaling: Scaling, inner: Polytope) -> Floats:
    """The distinct planes of the inner polytope, moved out until they touch the shape."""
    normals = distinct_planes(inner.planes)[:, :3]
    return np.column_stack([normals, (support(shape, normals) - normals @ scaling.centre) / scaling.size])
