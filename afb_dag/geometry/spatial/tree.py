"""A bounding-box tree over triangles, for compiled code, which cannot call libigl."""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.vectors import Vec, add, along, closest_on_triangle, corners, cross, dot, put, row, sub
from afb_dag.model.arrays import Floats, Ints

LEAF_SIZE = 4
MAX_DEPTH = 60


class Tree(NamedTuple):
    """`triangles` is (n, 3, 3) in leaf order. `boxes` holds each node's low and high corner.

    A node's `links` are its first triangle and their count, or its first child and zero. Children are adjacent.
    """

    triangles: Floats
    boxes: Floats
    links: Ints


def build_tree(vertices: Floats, faces: Ints, places: Floats | None = None) -> tuple[Tree, Ints]:
    """The tree, and the faces in its order. They are grouped by their `places`, which are their centres by default."""
    order, links = _split(_corner_sums(vertices, faces) if places is None else places)
    faces = np.take(faces, order, axis=0)
    triangles = np.take(vertices, faces, axis=0)
    return Tree(triangles, _bound(triangles, links), links), faces


@compiled
def _corner_sums(vertices: Floats, faces: Ints) -> Floats:
    sums = np.empty((len(faces), 3))
    for face in range(len(faces)):
        a = row(vertices, faces[face, 0])
        b = row(vertices, faces[face, 1])
        c = row(vertices, faces[face, 2])
        put(sums, face, add(add(a, b), c))
    return sums


@compiled
def _split(centres: Floats) -> tuple[Ints, Ints]:
    """Halve each node's longest side. It reorders `centres`."""
    order = np.arange(len(centres))
    links = np.empty((2 * len(centres), 2), np.int64)
    stack = np.empty(MAX_DEPTH + 2, np.int64)
    links[0, 0] = 0
    links[0, 1] = len(centres)
    stack[0] = 0
    top = 1
    nodes = 1
    while top:
        top -= 1
        node = stack[top]
        first = links[node, 0]
        end = links[node, 0] + links[node, 1]
        if end - first <= LEAF_SIZE:
            continue
        low = high = row(centres, first)
        for index in range(first, end, 1 + (end - first) // 32):
            low, high = _widened(low, high, row(centres, index))
        sides = sub(high, low)
        axis = 0 if sides[0] >= max(sides[1], sides[2]) else 1 if sides[1] >= sides[2] else 2
        middle = (low[axis] + high[axis]) / 2
        cut = first
        for index in range(first, end):
            centre = row(centres, index)
            put(centres, index, row(centres, cut))
            put(centres, cut, centre)
            order[index], order[cut] = order[cut], order[index]
            cut += centre[axis] < middle
        # A lopsided cut is evened out, which bounds the depth.
        cut = min(max(cut, first + 1 + (end - first) // 4), end - 1 - (end - first) // 4)
        links[nodes, 0] = first
        links[nodes, 1] = cut - first
        links[nodes + 1, 0] = cut
        links[nodes + 1, 1] = end - cut
        links[node, 0] = nodes
        links[node, 1] = 0
        stack[top] = nodes + 1
        stack[top + 1] = nodes
        top = top + 2
        nodes = nodes + 2
    return order, links[:nodes]


@internal
def _widened(low: Vec, high: Vec, p: Vec) -> tuple[Vec, Vec]:
    return (
        (min(low[0], p[0]), min(low[1], p[1]), min(low[2], p[2])),
        (max(high[0], p[0]), max(high[1], p[1]), max(high[2], p[2])),
    )


@internal
def _box(boxes: Floats, node: int) -> tuple[Vec, Vec]:
    return row(boxes, node), (boxes[node, 3], boxes[node, 4], boxes[node, 5])


@compiled
def _bound(triangles: Floats, links: Ints) -> Floats:
    boxes = np.empty((len(links), 6))
    for node in range(len(links) - 1, -1, -1):
        first = links[node, 0]
        count = links[node, 1]
        low = (math.inf, math.inf, math.inf)
        high = (-math.inf, -math.inf, -math.inf)
        for index in range(first, first + count):
            for corner in corners(triangles, index):
                low, high = _widened(low, high, corner)
        if count == 0:
            low, high = _box(boxes, first)
            for corner in _box(boxes, first + 1):
                low, high = _widened(low, high, corner)
        put(boxes, node, low)
        boxes[node, 3], boxes[node, 4], boxes[node, 5] = high
    return boxes


@internal
def _box_gap(boxes: Floats, node: int, p: Vec) -> float:
    """The squared distance to a node's box."""
    x = max(boxes[node, 0] - p[0], p[0] - boxes[node, 3], 0.0)
    y = max(boxes[node, 1] - p[1], p[1] - boxes[node, 4], 0.0)
    z = max(boxes[node, 2] - p[2], p[2] - boxes[node, 5], 0.0)
    return x * x + y * y + z * z


@internal
def nearest(tree: Tree, point: Vec, hint: int) -> tuple[float, int, Vec]:
    """The distance to the surface, the nearest triangle and the point on it. A nearby `hint` makes it quicker."""
    triangles, boxes, links = tree
    a, b, c = corners(triangles, hint)
    foot = closest_on_triangle(point, a, b, c)
    found = hint
    least = dot(sub(point, foot), sub(point, foot))
    stack = np.empty(MAX_DEPTH + 2, np.int64)
    top = 1
    stack[0] = 0
    while top:
        top -= 1
        node = stack[top]
        gap = _box_gap(boxes, node, point)
        while gap < least and links[node, 1] == 0:
            child = links[node, 0]
            left = _box_gap(boxes, child, point)
            right = _box_gap(boxes, child + 1, point)
            node = child + (right < left)
            stack[top] = child + (right >= left)
            gap = min(left, right)
            top += max(left, right) < least
        if gap < least:
            for index in range(links[node, 0], links[node, 0] + links[node, 1]):
                a, b, c = corners(triangles, index)
                other = closest_on_triangle(point, a, b, c)
                squared = dot(sub(point, other), sub(point, other))
                if squared < least:
                    least = squared
                    found = index
                    foot = other
    return math.sqrt(least), found, foot


@compiled
def nearest_to_each(tree: Tree, points: Floats) -> tuple[Floats, Ints]:
    """Each point's distance to the surface, and its nearest triangle."""
    distances = np.empty(len(points))
    found = np.empty(len(points), np.int64)
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint, _ = nearest(tree, row(points, index), hint)
        found[index] = hint
    return distances, found


@internal
def crossings_above(tree: Tree, point: Vec) -> int:
    """The triangles straight above the point that face up, less those that face down."""
    triangles, boxes, links = tree
    x, y, z = point
    stack = np.empty(MAX_DEPTH + 2, np.int64)
    top = 1
    total = 0
    stack[0] = 0
    while top:
        top -= 1
        node = stack[top]
        if not (boxes[node, 0] <= x <= boxes[node, 3] and boxes[node, 1] <= y <= boxes[node, 4] and z < boxes[node, 5]):
            continue
        first = links[node, 0]
        count = links[node, 1]
        if count == 0:
            stack[top] = first
            stack[top + 1] = first + 1
            top += 2
        for index in range(first, first + count):
            a, b, c = corners(triangles, index)
            a = sub(a, point)
            b = sub(b, point)
            c = sub(c, point)
            # Two triangles get exactly opposite values for the edge that they share, so no ray slips between them.
            of_a = cross(b, c)[2]
            of_b = cross(c, a)[2]
            of_c = cross(a, b)[2]
            rise = of_a * a[2] + of_b * b[2] + of_c * c[2]
            total += int(min(of_a, of_b, of_c, rise) > 0) - int(max(of_a, of_b, of_c, rise) < 0)
    return total


@internal
def free_run(tree: Tree, start: Vec, direction: Vec, limit: float) -> float:
    """How far a short ray goes before it meets a triangle, up to the limit."""
    triangles, boxes, links = tree
    middle = along(start, direction, limit / 2)
    reach = limit * limit / 4
    stack = np.empty(MAX_DEPTH + 2, np.int64)
    top = 1
    stack[0] = 0
    while top:
        top -= 1
        node = stack[top]
        if _box_gap(boxes, node, middle) > reach:
            continue
        first = links[node, 0]
        count = links[node, 1]
        if count == 0:
            stack[top] = first
            stack[top + 1] = first + 1
            top += 2
        for index in range(first, first + count):
            a, b, c = corners(triangles, index)
            a = sub(a, start)
            b = sub(b, start)
            c = sub(c, start)
            of_a = dot(cross(b, c), direction)
            of_b = dot(cross(c, a), direction)
            of_c = dot(cross(a, b), direction)
            if min(of_a, of_b, of_c) >= 0 or max(of_a, of_b, of_c) <= 0:
                run = dot(cross(a, b), c) / (of_a + of_b + of_c)
                if 1e-7 < run < limit:
                    limit = run
    return limit
