"""Measures of single faces, and the flat triangulation that caps and cut faces share."""

from collections.abc import Sequence

import manifold3d
import numpy as np

from afb_dag.geometry.frames import TINY
from afb_dag.geometry.integrals import face_corners
from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.solids import Point

DEGENERATE = 1e-12
"""A face is degenerate when its smallest height is at most this share of the mesh's longest side."""
MAX_PLACES = 24
_COLLINEAR = 1e-14
"""The precision of a triangulation, as a share of its size: a few roundings of float64."""


def longest_side(mesh: Mesh) -> float:
    return float(max(np.ptp(column) for column in mesh.vertices.T))


def centres(mesh: Mesh, faces: Ints | Bools | slice = slice(None)) -> Floats:
    return np.asarray(mesh.vertices.take(mesh.faces[faces].T, axis=0).sum(axis=0) / 3)


def normalised(vectors: Floats) -> Floats:
    """Unit vectors along the last axis. Zero stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY))


def shape_measures(mesh: Mesh) -> tuple[Floats, Floats, Bools]:
    """Each face's area, its quality (4 sqrt(3) area over the sum of squared sides), and whether it is degenerate."""
    a, b, c = face_corners(mesh).transpose(1, 0, 2)
    u = b - a
    v = c - a
    squares = np.array([np.einsum("dn,dn->n", side, side) for side in (u, v, c - b)])
    areas = np.sqrt(sum((u[k - 2] * v[k - 1] - u[k - 1] * v[k - 2]) ** 2 for k in range(3))) / 2
    quality = 4 * np.sqrt(3) * areas / (squares.sum(axis=0) + TINY)
    return areas, quality, 2 * areas <= DEGENERATE * longest_side(mesh) * np.sqrt(squares.max(axis=0))


def vertex_normals(mesh: Mesh) -> Floats:
    """The mean of the face normals around each vertex, weighted by angle. It is shorter than 1 at a crease."""
    corners = mesh.vertices[mesh.faces]
    sides = normalised(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-np.einsum("fkd,fkd->fk", sides, np.roll(sides, 1, axis=1)), -1, 1))
    normals = normalised(area_vectors(mesh))
    count = len(mesh.vertices)
    sums = [np.bincount(mesh.faces.ravel(), (angles * normals[:, [axis]]).ravel(), count) for axis in range(3)]
    return np.column_stack(sums) / (np.bincount(mesh.faces.ravel(), angles.ravel(), count)[:, None] + TINY)


def triangulate_loops(flat: Sequence[Floats], loops: Sequence[Ints | list[int]]) -> Ints:
    """Faces over the loops' vertices, given each loop's 2D points. Outlines run anticlockwise and holes clockwise.

    The faces always have exactly the loops as their boundary, but overlap where the loops cross.
    """
    origin = flat[0][0]
    moved = [np.ascontiguousarray(points - origin) for points in flat]
    faces = manifold3d.triangulate(moved, _COLLINEAR * np.abs(moved[0]).max(), allow_convex=False)
    return np.concatenate(loops)[faces]


def spread(count: int, limit: int) -> Ints:
    """At most `limit` indices, evenly spaced below `count`."""
    return np.arange(min(count, limit)) * count // max(1, min(count, limit))


def places(points: Floats) -> tuple[Point, ...]:
    """A bounded number of the points, to a tenth of a micrometre, for messages and markers."""
    return tuple((x, y, z) for x, y, z in (points[spread(len(points), MAX_PLACES)].round(7) + 0.0).tolist())


def halve_longest_edges(triangles: Floats) -> Floats:
    """Two triangles for each of (n, 3, 3), which share the middle of its longest edge."""
    squared = np.square(triangles - triangles[:, [1, 2, 0]]).sum(axis=2)
    order = (squared.argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles, order[..., None], axis=1).swapaxes(0, 1)
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])


def edge_lengths(triangles: Floats) -> Floats:
    """From each corner of (n, 3, 3) to the next."""
    return np.asarray(np.linalg.norm(np.roll(triangles, -1, axis=1) - triangles, axis=2))
