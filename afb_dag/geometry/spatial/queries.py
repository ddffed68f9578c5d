"""Nearest points and rays against a triangle tree."""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.tree import Box, TriangleTree, node_box, open_node, start_walk, triangle_box
from afb_dag.geometry.spatial.vectors import Triangle, Vec, closest_on_triangle, corners, cross, dot, row, sub
from afb_dag.model.arrays import Floats, Ints

OWN_SURFACE = 1e-7
"""A ray ignores what it meets this near to its start, which is the triangle that it starts on."""
EDGE_ON = 1e-15
"""A triangle that shows a ray less area than this lies along it, and where they meet is only rounding."""


@internal
def box_gap(box: Box, point: Vec) -> float:
    """The squared distance to a box."""
    low, high = box
    x = max(low[0] - point[0], point[0] - high[0], 0.0)
    y = max(low[1] - point[1], point[1] - high[1], 0.0)
    z = max(low[2] - point[2], point[2] - high[2], 0.0)
    return x * x + y * y + z * z


@internal
def nearest(tree: TriangleTree, point: Vec, hint: int) -> tuple[float, int, Vec]:
    """The distance to the surface, the nearest triangle and the point on it. A nearby `hint` makes it quicker.

    The tree must not be empty.
    """
    return nearest_within(tree, point, hint, math.inf)


@internal
def nearest_within(tree: TriangleTree, point: Vec, hint: int, limit: float) -> tuple[float, int, Vec]:
    triangles, boxes, links = tree
    a, b, c = corners(triangles, hint)
    foot = closest_on_triangle(point, a, b, c)
    found = hint
    least = min(dot(sub(point, foot), sub(point, foot)), limit * limit)
    stack = start_walk()
    top = 1
    while top:
        top -= 1
        node = stack[top]
        gap = box_gap(node_box(boxes, node), point)
        # The nearer child is entered at once, so that the farther one is tested against a smaller distance.
        while gap < least and links[node, 1] == 0:
            child = links[node, 0]
            left = box_gap(node_box(boxes, child), point)
            right = box_gap(node_box(boxes, child + 1), point)
            node = child + (right < left)
            stack[top] = child + (right >= left)
            gap = min(left, right)
            top += max(left, right) < least
        if gap < least:
            for index in range(links[node, 0], links[node, 0] + links[node, 1]):
                a, b, c = corners(triangles, index)
                if index == hint or box_gap(triangle_box((a, b, c)), point) > least:
                    continue
                other = closest_on_triangle(point, a, b, c)
                squared = dot(sub(point, other), sub(point, other))
                if squared < least:
                    least = squared
                    found = index
                    foot = other
    return math.sqrt(least), found, foot


@compiled
def nearest_to_each(tree: TriangleTree, points: Floats) -> tuple[Floats, Ints]:
    """Each point's distance to the surface, and its nearest triangle."""
    distances = np.empty(len(points))
    found = np.empty(len(points), np.int64)
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint, _ = nearest(tree, row(points, index), hint)
        found[index] = hint
    return distances, found


@compiled
def clearances(tree: TriangleTree, points: Floats, limits: Floats) -> Floats:
    """Each point's distance to the surface, or its limit where that is less. Deep in a cavity, a limit saves most."""
    distances = np.empty(len(points))
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint, _ = nearest_within(tree, row(points, index), hint, limits[index])
    return distances


@internal
def crossings_above(tree: TriangleTree, point: Vec) -> int:
    """The triangles straight above the point that face up, less those that face down."""
    triangles, boxes, links = tree
    x, y, z = point
    total = 0
    stack = start_walk()
    top = 1
    while top:
        top -= 1
        node = stack[top]
        if not (boxes[node, 0] <= x <= boxes[node, 3] and boxes[node, 1] <= y <= boxes[node, 4] and z < boxes[node, 5]):
            continue
        top, first, end = open_node(links, node, stack, top)
        for index in range(first, end):
            a, b, c = _seen_from(point, corners(triangles, index))
            # Two triangles get exactly opposite values for the edge that they share, so no ray slips between them.
            of_a = cross(b, c)[2]
            of_b = cross(c, a)[2]
            of_c = cross(a, b)[2]
            rise = of_a * a[2] + of_b * b[2] + of_c * c[2]
            total += int(min(of_a, of_b, of_c, rise) > 0) - int(max(of_a, of_b, of_c, rise) < 0)
    return total


@internal
def first_hit(tree: TriangleTree, start: Vec, direction: Vec, limit: float) -> tuple[float, int]:
    """How far a ray goes before it meets a triangle, and which that is. It is the limit and -1 where it meets none."""
    triangles, boxes, links = tree
    inverse = 1 / (direction[0] + TINY), 1 / (direction[1] + TINY), 1 / (direction[2] + TINY)
    found = as_int(-1)
    stack = start_walk()
    top = 1
    while top:
        top -= 1
        node = stack[top]
        enter = 0.0
        leave = limit
        for axis in range(3):
            low = (boxes[node, axis] - OWN_SURFACE - start[axis]) * inverse[axis]
            high = (boxes[node, axis + 3] + OWN_SURFACE - start[axis]) * inverse[axis]
            enter = max(enter, min(low, high))
            leave = min(leave, max(low, high))
        if enter > leave:
            continue
        top, first, end = open_node(links, node, stack, top)
        for index in range(first, end):
            a, b, c = _seen_from(start, corners(triangles, index))
            of_a = dot(cross(b, c), direction)
            of_b = dot(cross(c, a), direction)
            of_c = dot(cross(a, b), direction)
            if min(of_a, of_b, of_c) >= 0 or max(of_a, of_b, of_c) <= 0:
                distance = dot(cross(a, b), c) / (of_a + of_b + of_c)
                if OWN_SURFACE < distance < limit and abs(of_a + of_b + of_c) > EDGE_ON:
                    limit = distance
                    found = index
    return limit, found


@compiled
def first_hits(tree: TriangleTree, starts: Floats, directions: Floats, limit: float) -> tuple[Floats, Ints]:
    """The same for each of many rays."""
    distances = np.empty(len(starts))
    found = np.empty(len(starts), np.int64)
    for index in range(len(starts)):
        distances[index], found[index] = first_hit(tree, row(starts, index), row(directions, index), limit)
    return distances, found


@internal
def _seen_from(point: Vec, triangle: Triangle) -> Triangle:
    return sub(triangle[0], point), sub(triangle[1], point), sub(triangle[2], point)
