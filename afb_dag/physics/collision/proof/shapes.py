"""Convex shapes as polytopes in a reference's local frame: one inside the shape, and one around it."""

import numpy as np

from afb_dag.geometry.convex import SEGMENTS, convex_points, hull_mesh
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.proof.missing import Shell, shell_of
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


def enclosed(shape: Convex, scaling: Scaling, segments: int = SEGMENTS) -> Shell:
    """Its triangles are inscribed in a round shape, and are the shape otherwise."""
    return shell_of(hull_mesh(scaling.local(convex_points(shape, segments))))


def enclosing(shape: Convex, scaling: Scaling, inner: Shell) -> Floats:
    """The distinct planes of the inner polytope, moved out until they touch the shape."""
    normals = inner.planes[np.sort(np.unique(inner.planes[:, :3].round(9), axis=0, return_index=True)[1]), :3]
    return np.column_stack([normals, (support(shape, normals) - normals @ scaling.centre) / scaling.size])


def around(planes: Floats, points: Floats) -> Floats:
    """The planes, each moved until it touches the points."""
    columns = np.ascontiguousarray(points.T)
    return np.column_stack([planes[:, :3], [(normal @ columns).max() for normal in planes[:, :3]]])


def shifted(planes: Floats, distance: float) -> Floats:
    return planes + np.array([0.0, 0.0, 0.0, distance])


def plane_heights(planes: Floats, points: Floats) -> Floats:
    """Each point's greatest height over the planes, which is negative inside them all."""
    return np.asarray((planes[:, :3] @ points.T - planes[:, 3:]).max(axis=0, initial=-np.inf))
