"""Splits one hull in two, so that it gives up the free space that another body needs."""

from collections.abc import Iterator

import numpy as np
from manifold3d import Manifold

from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Floats, Mesh

FACE_PLANES = 5
HAIR_M = 2e-6
"""A cut along a face lies this far off it, so that rounding leaves no skin of that face on the other side."""


def hull_of(points: Floats) -> Manifold:
    return Manifold.hull_points(np.array(points, order="C"))


def corners_of(solid: Manifold) -> Floats:
    return from_manifold(solid).vertices


def split_hull(material: Manifold, needed: Manifold, thinnest_m: float) -> list[Floats] | None:
    """The corners of the hulls of the material's two halves, cut by the plane that leaves least of `needed` covered.

    The material's own hull comes back alone where that already frees most of it. None where nothing can be cut.
    """
    whole = material.hull()
    covered = (whole ^ needed).volume()
    if covered < 0.5 * needed.volume():
        return [corners_of(whole)] if _is_thick(whole, thinnest_m) else None
    best = None
    least = np.inf
    for normal, offset in _planes(from_manifold(material), from_manifold(whole), corners_of(needed)):
        halves = [half.hull() for half in material.split_by_plane(normal, offset)]
        if all(_is_thick(half, thinnest_m) for half in halves):
            # Where no cut frees anything yet, as in a closed tube, the first along a face prepares the next.
            score = sum((half ^ needed).volume() / covered + half.volume() / whole.volume() / 4 for half in halves)
            if score < least - 0.02:
                best = halves
                least = score
    return best and [corners_of(half) for half in best]


def _planes(material: Mesh, whole: Mesh, needed: Floats) -> Iterator[tuple[Floats, float]]:
    """The largest and nearest faces that lie inside the hull, then planes through the needed space, for round holes."""
    centre = needed.mean(axis=0)
    areas = area_vectors(material)
    sizes = np.linalg.norm(areas, axis=1)
    real = sizes > 1e-6 * sizes.max()
    normals = areas[real] / sizes[real, None]
    corners = material.vertices[material.faces[real]]
    offsets = np.einsum("nd,nd->n", normals, corners[:, 0])
    span = float(np.ptp(needed, axis=0).max())
    _, first, plane = np.unique(
        np.round(np.column_stack([normals, offsets / span]), 3) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    weights = np.bincount(plane, sizes[real] / (span + np.linalg.norm(corners.mean(axis=1) - centre, axis=1)) ** 2)
    inside = (whole.vertices @ normals[first].T).max(axis=0) > offsets[first] + 50 * HAIR_M
    for index in first[inside][np.argsort(-weights[inside], kind="stable")[:FACE_PLANES]]:
        yield normals[index], float(offsets[index]) + HAIR_M
    for normal in np.linalg.eigh(np.cov(needed.T))[1].T:
        yield np.array(normal), float(normal @ centre)


def _is_thick(hull: Manifold, thinnest_m: float) -> bool:
    return bool(2 * hull.volume() > thinnest_m * hull.surface_area())
