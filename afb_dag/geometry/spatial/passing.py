"""How near triangles come to a surface, sideways, while they rise along Z for ever.

A rising triangle draws level with every point that lies above one of its own. So the gap to another triangle is the
distance in XY from the origin to the upper part of their Minkowski difference, and no pose has to be sampled.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.tree import Box, TriangleTree, node_box, open_node, start_walk, triangle_box
from afb_dag.geometry.spatial.vectors import (
    Triangle,
    Vec,
    add,
    between,
    corners,
    dot,
    normalised,
    put,
    row,
    scaled,
    sub,
)
from afb_dag.model.arrays import Floats

PRECISION = 0.005
"""The least gap is found to within this share of itself, so that an even gap does not make every pair a candidate."""
_MOST_POINTS = 29
"""The nine corners of a difference, and the 20 edges between them that a plane can cross."""
_CONVERGED = 1e-9
Strip = tuple[Vec, float, float]
"""A level normal of a triangle's longest side in plan, and the triangle's least and greatest height along it."""


@compiled
def passing_gaps(rising: Floats, still: TriangleTree, lift: float, limit: float, least: bool) -> tuple[Floats, Floats]:
    """For each of the (n, 3, 3) triangles, from the height `lift` on: a gap under `limit`, and where on it that is.

    The gap is infinite where there is none. It is any such gap, unless the `least` of all triangles is asked for.
    """
    triangles, boxes, links = still
    gaps = np.full(len(rising), np.inf)
    places = np.zeros((len(rising), 3))
    differences = np.empty((_MOST_POINTS + 9, 3))
    origins = np.empty((_MOST_POINTS + 9, 3))
    stack = start_walk()
    for index in range(len(rising)):
        triangle = corners(rising, index)
        box = triangle_box(triangle)
        strip = _strip(triangle)
        stack[0] = 0
        top = 1
        while top and limit > 0 and (least or gaps[index] == np.inf):
            top -= 1
            node = stack[top]
            if _boxes_pass(box, node_box(boxes, node), lift, limit) or _box_off(strip, node_box(boxes, node), limit):
                continue
            top, first, end = open_node(links, node, stack, top)
            for other in range(first, end):
                fixed = corners(triangles, other)
                if _off(strip, fixed, limit) or _boxes_pass(box, triangle_box(fixed), lift, limit):
                    continue
                if _off(_strip(fixed), triangle, limit):
                    continue
                count = _upper_difference(triangle, fixed, lift, differences, origins)
                gap, place = _nearest_in_plan(differences, origins, count, limit)
                if gap < min(limit, gaps[index]):
                    gaps[index] = gap
                    put(places, index, place)
                    limit = gap * (1 - PRECISION) if least else limit
    return gaps, places


@internal
def _boxes_pass(rising: Box, still: Box, lift: float, limit: float) -> bool:
    x = max(still[0][0] - rising[1][0], rising[0][0] - still[1][0], 0.0)
    y = max(still[0][1] - rising[1][1], rising[0][1] - still[1][1], 0.0)
    return still[1][2] - rising[0][2] < lift or x * x + y * y >= limit * limit


@internal
def _strip(triangle: Triangle) -> Strip:
    """A wall is a line in plan, which a box fits badly where it is slanted."""
    a, b, c = triangle
    x = y = 0.0
    for side in (sub(b, a), sub(c, b), sub(a, c)):
        if side[0] ** 2 + side[1] ** 2 > x * x + y * y:
            x, y, _ = side
    normal = normalised((-y, x, 0.0))
    heights = dot(normal, a), dot(normal, b), dot(normal, c)
    return normal, min(heights), max(heights)


@internal
def _off(strip: Strip, triangle: Triangle, limit: float) -> bool:
    normal, low, high = strip
    heights = dot(normal, triangle[0]), dot(normal, triangle[1]), dot(normal, triangle[2])
    return min(heights) - high >= limit or low - max(heights) >= limit


@internal
def _box_off(strip: Strip, box: Box, limit: float) -> bool:
    normal, low, high = strip
    middle = dot(normal, between(box[0], box[1], 0.5))
    reach = dot((abs(normal[0]), abs(normal[1]), 0.0), sub(box[1], box[0])) / 2
    return max(middle - high, low - middle) - reach >= limit


@internal
def _upper_difference(rising: Triangle, still: Triangle, lift: float, differences: Floats, origins: Floats) -> int:
    """Write points whose hull is the difference above `lift`, each with its point of `rising`, and count them."""
    for corner in range(9):
        put(differences, _MOST_POINTS + corner, sub(still[corner % 3], rising[corner // 3]))
        put(origins, _MOST_POINTS + corner, rising[corner // 3])
    count = as_int(0)
    for upper in range(_MOST_POINTS, _MOST_POINTS + 9):
        above = differences[upper, 2] - lift
        if above < 0:
            continue
        for lower in range(_MOST_POINTS, _MOST_POINTS + 9):
            below = lift - differences[lower, 2]
            if below > 0 or lower == upper:
                share = 0.0 if lower == upper else above / (above + below)
                put(differences, count, between(row(differences, upper), row(differences, lower), share))
                put(origins, count, between(row(origins, upper), row(origins, lower), share))
                count += 1
    return count


@internal
def _nearest_in_plan(points: Floats, origins: Floats, count: int, limit: float) -> tuple[float, Vec]:
    """The distance in XY from the origin to the points' hull (Gilbert, Johnson and Keerthi), or else `limit`."""
    first = second = as_int(0)
    share = 0.0
    distance = limit
    for _ in range(count + 1 if count else 0):
        x, y, _ = between(row(points, first), row(points, second), share)
        distance = math.sqrt(x * x + y * y)
        support = as_int(0)
        for index in range(count):
            if points[index, 0] * x + points[index, 1] * y < points[support, 0] * x + points[support, 1] * y:
                support = index
        bound = (points[support, 0] * x + points[support, 1] * y) / (distance + TINY)
        if bound >= limit or distance - bound < _CONVERGED * limit:
            break
        a = _area(points, second, support)
        b = _area(points, support, first)
        c = _area(points, first, second)
        if (min(a, b, c) >= 0 or max(a, b, c) <= 0) and abs(a + b + c) > _CONVERGED * distance**2:
            place = add(
                add(scaled(row(origins, first), a), scaled(row(origins, second), b)), scaled(row(origins, support), c)
            )
            return 0.0, scaled(place, 1 / (a + b + c))
        share, squared = _foot(points, first, support)
        other_share, other_squared = _foot(points, second, support)
        if other_squared < squared:
            first = second
            share = other_share
        second = support
    return distance, between(row(origins, first), row(origins, second), share)


@internal
def _area(points: Floats, first: int, second: int) -> float:
    return float(points[first, 0] * points[second, 1] - points[first, 1] * points[second, 0])


@internal
def _foot(points: Floats, first: int, second: int) -> tuple[float, float]:
    """How far along a segment its point nearest to the origin lies in XY, and the squared distance."""
    x, y, _ = row(points, first)
    along_x, along_y, _ = sub(row(points, second), row(points, first))
    share = min(1.0, max(0.0, -(x * along_x + y * along_y) / (along_x**2 + along_y**2 + TINY)))
    return share, (x + share * along_x) ** 2 + (y + share * along_y) ** 2
