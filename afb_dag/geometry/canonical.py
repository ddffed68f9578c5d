"""The one form that all exports of a surface share, and its checksum."""

import hashlib

import numpy as np

from afb_dag.model.arrays import Ints, Mesh


def canonical(mesh: Mesh) -> Mesh:
    """The same oriented triangles, with equal points merged, unused ones dropped, and everything in sorted order."""
    used = compact(mesh)
    points = used.vertices + 0.0  # Negative zero becomes zero.
    order = np.lexsort(points.T[::-1])
    points = points.take(order, axis=0)
    new = np.ones(len(points), dtype=bool)
    new[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in points.T])
    index = np.empty(len(points), dtype=np.int64)
    index[order] = np.cumsum(new) - 1
    return Mesh(points[new], _sorted_faces(index[used.faces], len(points)))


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
