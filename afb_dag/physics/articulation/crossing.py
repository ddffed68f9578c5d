"""How deeply two sets of triangles cross while one of them moves, found continuously in time.

The depth of two triangles is the shortest shift that parts them: their least overlap along the eleven separating
axes. Faces that touch or slide on each other have none, and a sheet of no thickness that is pierced has a large one.
Within a step every vertex moves on a straight line, so the overlap along a fixed axis is largest at one of the step's
two ends. That bounds the depth over the whole step, and the step is halved until the bound is met.
"""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.compiling import compiled, inlined
from afb_dag.geometry.vectors import Vec, cross, dot, sub
from afb_dag.model.arrays import Floats

Triangle = tuple[Vec, Vec, Vec]


@dataclass(frozen=True, eq=False)
class TriangleTree:
    """Boxes as (centre, half sides). Node k has the children 2k and 2k + 1, and the last half are the leaves."""

    triangles: Floats
    boxes: Floats


def triangle_tree(triangles: Floats) -> TriangleTree:
    """Split at the median of the longest side. Leaves beyond the last triangle get boxes that overlap nothing."""
    count = len(triangles)
    leaves = 1 << max(count - 1, 1).bit_length()
    order = np.arange(leaves)
    centres = np.full((3, leaves), np.nan)
    centres[:, :count] = triangles.mean(axis=1).T
    for size in leaves >> np.arange(leaves.bit_length() - 2):
        rows = centres[:, order].reshape(3, -1, size)
        longest = np.argmax(np.fmax.reduce(rows, axis=2) - np.fmin.reduce(rows, axis=2), axis=0)
        ranks = np.argsort(rows[longest, np.arange(len(longest))], axis=1, kind="stable")
        order = np.take_along_axis(order.reshape(-1, size), ranks, axis=1).ravel()
    ordered = np.ascontiguousarray(triangles[order[:count]])
    low = np.full((2 * leaves, 3), 1e30)
    high = np.full((2 * leaves, 3), -1e30)
    low[leaves : leaves + count] = ordered.min(axis=1)
    high[leaves : leaves + count] = ordered.max(axis=1)
    for start in leaves >> np.arange(1, leaves.bit_length()):
        low[start : 2 * start] = np.minimum(low[2 * start : 4 * start : 2], low[2 * start + 1 : 4 * start : 2])
        high[start : 2 * start] = np.maximum(high[2 * start : 4 * start : 2], high[2 * start + 1 : 4 * start : 2])
    return TriangleTree(ordered, np.hstack([(low + high) / 2, (high - low) / 2]))


def crossings(
    still: TriangleTree, moving: TriangleTree, start: Floats, end: Floats, floor: float, every: bool = False
) -> Floats:
    """Rows of (depth, time from 0 to 1, the two ends of the line where the triangles cross, in the still frame).

    `start` and `end` are `still_from_moving`. Only depths above `floor` count, and below zero that takes in near
    misses. Unless `every` one is asked for, each row is deeper than the one before, and the last is within 2% and a
    fifth of `floor` of the deepest.
    """
    poses = np.array([start, end], dtype=np.float64)
    return np.asarray(_search(still.triangles, still.boxes, moving.triangles, moving.boxes, poses, floor, every))


@compiled
def _search(
    still: Floats, still_boxes: Floats, moving: Floats, moving_boxes: Floats, poses: Floats, floor: float, every: bool
) -> Floats:
    found = np.empty((16, 8))
    count = 0
    still_leaves = len(still_boxes) // 2
    moving_leaves = len(moving_boxes) // 2
    nodes = np.ones((128, 2), dtype=np.int64)
    spans = np.empty((64, 2))
    precision = abs(floor) / 10
    top = 1
    while top:
        top -= 1
        a, b = nodes[top, 0], nodes[top, 1]
        if _boxes_apart(still_boxes, a, moving_boxes, b, poses, floor):
            continue
        if a < still_leaves or b < moving_leaves:
            larger = _girth(still_boxes, a) > _girth(moving_boxes, b)
            split_still = b >= moving_leaves or (a < still_leaves and larger)
            for child in range(2):
                nodes[top, 0] = 2 * a + child if split_still else a
                nodes[top, 1] = b if split_still else 2 * b + child
                top += 1
            continue
        fixed = _triangle(still, a - still_leaves)
        mover = _triangle(moving, b - moving_leaves)
        start = _placed(poses, 0, mover)
        end = _placed(poses, 1, mover)
        depth, time = _deepest(fixed, start, end, floor, precision, spans)
        if depth > floor:
            if count == len(found):
                found = np.concatenate((found, found))
            first, second = _crossing_line(fixed, _between(start, end, time))
            for column, value in enumerate((depth, time, *first, *second)):
                found[count, column] = value
            count += 1
            floor = floor if every else depth + 0.01 * abs(depth) + precision
    return found[:count]


@inlined
def _girth(boxes: Floats, node: int) -> float:
    return float(boxes[node, 3] + boxes[node, 4] + boxes[node, 5])


@compiled
def _boxes_apart(still: Floats, a: int, moving: Floats, b: int, poses: Floats, floor: float) -> bool:
    """Whether a shift of `floor` along a coordinate axis parts the boxes throughout the step."""
    if still[a, 3] < 0 or moving[b, 3] < 0:
        return True
    for axis in range(3):
        low = np.inf
        high = -np.inf
        for end in range(2):
            centre = poses[end, axis, 3] - still[a, axis]
            half = 0.0
            for k in range(3):
                centre += poses[end, axis, k] * moving[b, k]
                half += abs(poses[end, axis, k]) * moving[b, 3 + k]
            low = min(low, centre - half)
            high = max(high, centre + half)
        if still[a, 3 + axis] + min(-low, high) <= floor:
            return True
    return False


@compiled
def _deepest(
    still: Triangle, start: Triangle, end: Triangle, floor: float, precision: float, spans: Floats
) -> tuple[float, float]:
    best = floor
    best_time = 0.0
    top = 1
    spans[0, 0] = 0.0
    spans[0, 1] = 1.0
    while top:
        top -= 1
        early = spans[top, 0]
        late = spans[top, 1]
        time = (early + late) / 2
        depth, bound = _depth_and_bound(still, _between(start, end, early), _between(start, end, late), floor)
        if depth > best:
            best = depth
            best_time = time
        if bound > best + 0.01 * abs(best) + precision and late - early > 1e-9:
            spans[top, 1] = time
            spans[top + 1, 0] = time
            spans[top + 1, 1] = late
            top += 2
    return best, best_time


@compiled
def _depth_and_bound(still: Triangle, early: Triangle, late: Triangle, floor: float) -> tuple[float, float]:
    """The depth halfway between two placements, and a bound on it all the way. It gives up once below `floor`."""
    middle = _between(early, late, 0.5)
    depth = bound = np.inf
    for index in range(11):
        if index < 2:
            first, second = (_edge(still, 0), _edge(still, 1)) if index == 0 else (_edge(middle, 0), _edge(middle, 1))
        else:
            first = _edge(still, (index - 2) // 3)
            second = _edge(middle, (index - 2) % 3)
        axis = cross(first, second)
        length = np.sqrt(dot(axis, axis))
        if length * length <= 1e-24 * dot(first, first) * dot(second, second):
            if index < 2:
                return -np.inf, -np.inf
            continue
        (low, high) = _extent(still, axis)
        (middle_low, middle_high) = _extent(middle, axis)
        (early_low, early_high) = _extent(early, axis)
        (late_low, late_high) = _extent(late, axis)
        depth = min(depth, min(high - middle_low, middle_high - low) / length)
        bound = min(bound, min(high - min(early_low, late_low), max(early_high, late_high) - low) / length)
        if bound <= floor:
            break
    return depth, bound


@compiled
def _crossing_line(first: Triangle, second: Triangle) -> tuple[Vec, Vec]:
    """The ends of the segment that two crossing triangles share."""
    normals = cross(_edge(first, 0), _edge(first, 1)), cross(_edge(second, 0), _edge(second, 1))
    along = cross(normals[0], normals[1])
    a0, a1 = _section(first, normals[1], second[0], along)
    b0, b1 = _section(second, normals[0], first[0], along)
    return a0 if dot(a0, along) > dot(b0, along) else b0, a1 if dot(a1, along) < dot(b1, along) else b1


@compiled
def _section(triangle: Triangle, normal: Vec, on_plane: Vec, along: Vec) -> tuple[Vec, Vec]:
    """Where the triangle's edges pass through a plane, in order along a direction."""
    low = high = triangle[0]
    least = np.inf
    most = -np.inf
    for k in range(3):
        p, q = triangle[k], triangle[(k + 1) % 3]
        above = dot(sub(p, on_plane), normal)
        next_above = dot(sub(q, on_plane), normal)
        if (above > 0) != (next_above > 0):
            point = _blend(p, q, above / (above - next_above))
            if dot(point, along) < least:
                low = point
                least = dot(point, along)
            if dot(point, along) > most:
                high = point
                most = dot(point, along)
    return low, high


@compiled
def _triangle(triangles: Floats, index: int) -> Triangle:
    t = triangles[index]
    return (t[0, 0], t[0, 1], t[0, 2]), (t[1, 0], t[1, 1], t[1, 2]), (t[2, 0], t[2, 1], t[2, 2])


@compiled
def _placed(poses: Floats, index: int, triangle: Triangle) -> Triangle:
    pose = poses[index]
    return _moved(pose, triangle[0]), _moved(pose, triangle[1]), _moved(pose, triangle[2])


@compiled
def _moved(pose: Floats, p: Vec) -> Vec:
    return (
        pose[0, 0] * p[0] + pose[0, 1] * p[1] + pose[0, 2] * p[2] + pose[0, 3],
        pose[1, 0] * p[0] + pose[1, 1] * p[1] + pose[1, 2] * p[2] + pose[1, 3],
        pose[2, 0] * p[0] + pose[2, 1] * p[1] + pose[2, 2] * p[2] + pose[2, 3],
    )


@compiled
def _between(start: Triangle, end: Triangle, time: float) -> Triangle:
    return _blend(start[0], end[0], time), _blend(start[1], end[1], time), _blend(start[2], end[2], time)


@compiled
def _extent(triangle: Triangle, axis: Vec) -> tuple[float, float]:
    a = dot(triangle[0], axis)
    b = dot(triangle[1], axis)
    c = dot(triangle[2], axis)
    return min(a, b, c), max(a, b, c)


@compiled
def _edge(triangle: Triangle, k: int) -> Vec:
    return sub(triangle[(k + 1) % 3], triangle[k])


@compiled
def _blend(p: Vec, q: Vec, share: float) -> Vec:
    return p[0] + share * (q[0] - p[0]), p[1] + share * (q[1] - p[1]), p[2] + share * (q[2] - p[2])
