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
MAX_FAULTS = 24
RELATIVE_GAP = 0.015
"""An error far beyond the tolerance is found only to within this share of itself."""


class Goal(NamedTuple):
    """What a branch and bound should settle.

    A cell is dropped once its bound is under `floor`, or within `gap` of the largest error found. A point whose
    error exceeds `fault` is reported instead, and nothing more is sought within `apart` of it.
    """

    floor: float
    gap: float
    fault: float = math.inf
    apart: float = 0.0


class Outcome(NamedTuple):
    """The largest error lies between `found`, seen `at` a point, and `bound`, provided that there are no `faults`."""

    found: float
    bound: float
    at: Vec
    faults: Floats


@compiled
def deepest(tree: TriangleTree, boundary: Boundary, planes: Floats, goal: Goal, inside: float) -> Outcome:
    """A point counts as inside where the winding number is proven to exceed `inside`, and as free below 0.01 more."""
    points, links, count = intersect(planes, 64 * MAX_LEVELS)
    walls = np.empty((len(planes) + MAX_LEVELS, 4))
    cuts = np.empty((MAX_LEVELS + 2, 4))
    for index in range(len(planes)):
        put_plane(walls, index, row(planes, index), planes[index, 3])
    cells = np.empty((MAX_LEVELS + 2, 4), np.int64)  # First corner, corners, cuts so far, and a triangle nearby.
    cells[0, 0] = 0
    cells[0, 1] = count
    cells[0, 2] = 0
    cells[0, 3] = 0
    found = 0.0
    bound = 0.0
    at = (0.0, 0.0, 0.0)
    faults = np.empty((MAX_FAULTS, 3))
    faulty = 0
    top = as_int(count > 0)
    while top and faulty < MAX_FAULTS:
        top -= 1
        first = cells[top, 0]
        count = cells[top, 1]
        level = cells[top, 2]
        if level:
            put_plane(walls, len(planes) + level - 1, row(cuts, top), cuts[top, 3])
        centre, radius = _ball(points, first, count)
        if radius < goal.apart and is_near(faults, faulty, centre, goal.apart):
            continue
        enough = max(goal.floor, found + max(goal.gap, found * RELATIVE_GAP))
        distance, triangle, _ = nearest(tree, centre, cells[top, 3])
        upper = _farthest_corner(tree.triangles, triangle, points, first, count)
        may_settle = upper > enough and (radius - distance <= enough or upper > 3 * enough or distance > goal.fault)
        if may_settle or (distance > found and goal.fault == math.inf):
            number, spread, _ = winding(tree, boundary, centre, radius)
            if number - spread > inside:
                upper = min(upper, max(radius - distance, 0.0))
                if upper > 3 * enough and _uncrossed(tree, walls[: len(planes) + level], centre, enough / 5 / radius):
                    upper = enough / 5
            elif number < inside + 0.01 and distance > goal.fault:
                put(faults, faulty, centre)
                faulty += 1
                continue
            elif number < inside + 0.01 and distance > found and goal.fault == math.inf:
                found = distance
                at = centre
        if upper > enough and level == MAX_LEVELS and goal.fault < math.inf:
            put(faults, faulty, centre)  # What cannot be proven is a fault.
            faulty += 1
        if upper <= enough or level == MAX_LEVELS:
            bound = max(bound, upper)
            continue
        normal, offset = _knife(tree.triangles, triangle, points, first, count, centre, radius, enough)
        top = _push_halves(points, links, cells, cuts, top, normal, offset, triangle)
    return Outcome(found, bound, at, faults[:faulty])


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
def _knife(
    triangles: Floats, triangle: int, points: Floats, first: int, count: int, centre: Vec, radius: float, error: float
) -> tuple[Vec, float]:
    """The plane that splits a cell.

    Cutting along a large triangle and its sides settles flat faces in a few steps, however small the error.
    """
    a, b, c = corners(triangles, triangle)
    area = cross(sub(b, a), sub(c, a))
    longest = max(length(sub(b, a)), length(sub(c, b)), length(sub(a, c)))
    if radius > 3 * error and longest > radius / 2 and length(area) > longest * error:
        up = normalised(area)
        sides = cross(up, sub(b, a)), cross(up, sub(c, b)), cross(up, sub(a, c))
        for direction, point in ((up, a), (sides[0], a), (sides[1], b), (sides[2], c)):
            normal = normalised(direction)
            low, high = _span(points, first, count, normal)
            if low + error / 50 < dot(normal, point) < high - error / 50:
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
