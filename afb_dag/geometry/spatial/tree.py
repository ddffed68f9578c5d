"""A bounding-box tree over triangles, and the steps from which every walk of it is made.

A walk keeps a stack of nodes. It pops one, tests its box, and calls `open_node`, or `open_pair` for two trees.
"""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import compiled, inlined, internal
from afb_dag.geometry.spatial.vectors import (
    Triangle,
    Vec,
    add,
    corners,
    put,
    row,
    sub,
)
from afb_dag.model.arrays import Floats, Ints

Box = tuple[Vec, Vec]
"""The low and the high corner."""
LEAF_SIZE = 4
STACK_SIZE = 80
"""No child holds over three quarters of its parent, so this serves a billion triangles.

Every query allocates a stack, and the allocator's quick path ends at a kilobyte.
"""
_SPLIT_SAMPLES = 32
"""A node's longest side is estimated from about this many of its triangles."""


class TriangleTree(NamedTuple):
    """`triangles` is (n, 3, 3) in leaf order. `boxes` holds each node's low and high corner.

    A node's `links` are its first triangle and their count, or its first child and zero. Children are adjacent.
    """

    triangles: Floats
    boxes: Floats
    links: Ints


def build_tree(vertices: Floats, faces: Ints, places: Floats | None = None) -> tuple[TriangleTree, Ints]:
    """The tree, and the face of each of its triangles. Faces are grouped by `places`, by default their centres."""
    if not len(faces):
        nowhere = np.array([[np.inf] * 3 + [-np.inf] * 3])
        return TriangleTree(np.empty((0, 3, 3)), nowhere, np.zeros((1, 2), np.int64)), np.empty(0, np.int64)
    order, links = _split(_corner_sums(vertices, faces) if places is None else places)
    triangles = np.take(vertices, np.take(faces, order, axis=0), axis=0)
    return TriangleTree(triangles, _bound(triangles, links), links), order


def triangle_tree(triangles: Floats) -> TriangleTree:
    """The tree of loose triangles, given as (n, 3, 3)."""
    vertices = np.array(triangles, dtype=np.float64).reshape(-1, 3)
    return build_tree(vertices, np.arange(len(vertices)).reshape(-1, 3))[0]


@internal
def start_walk() -> Ints:
    """A stack whose one entry is the root."""
    stack = np.empty(STACK_SIZE, np.int64)
    stack[0] = 0
    return stack


@internal
def start_pair_walk() -> tuple[Ints, Ints]:
    """A stack for each of two trees, whose one entry is the pair of roots. Such a walk goes twice as deep."""
    return np.zeros(2 * STACK_SIZE, np.int64), np.zeros(2 * STACK_SIZE, np.int64)


@inlined
def open_node(links: Ints, node: int, stack: Ints, top: int) -> tuple[int, int, int]:
    """Push an inner node's children. Returns the new top, and the range of triangles, which only a leaf has."""
    first = links[node, 0]
    count = links[node, 1]
    if count == 0:
        stack[top] = first
        stack[top + 1] = first + 1
    return top + 2 * (count == 0), first, first + count


@inlined
def open_pair(links: Ints, node: int, stack: Ints, partner: int, partner_stack: Ints, top: int) -> int:
    """In a walk of two trees, push an inner node's children, each paired with `partner`. Returns the new top."""
    partner_stack[top] = partner
    partner_stack[top + 1] = partner
    return open_node(links, node, stack, top)[0]


@internal
def node_box(boxes: Floats, node: int) -> Box:
    return row(boxes, node), (boxes[node, 3], boxes[node, 4], boxes[node, 5])


@internal
def triangle_box(triangle: Triangle) -> Box:
    low, high = _widened(triangle[0], triangle[0], triangle[1])
    return _widened(low, high, triangle[2])


@internal
def girth(box: Box) -> float:
    """The sum of a box's sides. Of two nodes, a walk opens the one with more."""
    sides = sub(box[1], box[0])
    return sides[0] + sides[1] + sides[2]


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
    stack = np.empty(STACK_SIZE, np.int64)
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
        for index in range(first, end, 1 + (end - first) // _SPLIT_SAMPLES):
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
def _widened(low: Vec, high: Vec, p: Vec) -> Box:
    return (
        (min(low[0], p[0]), min(low[1], p[1]), min(low[2], p[2])),
        (max(high[0], p[0]), max(high[1], p[1]), max(high[2], p[2])),
    )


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
            low, high = node_box(boxes, first)
            for corner in node_box(boxes, first + 1):
                low, high = _widened(low, high, corner)
        put(boxes, node, low)
        boxes[node, 3], boxes[node, 4], boxes[node, 5] = high
    return boxes
