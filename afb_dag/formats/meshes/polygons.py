"""Triangulation of polygons, concave and keyhole ones included."""

from collections.abc import Sequence

import manifold3d
import numpy as np
from numpy.typing import ArrayLike

from afb_dag.formats.faults import malformed
from afb_dag.formats.limits import check_triangles
from afb_dag.geometry.frames import rotation_with_z
from afb_dag.model.arrays import Floats, Ints

FLAT = 1e-9
"""A triangle with less than this share of its polygon's area is only three corners in a line."""


def triangulate(vertices: ArrayLike, counts: ArrayLike, indices: ArrayLike) -> tuple[Ints, Ints]:
    """Split polygons, given as corner counts and flat vertex indices, keeping their order and winding.

    Returns each triangle's three places in `indices`, and its polygon. A polygon of n corners gives n - 2 triangles.
    """
    points = np.asarray(vertices)
    sides = np.asarray(counts, dtype=np.int64)
    flat = np.asarray(indices)
    if sides.sum() != len(flat) or (sides < 0).any():
        raise malformed(f"The faces claim {sides.sum():,} corners, but {len(flat):,} are listed.")
    check_indices(flat, len(points), "vertices")
    made = np.maximum(sides - 2, 0)
    check_triangles(int(made.sum()))
    if (sides == 3).all():
        return np.arange(len(flat)).reshape(-1, 3), np.arange(len(sides))
    first_corner = np.cumsum(sides) - sides
    first_triangle = np.cumsum(made) - made
    corners = np.empty((made.sum(), 3), dtype=np.int64)
    for size in np.unique(sides[sides > 2]):
        chosen = np.flatnonzero(sides == size)
        starts = first_corner[chosen, None]
        local = _split(points[flat[starts + np.arange(size)]].astype(np.float64)) if size > 3 else np.arange(3)
        corners[first_triangle[chosen, None] + np.arange(size - 2)] = starts[:, :, None] + local
    return corners, np.repeat(np.arange(len(sides)), made)


def check_indices(indices: Ints, count: int, what: str) -> None:
    # Read as unsigned, a negative index is too large, so one pass finds both faults.
    is_whole = indices.dtype == np.int64
    if indices.size and not (
        indices.view(np.uint64).max() < count if is_whole else 0 <= indices.min() <= indices.max() < count
    ):
        wrong = indices.min() if indices.min() < 0 else indices.max()
        raise malformed(f"A face refers to index {wrong}, but there are {count:,} {what}.")


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The runs of `counts` consecutive numbers from each of `starts`, joined."""
    return np.asarray(np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum()))


def strip_triangles(indices: Ints) -> Ints:
    """A triangle strip as (m, 3), without the collapsed triangles that only join two strips."""
    first = np.arange(max(len(indices) - 2, 0))
    faces = indices[np.column_stack([first, first + 1 + first % 2, first + 2 - first % 2])]
    return np.asarray(faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def fan_triangles(indices: Ints) -> Ints:
    return np.column_stack([np.repeat(indices[:1], len(indices[2:])), indices[1:-1], indices[2:]])


def triangulate_rings(rings: Sequence[Floats]) -> Ints:
    """Triangles for an outline and the holes in it, as places in the joined rings. A hole may run either way."""
    spokes = [ring - rings[0][0] for ring in rings]
    normals = [np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0) for ring in spokes]
    orders = np.split(np.arange(sum(map(len, rings))), np.cumsum([len(ring) for ring in rings[:-1]], dtype=np.int64))
    if not np.isfinite(normals).all() or not normals[0].any():
        return fan_triangles(orders[0])
    orders[1:] = [
        at[::-1] if normal @ normals[0] > 0 else at for at, normal in zip(orders[1:], normals[1:], strict=True)
    ]
    flat = np.concatenate(spokes) @ rotation_with_z(normals[0])[:, :2]
    return np.asarray(np.concatenate(orders)[manifold3d.triangulate([flat[at] for at in orders], allow_convex=False)])


def _split(rings: Floats) -> Ints:
    """Triangles for (k, n, 3) polygons. A fan tiles a polygon exactly when none of its triangles is folded over."""
    size = rings.shape[1]
    fan = fan_triangles(np.arange(size))
    with np.errstate(invalid="ignore", over="ignore"):
        spokes = rings[:, 1:] - rings[:, :1]
        areas = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = areas.sum(axis=1)
        squared = np.einsum("kd,kd->k", normals, normals)
        folded = (np.einsum("ktd,kd->kt", areas, normals).min(axis=1) <= FLAT * squared) & (squared > 0)
    triangles = np.tile(fan, (len(rings), 1, 1))
    if size == 4:
        triangles[folded] = (fan + 1) % 4
        return triangles
    for at in np.flatnonzero(folded & np.isfinite(squared)):
        triangles[at] = triangulate_rings([rings[at]])
    return triangles
