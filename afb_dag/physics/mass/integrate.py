"""Exact integrals over polyhedra and over their surfaces."""

import numpy as np

from afb_dag.geometry.meshes import face_areas
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.mass import Inertial
from afb_dag.model.solids import Solid
from afb_dag.physics.mass.inertia import tensor_from_spread


def integrate(solid: Solid) -> Inertial:
    """The mass properties at a density of 1 kg/m³, so that the mass is the volume."""
    return enclosed(solid.mesh)


def enclosed(boundary: Mesh) -> Inertial:
    """The same for a closed boundary derived from a solid: a signed sum of tetrahedra with a common apex."""
    apex, corners = _centred(boundary)
    x, y, z = corners
    volumes = (
        x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2]) + x[2] * (y[0] * z[1] - y[1] * z[0])
    ) / 6
    return _simplex_sum(apex, corners, volumes, 4)


def lamina(surface: Mesh) -> Inertial:
    """The mass properties of any triangles at 1 kg/m², so that the mass is the area."""
    origin, corners = _centred(surface)
    return _simplex_sum(origin, corners, face_areas(surface), 3)


def _centred(mesh: Mesh) -> tuple[Floats, Floats]:
    """A point amid the mesh, and the corners relative to it, by coordinate, corner and face.

    About a far origin the sums would cancel.
    """
    corners = np.ascontiguousarray(mesh.vertices.T).take(mesh.faces.T, axis=1)
    middle = corners[:, 0].mean(axis=1) if len(mesh.faces) else np.zeros(3)
    corners -= middle[:, None, None]
    return middle, corners


def _simplex_sum(origin: Floats, corners: Floats, sizes: Floats, count: int) -> Inertial:
    """A simplex of `count` corners v with sum s has ∫ x = size s / count, and
    ∫ x xᵀ = size (s sᵀ + Σ v vᵀ) / (count (count + 1)). A tetrahedron's fourth corner is at `origin`.
    """
    total = float(sizes.sum())
    if total == 0:
        return Inertial(0.0, origin, np.zeros((3, 3)))
    sums = corners.sum(axis=1)
    centre = np.einsum("in,n->i", sums, sizes) / (count * total)
    second = sum(np.einsum("in,jn->ij", points * sizes, points) for points in (sums, *corners.swapaxes(0, 1)))
    spread = second / (count * (count + 1)) - total * np.outer(centre, centre)
    return Inertial(total, origin + centre, tensor_from_spread(spread))
