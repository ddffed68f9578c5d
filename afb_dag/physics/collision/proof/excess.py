"""The deepest free space in a convex polytope, by branch and bound.

Depth is the distance to the surface where a point is outside, and zero inside. Three facts bound it over a cell:
the distance to one triangle is convex, so it peaks at a corner; depth grows no faster than the distance from an
inner point; and a cell that no triangle crosses is inside if its centre is.
"""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.clipping import surface_within
from afb_dag.geometry.spatial.halfspaces import cut, intersect, move
from afb_dag.geometry.spatial.queries import nearest
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.geometry.spatial.vectors import (
    Vec,
    add,
    closest_on_triangle,
    corners,
    cross,
    dot,
    length,
    normalised,
    put,
    put_plane,
    row,
    scaled,
    sub,
)
from afb_dag.geometry.spatial.winding import Boundary, winding
from afb_dag.model.arrays import Floats, Ints

MAX_LEVELS = 200
"""Enough cuts to bring a cell down to the precision of its coordinates."""
MAX_FAULTS = 24
"""A proof that has found so many faults stops, since the cell will be cut back anyway."""
RELATIVE_GAP = 0.015
"""An error far beyond the tolerance is found only to within this share of itself."""
WINDING_BAND = 0.01
"""Winding numbers this far above `inside` still count as free, so that every cell is settled one way or the other."""
LARGE_CELL = 3
"""A cell this many times the allowed error is worth a costlier test than halving it."""
SHRINK = 5
"""A cell is shrunk by the allowed error over this, so that faces which only bound it do not count as crossing it."""
THINNEST_SLICE = 50
"""A cut along a triangle leaves at least the allowed error over this on both sides, so that it is made only once."""


class StopRule(NamedTuple):
    """What a branch and bound should settle.

    A cell is dropped once its bound is under `floor`, or within `gap` of the largest error found. A point whose
    error exceeds `fault` is reported instead, and nothing more is sought within `apart` of it.
    """

    floor: float
    gap: float
    fault: float = math.inf
    apart: float = 0.0


class ErrorBound(NamedTuple):
    """The largest error lies between `found`, seen `at` a point, and `bound`, provided that there are no `faults`.

    Otherwise, the bound holds for all that is farther than `doubt` from each of them.
    """

    found: float
    bound: float
    at: Vec
    faults: Floats
    doubt: float


@compiled
def deepest(tree: TriangleTree, boundary: Boundary, planes: Floats, rule: StopRule, inside: float) -> ErrorBound:
    """A point counts as inside where the winding number is proven to exceed `inside`."""
    points, links, count = intersect(planes, 64 * MAX_LEVELS)
    walls, cuts, cells = _start(planes, count)
    found = 0.0
    bound = 0.0
    at = (0.0, 0.0, 0.0)
    faults = np.empty((MAX_FAULTS, 3))
    fault_count = 0
    doubt = 2 * rule.apart
    top = as_int(count > 0)
    while top and fault_count < MAX_FAULTS:
        top -= 1
        first = cells[top, 0]
        count = cells[top, 1]
        level = cells[top, 2]
        if level:
            put_plane(walls, len(planes) + level - 1, row(cuts, top), cuts[top, 3])
        centre, radius = _ball(points, first, count)
        if radius < rule.apart and is_near(faults, fault_count, centre, rule.apart):
            continue
        enough = max(rule.floor, found + max(rule.gap, found * RELATIVE_GAP))
        distance, triangle, _ = nearest(tree, centre, cells[top, 3])
        upper = _farthest_corner(tree.triangles, triangle, points, first, count)
        may_settle = radius - distance <= enough or upper > LARGE_CELL * enough or distance > rule.fault
        if (upper > enough and may_settle) or (distance > found and rule.fault == math.inf):
            number, spread, _ = winding(tree, boundary, centre, radius)
            if number - spread > inside:
                upper = min(upper, max(radius - distance, 0.0))
                if upper > LARGE_CELL * enough and _uncrossed(
                    tree, walls[: len(planes) + level], centre, enough / SHRINK / radius
                ):
                    upper = enough / SHRINK
            elif number < inside + WINDING_BAND and distance > rule.fault:
                put(faults, fault_count, centre)
                fault_count += 1
                doubt = max(doubt, radius)
                continue
            elif number < inside + WINDING_BAND and distance > found and rule.fault == math.inf:
                found = distance
                at = centre
        if upper > enough and level == MAX_LEVELS and rule.fault < math.inf:
            put(faults, fault_count, centre)  # What cannot be proven is a fault.
            fault_count += 1
            doubt = math.inf
        if upper <= enough or level == MAX_LEVELS:
            bound = max(bound, upper)
            continue
        normal, offset = _splitting_plane(tree.triangles, triangle, points, first, count, centre, radius, enough)
        top = _push_halves(points, links, cells, cuts, top, normal, offset, triangle)
    return ErrorBound(found, bound, at, faults[:fault_count], math.inf if top else doubt)


@internal
def _start(planes: Floats, count: int) -> tuple[Floats, Floats, Ints]:
    """The planes with room for more cuts, and the stacks of cuts and of cells, whose one entry is the polytope."""
    walls = np.empty((len(planes) + MAX_LEVELS, 4))
    for index in range(len(planes)):
        put_plane(walls, index, row(planes, index), planes[index, 3])
    cells = np.zeros((MAX_LEVELS + 2, 4), np.int64)  # First corner, corners, cuts so far, and a triangle nearby.
    cells[0, 1] = count
    return walls, np.empty((MAX_LEVELS + 2, 4)), cells


@internal
def _push_halves(
    points: Floats, links: Ints, cells: Ints, cuts: Floats, top: int, normal: Vec, offset: float, triangle: int
) -> int:
    """Replace the cell on top of the stack by its two halves, and return the new top."""
    first = cells[top, 0]
    count = cells[top, 1]
    level = cells[top, 2]
    end = first + count
    near = cut(points, links, first, count, normal, offset, end)
    far = cut(points, links, first, count, scaled(normal, -1.0), -offset, end + near)
    move(points, links, end, near + far, first)
    for size in (near, far):
        if size:
            cells[top, 0] = first
            cells[top, 1] = size
            cells[top, 2] = level + 1
            cells[top, 3] = triangle
            put_plane(cuts, top, normal, offset)
            top += 1
        first = first + size
        normal = scaled(normal, -1.0)
        offset = -offset
    return top


@internal
def is_near(points: Floats, count: int, point: Vec, distance: float) -> bool:
    for index in range(count):  # noqa: SIM110, numba has no generator expressions
        if length(sub(row(points, index), point)) < distance:
            return True
    return False


@internal
def _ball(points: Floats, first: int, count: int) -> tuple[Vec, float]:
    centre = (0.0, 0.0, 0.0)
    squared = 0.0
    for index in range(first, first + count):
        centre = add(centre, row(points, index))
    centre = scaled(centre, 1.0 / count)
    for index in range(first, first + count):
        spoke = sub(row(points, index), centre)
        squared = max(squared, dot(spoke, spoke))
    return centre, math.sqrt(squared)


@internal
def _farthest_corner(triangles: Floats, triangle: int, points: Floats, first: int, count: int) -> float:
    a, b, c = corners(triangles, triangle)
    squared = 0.0
    for index in range(first, first + count):
        gap = sub(row(points, index), closest_on_triangle(row(points, index), a, b, c))
        squared = max(squared, dot(gap, gap))
    return math.sqrt(squared)


@internal
def _uncrossed(tree: TriangleTree, walls: Floats, centre: Vec, shrink: float) -> bool:
    """Whether no triangle meets the cell once it is shrunk about its centre by a share of its size."""
    inner = np.empty((len(walls), 4))
    for index in range(len(walls)):
        normal = row(walls, index)
        put_plane(inner, index, normal, walls[index, 3] * (1 - shrink) + dot(normal, centre) * shrink)
    whole, parts = surface_within(tree, inner, as_int(1))
    return len(whole) + len(parts) == 0


@internal
def _splitting_plane(
    triangles: Floats, triangle: int, points: Floats, first: int, count: int, centre: Vec, radius: float, error: float
) -> tuple[Vec, float]:
    """The plane that splits a cell.

    Cutting along a large triangle and its sides settles flat faces in a few steps, however small the error.
    """
    a, b, c = corners(triangles, triangle)
    area = cross(sub(b, a), sub(c, a))
    longest = max(length(sub(b, a)), length(sub(c, b)), length(sub(a, c)))
    if radius > LARGE_CELL * error and longest > radius / 2 and length(area) > longest * error:
        up = normalised(area)
        sides = cross(up, sub(b, a)), cross(up, sub(c, b)), cross(up, sub(a, c))
        for direction, point in ((up, a), (sides[0], a), (sides[1], b), (sides[2], c)):
            normal = normalised(direction)
            low, high = _span(points, first, count, normal)
            if low + error / THINNEST_SLICE < dot(normal, point) < high - error / THINNEST_SLICE:
                return normal, dot(normal, point)
    best = (1.0, 0.0, 0.0)
    widest = 0.0
    for normal in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        low, high = _span(points, first, count, normal)
        if high - low > widest:
            best = normal
            widest = high - low
            centre = scaled(normal, (low + high) / 2)
    return best, dot(best, centre)


@internal
def _span(points: Floats, first: int, count: int, normal: Vec) -> tuple[float, float]:
    low = math.inf
    high = -math.inf
    for index in range(first, first + count):
        value = dot(normal, row(points, index))
        low = min(low, value)
        high = max(high, value)
    return low, high
