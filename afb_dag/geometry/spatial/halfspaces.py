"""The corners of an intersection of half-spaces, kept in a form that one more plane can cut.

Every corner has three neighbours in a fixed turning order. A cut then needs only the side of each corner, so
rounding can bend the polytope by a rounding error but never break it. A corner where more faces meet is repeated.
"""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.vectors import Vec, between, dot, put, row
from afb_dag.model.arrays import Floats, Ints

CUBE_CORNERS = (
    np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) * 4.0 - 2
)
"""Meshes are scaled to a longest side of one and centred, so this holds all that is near one."""
CUBE_LINKS = np.array([[1, 4, 3], [2, 5, 0], [3, 6, 1], [0, 7, 2], [7, 0, 5], [4, 1, 6], [5, 2, 7], [6, 3, 4]])


@internal
def cut(points: Floats, links: Ints, first: int, count: int, normal: Vec, offset: float, to: int) -> int:
    """Write the part of a polytope inside a plane from row `to` on, and return its number of corners.

    `links` count from a polytope's first row. Their fourth column is scratch space.
    """
    kept = 0
    for index in range(first, first + count):
        inside = dot(normal, row(points, index)) <= offset
        links[index, 3] = kept if inside else -1
        kept += inside
    total = kept
    for index in range(first, first + count):
        place = links[index, 3]
        if place < 0:
            continue
        point = row(points, index)
        put(points, to + place, point)
        for side in range(3):
            other = first + links[index, side]
            links[to + place, side] = links[other, 3]
            if links[other, 3] < 0:
                below = offset - dot(normal, point)
                above = dot(normal, row(points, other)) - offset
                put(points, to + total, between(point, row(points, other), below / (below + above)))
                links[to + place, side] = total
                links[to + total, 0] = place
                total += 1
    for start in range(kept, total):
        last = start
        now = links[to + start, 0]
        while now < kept:
            side = 1 if links[to + now, 0] == last else 2 if links[to + now, 1] == last else 0
            last = now
            now = links[to + now, side]
        links[to + start, 2] = now
        links[to + now, 1] = start
    return total


@internal
def move(points: Floats, links: Ints, first: int, count: int, to: int) -> None:
    for index in range(count):
        put(points, to + index, row(points, first + index))
        for side in range(3):
            links[to + index, side] = links[first + index, side]


@compiled
def intersect(planes: Floats, spare: int) -> tuple[Floats, Ints, int]:
    """The polytope inside all planes, in arrays with at least `spare` more rows, and its number of corners."""
    rows = spare + 16 * len(planes) + 64  # A plane adds two corners on average, and a cut needs room for a copy.
    points = np.empty((rows, 3))
    links = np.empty((rows, 4), np.int64)
    count = len(CUBE_CORNERS)
    for index in range(count):
        for axis in range(3):
            points[index, axis] = CUBE_CORNERS[index, axis]
            links[index, axis] = CUBE_LINKS[index, axis]
    for plane in range(len(planes)):
        left = cut(points, links, as_int(0), count, row(planes, plane), planes[plane, 3], count)
        move(points, links, count, left, as_int(0))
        count = left
    return points, links, count


def polytope_corners(planes: Floats) -> Floats:
    points, _, count = intersect(planes, 0)
    return np.asarray(points[:count])
