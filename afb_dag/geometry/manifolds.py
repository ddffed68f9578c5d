"""Meshes to and from manifold3d, in float64."""

import manifold3d
import numpy as np

from afb_dag.model.arrays import Mesh

PRECISION = 1e-10
"""As a share of the size. manifold3d's own is that of float32, which would merge thin walls."""


def to_manifold(mesh: Mesh, precision: float = PRECISION) -> manifold3d.Manifold:
    """Raises `ManifoldError` unless the mesh is closed."""
    arrays = np.ascontiguousarray(mesh.vertices), np.ascontiguousarray(mesh.faces, dtype=np.uint64)
    return manifold3d.Manifold(manifold3d.Mesh64(*arrays)).with_precision(precision)


def from_manifold(solid: manifold3d.Manifold) -> Mesh:
    mesh = solid.to_mesh64()
    return Mesh(np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, dtype=np.int64))
