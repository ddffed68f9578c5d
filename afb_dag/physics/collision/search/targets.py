"""Targets: points that cells should hold, so that their hulls cover the surface.

A target lies a little under the surface, but no deeper than the middle of its wall. A cell may thus stay short of
the surface by part of the tolerance, and a thin wall still has no gap.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled
from afb_dag.geometry.meshes import first_in_each_cell
from afb_dag.geometry.spatial.queries import nearest, ray_distance
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.geometry.spatial.vectors import along, corners, cross, length, normalised, put, row, scaled, sub
from afb_dag.geometry.spatial.winding import Boundary, winding
from afb_dag.model.arrays import Floats, Ints

IN_MATERIAL = 0.7
"""The winding number from which a point is clearly in the body, and not in an opening or beside a sheet."""
GRID_PHASE = 0.37
"""Keeps the grid's walls off round coordinates, where faces often lie."""
R2_FIRST = 0.7548776662466927
R2_SECOND = 0.5698402909980532
"""The steps of the R2 sequence, which fills a square evenly however few points are taken."""


def thinned(points: Floats, spacing: float) -> Ints:
    """The indices, in order, of the first point in each cell of a grid."""
    return np.sort(first_in_each_cell(points, spacing, GRID_PHASE))


@compiled
def scatter(triangles: Floats, spacing: float) -> Floats:
    """Points about `spacing` apart. A long thin triangle gets its share by length, so that no wire is missed."""
    shares = np.empty(len(triangles))
    total = 0.0
    for index in range(len(triangles)):
        a, b, c = corners(triangles, index)
        area = length(cross(sub(b, a), sub(c, a))) / 2
        longest = max(length(sub(b, a)), length(sub(c, b)), length(sub(a, c)))
        total += max(area / spacing**2, (longest / spacing - 1) / 8)
        shares[index] = total
    points = np.empty((max(math.ceil(total), 1), 3))
    index = 0
    for sample in range(len(points)):
        while index + 1 < len(triangles) and shares[index] < sample + 0.5:
            index += 1
        a, b, c = corners(triangles, index)
        u = (sample + 1) * R2_FIRST % 1
        v = (sample + 1) * R2_SECOND % 1
        if u + v > 1:
            u = 1 - u
            v = 1 - v
        put(points, sample, along(along(a, sub(b, a), u), sub(c, a), v))
    return points


@compiled
def inset_targets(tree: TriangleTree, boundary: Boundary, points: Floats, depths: Floats) -> tuple[Floats, Floats]:
    """The target under each surface point, and the outward normal there. A sheet's targets stay on it."""
    targets = np.empty((len(points), 3))
    normals = np.empty((len(points), 3))
    hint = as_int(0)
    for index in range(len(points)):
        point = row(points, index)
        hint = nearest(tree, point, hint)[1]
        a, b, c = corners(tree.triangles, hint)
        normal = normalised(cross(sub(b, a), sub(c, a)))
        put(targets, index, point)
        put(normals, index, normal)
        for inward in (scaled(normal, -1.0), normal):
            target = along(point, inward, ray_distance(tree, point, inward, 2 * depths[index]) / 2)
            if winding(tree, boundary, target, 0.0)[0] > IN_MATERIAL:
                put(targets, index, target)
                put(normals, index, scaled(inward, -1.0))
                break
    return targets, normals
