"""Convex shapes as triangle meshes."""

from functools import cache

import manifold3d
import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.meshes import box_corners
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.shapes import Convex, Hull, Primitive

SEGMENTS = 48
"""Sides of a tessellated circle, which then lies within 0.22% of its radius from the true one."""
BOX_NORMALS = np.vstack([np.eye(3), -np.eye(3)])
_GRID_STEPS = np.delete(np.indices((3, 3, 3)).reshape(3, -1).T - 1.0, 13, axis=0)
GRID_DIRECTIONS = _GRID_STEPS / np.linalg.norm(_GRID_STEPS, axis=1, keepdims=True)
"""From the middle of a cube to its faces, edges and corners: the normals of a 26-sided bounding polytope."""
_SINGLE_PRECISION = 1e-6
"""A transform counts as square and even to within what a file of float32 can hold."""


def hull_mesh(points: Floats) -> Mesh:
    """The convex hull, with outward faces and only its own vertices."""
    # manifold slows down on repeated points, and scales its epsilon by the largest coordinate.
    distinct = np.unique(np.asarray(points, dtype=np.float64), axis=0)
    remote = len(distinct) and np.abs(distinct).max() > 1e3 * np.ptp(distinct, axis=0).max()
    centre = distinct[0] if remote else np.zeros(3)
    hull = from_manifold(manifold3d.Manifold.hull_points(distinct - centre))
    return Mesh(hull.vertices + centre, hull.faces)


def convex_points(shape: Convex, segments: int = SEGMENTS) -> Floats:
    """Points in the body's frame whose hull is the shape, or is inscribed in a round one."""
    if isinstance(shape, Hull):
        return shape.vertices
    return transform_points(shape.body_from_shape, _primitive_points(shape, segments))


def convex_mesh(shape: Convex, segments: int = SEGMENTS) -> Mesh:
    return hull_mesh(convex_points(shape, segments))


def transform_convex(target_from_source: Floats, shape: Convex) -> Convex:
    """Move a shape. A primitive stays one where the transform keeps its kind, and otherwise becomes a hull."""
    if isinstance(shape, Primitive):
        placed = target_from_source @ shape.body_from_shape
        stretch = np.linalg.norm(placed[:3, :3], axis=0)
        placed[:3, :3] /= stretch
        equal_axes = {"box": 1, "cylinder": 2, "sphere": 3, "capsule": 3}[shape.kind]
        square = np.allclose(placed[:3, :3].T @ placed[:3, :3], np.eye(3), atol=_SINGLE_PRECISION)
        if square and np.allclose(stretch[:equal_axes], stretch[0], rtol=_SINGLE_PRECISION, atol=0):
            placed[:3, 0] *= np.sign(np.linalg.det(placed[:3, :3]))
            factors = stretch if shape.kind == "box" else stretch[[0, 2]]
            size = tuple(float(side * factor) for side, factor in zip(shape.size_m, factors, strict=False))
            return Primitive(shape.kind, size, placed)
    return Hull(transform_points(target_from_source, convex_points(shape)))


def _primitive_points(shape: Primitive, segments: int) -> Floats:
    if shape.kind == "box":
        return box_corners(np.outer([-1.0, 1.0], shape.size_m))
    radius = shape.size_m[0]
    half_length = 0.0 if shape.kind == "sphere" else shape.size_m[1]
    top = _unit_cap(shape.kind == "cylinder", segments) * radius + [0.0, 0.0, half_length]
    points = np.vstack([top, (top * [1.0, 1.0, -1.0])[top[:, 2] != 0]]) + 0.0
    return np.asarray(points[np.lexsort(points.T[::-1])])


@cache
def _unit_cap(flat: bool, segments: int) -> Floats:
    """A circle, or the upper half of a sphere."""
    tilts = np.zeros(1) if flat else np.linspace(0, np.pi / 2, segments // 4, endpoint=False)
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, segments, endpoint=False), tilts)
    cap = np.stack([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)], axis=-1).reshape(-1, 3)
    return cap if flat else np.vstack([cap, [0.0, 0.0, 1.0]])
