"""The hollow inside a shell of given wall thickness."""

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, extent
from afb_dag.model.arrays import Floats, Mesh

_FLATNESS = 0.02
"""Normals around a vertex that span less than this share in some direction do not pin the vertex along it."""
_ASIDE = np.array([0.011, 0.037, 0.071])
"""In a symmetric mesh a ray would meet the opposite vertex exactly, where it can slip between the faces."""
_RAY_START = 1e-5
"""How far inside a ray starts, as a share of the longest side: above the float32 noise of the ray caster."""


def inner_surface(boundary: Mesh, wall_m: float) -> Mesh:
    """The boundary with every face moved inwards by the wall, its corners mitred.

    A vertex stops halfway to the opposite side, so a stretch thinner than two walls keeps no hollow. The result is
    exact where the moved faces around each vertex meet in a point, as on boxes, prisms and cylinders.
    """
    mitres = _mitres(boundary)
    lengths = np.linalg.norm(mitres, axis=1)
    moving = lengths > 0
    inwards = -mitres[moving] / lengths[moving, None]
    # The ray starts inside, or it would hit the faces that meet at its own vertex.
    start = _RAY_START * extent(boundary.vertices).max()
    origins = boundary.vertices[moving] + start * (inwards + _ASIDE)
    across = MeshQueries(boundary).first_hit(origins, inwards)[0] + start
    depths = np.minimum(wall_m * lengths[moving], np.where(np.isfinite(across), across / 2, 0.0))
    vertices = boundary.vertices.copy()
    vertices[moving] += depths[:, None] * inwards
    return Mesh(vertices, boundary.faces)


def _mitres(boundary: Mesh) -> Floats:
    """For each vertex, the step d that best satisfies n·d = 1 for the normals n around it, weighted by angle."""
    areas = area_vectors(boundary)
    sizes = np.linalg.norm(areas, axis=1)
    normals = areas / np.where(sizes > 0, sizes, 1.0)[:, None]
    corners = boundary.vertices[boundary.faces]
    cosines = np.einsum("nki,nki->nk", np.roll(corners, 1, axis=1) - corners, np.roll(corners, -1, axis=1) - corners)
    angles = np.arctan2(2 * sizes[:, None], cosines)

    def per_vertex(values: Floats) -> Floats:
        count = len(boundary.vertices)
        sums = [np.bincount(boundary.faces.ravel(), (angles * column[:, None]).ravel(), count) for column in values.T]
        return np.stack(sums, axis=1)

    spread = per_vertex(np.einsum("ni,nj->nij", normals, normals).reshape(-1, 9)).reshape(-1, 3, 3)
    return np.asarray(np.einsum("nij,nj->ni", np.linalg.pinv(spread, _FLATNESS, hermitian=True), per_vertex(normals)))
