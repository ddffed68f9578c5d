"""The part of a surface that lies inside a set of planes."""

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.tree import LEAF_SIZE, MAX_DEPTH, Tree
from afb_dag.geometry.vectors import along, corners, height, put, put_corners, row, sub
from afb_dag.model.arrays import Floats, Ints


def clip_triangles(triangles: Floats, planes: ArrayLike) -> Floats:
    """What lies strictly inside all planes, as (n, 3, 3). A triangle that only touches the region is left out."""
    inner = np.array(planes, dtype=np.float64)
    inner[:, 3] = np.nextafter(inner[:, 3], -np.inf)
    return _clip_each(np.array(triangles, dtype=np.float64, order="C"), inner)


def clip_to_box(triangles: Floats, low: Floats, high: Floats) -> Floats:
    normals = np.vstack([np.eye(3), -np.eye(3)])
    return clip_triangles(triangles, np.column_stack([normals, np.append(high, -low)]))


@compiled
def _clip_each(triangles: Floats, planes: Floats) -> Floats:
    polygon = np.empty((2 * len(planes) + 8, 3))
    spare = np.empty((2 * len(planes) + 8, 3))
    parts = np.empty((len(polygon) + len(triangles), 3, 3))
    made = 0
    for index in range(len(triangles)):
        for corner, point in enumerate(corners(triangles, index)):
            put(polygon, corner, point)
        sides = _clip_polygon(polygon, as_int(3), planes, len(planes), spare)
        sides = 3 if sides < 0 else sides
        if made + sides > len(parts):
            parts = _doubled(parts)
        for corner in range(2, sides):
            put_corners(parts, made, row(polygon, as_int(0)), row(polygon, corner - 1), row(polygon, corner))
            made += 1
    return parts[:made]


@internal
def _clip_polygon(polygon: Floats, count: int, planes: Floats, active: int, spare: Floats) -> int:
    """Keep the part inside the first planes, in place, and return its number of corners; -1 where nothing was cut."""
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
                put(spare, kept, along(last, sub(point, last), before / (before - now)))
                kept = kept + 1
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
    return -1 if whole else count


@compiled
def surface_within(tree: Tree, planes: Floats, enough: int) -> tuple[Ints, Floats]:
    """The triangles wholly inside the planes, and the inner parts of the others as (n, 3, 3).

    It stops early once it has found `enough` of both together.
    """
    triangles, boxes, links = tree
    polygon = np.empty((2 * len(planes) + 8, 3))
    spare = np.empty((2 * len(planes) + 8, 3))
    whole = np.empty(min(enough + LEAF_SIZE, len(triangles)), np.int64)
    wholes = 0
    parts = np.empty((len(polygon) + min(enough, 1024), 3, 3))
    made = 0
    planes = planes.copy()
    stack = np.empty((MAX_DEPTH + 2, 2), np.int64)
    top = 1
    stack[0, 0] = 0
    stack[0, 1] = len(planes)
    while top and wholes + made < enough:
        top -= 1
        node = stack[top, 0]
        active = _crossing_planes(boxes, node, planes, stack[top, 1])
        if active < 0:
            continue
        first = links[node, 0]
        count = links[node, 1]
        if count == 0:
            stack[top, 0] = first + 1
            stack[top + 1, 0] = first
            stack[top, 1] = active
            stack[top + 1, 1] = active
            top += 2
        for index in range(first, first + count):
            for corner, point in enumerate(corners(triangles, index)):
                put(polygon, corner, point)
            sides = _clip_polygon(polygon, as_int(3), planes, active, spare)
            if sides < 0:
                whole[wholes] = index
                wholes += 1
            if made + sides > len(parts):
                parts = _doubled(parts)
            for corner in range(2, sides):
                put_corners(parts, made, row(polygon, as_int(0)), row(polygon, corner - 1), row(polygon, corner))
                made += 1
    return whole[:wholes], parts[:made]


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


@internal
def _doubled(triangles: Floats) -> Floats:
    larger = np.empty((2 * len(triangles), 3, 3))
    for index in range(len(triangles)):
        a, b, c = corners(triangles, index)
        put_corners(larger, index, a, b, c)
    return larger
