"""The part of a surface that lies inside a set of planes."""

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.spatial.tree import LEAF_SIZE, TriangleTree, start_walk
from afb_dag.geometry.spatial.vectors import Triangle, between, corners, height, put, put_corners, row
from afb_dag.model.arrays import Floats, Ints

ALL = 1 << 40
"""More triangles than any query finds."""
_UNCUT = -1
"""In place of a number of corners: the triangle lies wholly inside."""
_FIRST_PARTS = 1024
"""The room for cut triangles that a query starts with."""


def clip_triangles(triangles: Floats, planes: ArrayLike) -> Floats:
    """What lies strictly inside all planes, as (n, 3, 3). A triangle that only touches the region is left out."""
    inner = np.array(planes, dtype=np.float64)
    inner[:, 3] = np.nextafter(inner[:, 3], -np.inf)
    return _clip_each(np.array(triangles, dtype=np.float64, order="C"), inner)


def clip_to_box(triangles: Floats, low: Floats, high: Floats) -> Floats:
    return clip_triangles(triangles, np.column_stack([BOX_NORMALS, np.append(high, -low)]))


def triangles_within(tree: TriangleTree, planes: Floats) -> Floats:
    """The part of a tree's surface inside the planes, as (n, 3, 3)."""
    whole, parts = surface_within(tree, planes, ALL)
    return np.concatenate([tree.triangles[whole], parts])


@compiled
def surface_within(tree: TriangleTree, planes: Floats, enough: int) -> tuple[Ints, Floats]:
    """The triangles wholly inside the planes, and the inner parts of the others as (n, 3, 3).

    It stops early once it has found `enough` of both together.
    """
    triangles, boxes, links = tree
    polygon, spare = _polygon_buffers(planes)
    whole = np.empty(min(enough + LEAF_SIZE, len(triangles)), np.int64)
    wholes = 0
    parts = np.empty((len(polygon) + min(enough, _FIRST_PARTS), 3, 3))
    made = as_int(0)
    planes = planes.copy()
    stack = start_walk()
    crossing = start_walk()  # Beside each node, how many of the first planes cross its parent's box.
    crossing[0] = len(planes)
    top = int(len(triangles) > 0)
    while top and wholes + made < enough:
        top -= 1
        node = stack[top]
        active = _crossing_planes(boxes, node, planes, crossing[top])
        if active < 0:
            continue
        first = links[node, 0]
        count = links[node, 1]
        if count == 0:
            # The first child goes on top, so that triangles come out in the tree's order, as neighbours.
            stack[top] = first + 1
            stack[top + 1] = first
            crossing[top] = active
            crossing[top + 1] = active
            top += 2
        for index in range(first, first + count):
            sides = _clip_triangle(corners(triangles, index), planes, active, polygon, spare)
            if sides == _UNCUT:
                whole[wholes] = index
                wholes += 1
            elif sides:
                parts, made = _append_fan(parts, made, polygon, sides)
    return whole[:wholes], parts[:made]


@compiled
def _clip_each(triangles: Floats, planes: Floats) -> Floats:
    polygon, spare = _polygon_buffers(planes)
    parts = np.empty((len(polygon) + len(triangles), 3, 3))
    made = as_int(0)
    for index in range(len(triangles)):
        sides = _clip_triangle(corners(triangles, index), planes, len(planes), polygon, spare)
        parts, made = _append_fan(parts, made, polygon, 3 if sides == _UNCUT else sides)
    return parts[:made]


@internal
def _polygon_buffers(planes: Floats) -> tuple[Floats, Floats]:
    """Each plane adds a corner at most. The rows are doubled for a polygon that rounding has made concave."""
    rows = 2 * (len(planes) + 4)
    return np.empty((rows, 3)), np.empty((rows, 3))


@internal
def _clip_triangle(triangle: Triangle, planes: Floats, active: int, polygon: Floats, spare: Floats) -> int:
    """Put the part inside the first planes into `polygon`, and count its corners (Sutherland and Hodgman)."""
    for corner, point in enumerate(triangle):
        put(polygon, corner, point)
    count = 3
    whole = True
    for plane in range(active):
        kept = 0
        cut = False
        last = row(polygon, count - 1)
        before = height(planes, plane, last)
        for index in range(count):
            point = row(polygon, index)
            now = height(planes, plane, point)
            if (before > 0) != (now > 0):
                put(spare, kept, between(last, point, before / (before - now)))
                kept += 1
                cut = True
            if now <= 0:
                put(spare, kept, point)
                kept += 1
            last = point
            before = now
        if kept == 0:
            return 0
        if cut:
            count = min(kept, len(polygon) // 2)
            whole = False
            for index in range(count):
                put(polygon, index, row(spare, index))
    return _UNCUT if whole else count


@internal
def _append_fan(triangles: Floats, count: int, polygon: Floats, sides: int) -> tuple[Floats, int]:
    """Add a polygon's triangles after the first `count`. Returns the array, a larger one if need be, and its count."""
    if count + sides > len(triangles):
        larger = np.empty((2 * len(triangles), 3, 3))
        for index in range(count):
            a, b, c = corners(triangles, index)
            put_corners(larger, index, a, b, c)
        triangles = larger
    for corner in range(2, sides):
        put_corners(triangles, count, row(polygon, as_int(0)), row(polygon, corner - 1), row(polygon, corner))
        count += 1
    return triangles, count


@internal
def _crossing_planes(boxes: Floats, node: int, planes: Floats, count: int) -> int:
    """Of the first planes, move those that cross a node's box to the front and count them; -1 if it is outside one."""
    active = 0
    for plane in range(count):
        least = most = 0.0
        for axis in range(3):
            low = planes[plane, axis] * boxes[node, axis]
            high = planes[plane, axis] * boxes[node, axis + 3]
            least = least + min(low, high)
            most = most + max(low, high)
        if least > planes[plane, 3]:
            return -1
        if most > planes[plane, 3]:
            for entry in range(4):
                planes[plane, entry], planes[active, entry] = planes[active, entry], planes[plane, entry]
            active += 1
    return active
