"""Targets: points that cells should hold, so that their hulls cover the surface.

A target lies a little under the surface, but no deeper than the middle of its wall. A cell may thus stay short of
the surface by part of the tolerance, and a thin wall still has no gap.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import compiled
from afb_dag.geometry.meshes import first_in_each_cell
from afb_dag.geometry.spatial.queries import first_hit
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.geometry.spatial.vectors import along, corners, cross, length, normalised, put, row, scaled, sub
from afb_dag.geometry.spatial.winding import Boundary, winding
from afb_dag.model.arrays import Floats, Ints

IN_MATERIAL = 0.7
"""The winding number from which a point is clearly in the body, and not in an opening or beside a sheet."""
GRID_PHASE = 0.37
"""Keeps the grid's walls off round coordinates, where faces often lie."""
OCTAVES_APART = (0.0, 0.0, 10_007.0)
"""Moves the grid of each octave out of the way of the others."""
R2_FIRST = 0.7548776662466927
R2_SECOND = 0.5698402909980532
"""The steps of the R2 sequence, which fills a square evenly however few points are taken."""


def thinned(points: Floats, spacing: float) -> Ints:
    """The indices, in order, of the first point in each cell of a grid."""
    return np.sort(first_in_each_cell(points, spacing, GRID_PHASE))


def thinned_by_size(points: Floats, spacings: Floats) -> Ints:
    """The indices of points that lie about their own spacings apart, within each octave of the spacings."""
    octaves = np.floor(np.log2(spacings))
    scaled = points / 2 ** octaves[:, None] + np.outer(octaves, OCTAVES_APART)
    return thinned(scaled, 1.0)


def scattered(triangles: Floats, spacing: Floats | float, phase: float = 0.0) -> tuple[Floats, Ints]:
    """Points about `spacing` apart, which may vary by triangle, and the triangle of each. A `phase` gives others.

    A long thin triangle gets its share by length, so that no wire is missed.
    """
    points, faces = _scatter(triangles, np.full(len(triangles), spacing), phase)
    return points, faces


@compiled
def _scatter(triangles: Floats, spacings: Floats, phase: float) -> tuple[Floats, Ints]:
    shares = np.empty(len(triangles))
    total = 0.0
    for index in range(len(triangles)):
        a, b, c = corners(triangles, index)
        area = length(cross(sub(b, a), sub(c, a))) / 2
        longest = max(length(sub(b, a)), length(sub(c, b)), length(sub(a, c)))
        total += max(area / spacings[index] ** 2, (longest / spacings[index] - 1) / 8)
        shares[index] = total
    faces = np.empty(max(math.ceil(total), min(len(triangles), 1)), np.int64)
    points = np.empty((len(faces), 3))
    index = 0
    for sample in range(len(points)):
        while index + 1 < len(triangles) and shares[index] < sample + (0.5 + phase) % 1:
            index += 1
        a, b, c = corners(triangles, index)
        u = ((sample + 1) * R2_FIRST + phase) % 1
        v = ((sample + 1) * R2_SECOND + phase) % 1
        if u + v > 1:
            u = 1 - u
            v = 1 - v
        put(points, sample, along(along(a, sub(b, a), u), sub(c, a), v))
        faces[sample] = index
    return points, faces


@compiled
def inset_targets(
    tree: TriangleTree, boundary: Boundary, points: Floats, triangles: Floats, depths: Floats
) -> tuple[Floats, Floats]:
    """The target under a point of each triangle, and the outward normal there. A sheet's targets stay on it."""
    targets = np.empty((len(points), 3))
    normals = np.empty((len(points), 3))
    for index in range(len(points)):
        point = row(points, index)
        a, b, c = corners(triangles, index)
        normal = normalised(cross(sub(b, a), sub(c, a)))
        put(targets, index, point)
        put(normals, index, normal)
        for inward in (scaled(normal, -1.0), normal):
            target = along(point, inward, first_hit(tree, point, inward, 2 * depths[index])[0] / 2)
            if winding(tree, boundary, target, 0.0)[0] > IN_MATERIAL:
                put(targets, index, target)
                put(normals, index, scaled(inward, -1.0))
                break
    return targets, normals
