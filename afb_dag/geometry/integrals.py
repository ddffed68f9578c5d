"""Exact integrals over the volume that a surface encloses, and over the surface itself."""

from functools import cached_property

import numpy as np

from afb_dag.geometry.meshes import area_vectors, face_areas
from afb_dag.model.arrays import Floats, Mesh


class Moments:
    """The moments of a sum of simplices. `size` is their signed volume, or their area.

    A simplex of `count` corners v with sum s has ∫ x = size s / count, and
    ∫ x xᵀ = size (s sᵀ + Σ v vᵀ) / (count (count + 1)). A tetrahedron's fourth corner is at `origin`.
    """

    def __init__(self, origin: Floats, corners: Floats, sizes: Floats, count: int) -> None:
        self._corners = corners
        self._sizes = sizes
        self._count = count
        self._sums = corners.sum(axis=1)
        self.size = float(sizes.sum())
        self._offset = np.einsum("in,n->i", self._sums, sizes) / (count * self.size) if self.size else np.zeros(3)
        self.centre: Floats = origin + self._offset

    @cached_property
    def spread(self) -> Floats:
        """The integral of x xᵀ about the centre."""
        if not self.size:
            return np.zeros((3, 3))
        terms = (self._sums, *self._corners.swapaxes(0, 1))
        second = sum(np.einsum("in,jn->ij", points * self._sizes, points) for points in terms)
        return second / (self._count * (self._count + 1)) - self.size * np.outer(self._offset, self._offset)


def volume_moments(boundary: Mesh) -> Moments:
    """Of what a closed surface encloses: a signed sum of tetrahedra with a common apex."""
    apex, corners = _centred(boundary)
    x, y, z = corners
    # These are the cone volumes, from the corners at hand. Signed masses rest on the rounding of this expression.
    determinants = (
        x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2]) + x[2] * (y[0] * z[1] - y[1] * z[0])
    )
    return Moments(apex, corners, determinants / 6, 4)


def surface_moments(surface: Mesh) -> Moments:
    origin, corners = _centred(surface)
    return Moments(origin, corners, face_areas(surface), 3)


def face_corners(mesh: Mesh) -> Floats:
    """A new array of the corners by coordinate, corner and face, in which numpy works along whole rows."""
    return np.ascontiguousarray(mesh.vertices.T).take(mesh.faces.T, axis=1)


def cone_volumes(mesh: Mesh, apexes: Floats) -> Floats:
    """The signed volume between each face and its own apex, or one for all. Over a closed shell they sum to its own."""
    arms = mesh.vertices[mesh.faces[:, 0]] - apexes
    return np.asarray(np.einsum("nd,nd->n", arms, area_vectors(mesh)) / 3)


def _centred(mesh: Mesh) -> tuple[Floats, Floats]:
    """A point amid the mesh, and the corners relative to it. About a far origin the sums would cancel."""
    corners = face_corners(mesh)
    middle = corners[:, 0].mean(axis=1) if len(mesh.faces) else np.zeros(3)
    corners -= middle[:, None, None]
    return middle, corners
