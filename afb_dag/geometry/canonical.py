"""The one form that all exports of a surface share, and its checksum."""

import hashlib

import numpy as np

from afb_dag.model.arrays import Bools, Floats, Ints, Mesh

_SKEW = np.sqrt([1.0, 2.0, 3.0])
"""A direction along which the points of a regular mesh do not line up."""


def canonical(mesh: Mesh) -> Mesh:
    """The same oriented triangles, with equal points merged, unused ones dropped, and everything in sorted order."""
    used = compact(mesh)
    points = used.vertices + 0.0  # Negative zero becomes zero.
    order = np.lexsort(points.T[::-1])
    points = points.take(order, axis=0)
    new = _differs_from_last(points)
    index = np.empty(len(points), dtype=np.int64)
    index[order] = np.cumsum(new) - 1
    return Mesh(points[new], _sorted_faces(index[used.faces], len(points)))


def distinct_points(points: Floats) -> Floats:
    """What `np.unique` gives along the first axis, several times sooner where points repeat as an STL's do."""
    # One key sorts much faster than three, and brings nearly all copies together.
    fewer = _without_repeats(points.take(np.argsort(points @ _SKEW), axis=0))
    return _without_repeats(fewer.take(np.lexsort(fewer.T[::-1]), axis=0))


def _without_repeats(points: Floats) -> Floats:
    return points[_differs_from_last(points)]


def _differs_from_last(points: Floats) -> Bools:
    new = np.ones(len(points), dtype=bool)
    new[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in points.T])
    return new


def checksum(mesh: Mesh) -> str:
    """The SHA-256 of the mesh as it is stored. That of a canonical mesh is its geometry checksum."""
    digest = hashlib.sha256(np.array([len(mesh.vertices), len(mesh.faces)], dtype="<i8").data)
    digest.update(np.ascontiguousarray(mesh.vertices, dtype="<f8").data)
    digest.update(np.ascontiguousarray(mesh.faces, dtype="<i8").data)
    return digest.hexdigest()


def compact(mesh: Mesh) -> Mesh:
    """Without the vertices that no face uses. The others keep their order."""
    used = np.zeros(len(mesh.vertices), dtype=bool)
    used[mesh.faces] = True
    return mesh if used.all() else Mesh(mesh.vertices[used], (np.cumsum(used) - 1)[mesh.faces])


def _sorted_faces(faces: Ints, vertex_count: int) -> Ints:
    # Each face starts at its smallest edge, which is unambiguous even when it repeats a vertex.
    edges = faces * vertex_count + faces[:, [1, 2, 0]]
    turned = np.take_along_axis(faces, (edges.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return turned.take(np.lexsort((turned[:, 2], turned[:, 0] * vertex_count + turned[:, 1])), axis=0)
