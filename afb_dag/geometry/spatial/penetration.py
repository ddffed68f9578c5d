"""How deeply two sets of triangles cross while one of them moves, found continuously in time.

The depth of two triangles is the shortest shift that parts them: their least overlap along the eleven separating
axes. Faces that touch or slide on each other have none, and a sheet of no thickness that is pierced has a large one.
Within a step every vertex moves on a straight line, so the overlap along a fixed axis is largest at one of the step's
two ends. That bounds the depth over the whole step, and the step is halved until the bound is met.
"""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.tree import Box, TriangleTree, girth, node_box, open_pair, start_pair_walk, triangle_box
from afb_dag.geometry.spatial.vectors import Triangle, Vec, between, closest_on_triangle, corners, cross, dot, sub
from afb_dag.model.arrays import Floats

RELATIVE_PRECISION = 0.01
"""A depth is sought to within this share of itself, and a tenth of the floor."""
SHORTEST_SPAN = 1e-9
"""A share of the step that is not halved again."""
PARALLEL = 1e-24
"""The squared sine below which two edges give no separating axis."""
_SPAN_STACK = 64
"""More than the 30 halvings that lead to the shortest span."""
_PROJECTIONS = 8
"""Each one halves the distance to the nearest points, for triangles that meet at 45 degrees."""


def crossings(
    still: TriangleTree, moving: TriangleTree, start: Floats, end: Floats, floor: float, every: bool = False
) -> Floats:
    """Rows of (depth, time from 0 to 1, the two ends of the line where the triangles cross, in the still frame).

    `start` and `end` are `still_from_moving`. Only depths above `floor` count, and below zero that takes in near
    misses, whose line joins the two triangles. Unless `every` one is asked for, each row is deeper than the one
    before, and the last is within 2% and a fifth of `floor` of the deepest.
    """
    if not len(still.triangles) or not len(moving.triangles):
        return np.empty((0, 8))
    return np.asarray(_search(still, moving, np.array([start, end], dtype=np.float64), floor, every))


@compiled
def _search(still: TriangleTree, moving: TriangleTree, poses: Floats, floor: float, every: bool) -> Floats:
    found = np.empty((16, 8))
    count = as_int(0)
    spans = np.empty((_SPAN_STACK, 2))
    precision = abs(floor) / 10
    still_nodes, moving_nodes = start_pair_walk()
    top = 1
    while top:
        top -= 1
        a = still_nodes[top]
        b = moving_nodes[top]
        still_box = node_box(still.boxes, a)
        moving_box = node_box(moving.boxes, b)
        if _boxes_apart(still_box, moving_box, poses, floor):
            continue
        if still.links[a, 1] == 0 and (moving.links[b, 1] or girth(still_box) > girth(moving_box)):
            top = open_pair(still.links, a, still_nodes, b, moving_nodes, top)
            continue
        if moving.links[b, 1] == 0:
            top = open_pair(moving.links, b, moving_nodes, a, still_nodes, top)
            continue
        for mover in range(moving.links[b, 0], moving.links[b, 0] + moving.links[b, 1]):
            start = _placed(poses, as_int(0), corners(moving.triangles, mover))
            end = _placed(poses, as_int(1), corners(moving.triangles, mover))
            start_box = triangle_box(start)
            end_box = triangle_box(end)
            for index in range(still.links[a, 0], still.links[a, 0] + still.links[a, 1]):
                fixed = corners(still.triangles, index)
                if _box_overlap(triangle_box(fixed), start_box, end_box) <= floor:
                    continue
                depth, time = _deepest(fixed, start, end, floor, precision, spans)
                if depth > floor:
                    placed = _partway(start, end, time)
                    line = _crossing_line(fixed, placed) if depth > 0 else _near_points(fixed, placed)
                    found = _with_row(found, count, depth, time, line)
                    count += 1
                    floor = floor if every else depth + RELATIVE_PRECISION * abs(depth) + precision
    return found[:count]


@internal
def _with_row(rows: Floats, index: int, depth: float, time: float, line: tuple[Vec, Vec]) -> Floats:
    if index == len(rows):
        rows = np.concatenate((rows, rows))
    for column, value in enumerate((depth, time, *line[0], *line[1])):
        rows[index, column] = value
    return rows


@internal
def _boxes_apart(still: Box, moving: Box, poses: Floats, floor: float) -> bool:
    """Whether a shift of `floor` along a coordinate axis parts the boxes throughout the step."""
    for axis in range(3):
        low = np.inf
        high = -np.inf
        for end in range(2):
            least = poses[end, axis, 3]
            most = poses[end, axis, 3]
            for k in range(3):
                least += min(poses[end, axis, k] * moving[0][k], poses[end, axis, k] * moving[1][k])
                most += max(poses[end, axis, k] * moving[0][k], poses[end, axis, k] * moving[1][k])
            low = min(low, least)
            high = max(high, most)
        if min(still[1][axis] - low, high - still[0][axis]) <= floor:
            return True
    return False


@internal
def _box_overlap(still: Box, start: Box, end: Box) -> float:
    """The least shift along a coordinate axis that parts a box from another at both ends of the step."""
    least = np.inf
    for axis in range(3):
        low = min(start[0][axis], end[0][axis])
        high = max(start[1][axis], end[1][axis])
        least = min(least, still[1][axis] - low, high - still[0][axis])
    return least


@internal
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
        depth, bound = _depth_and_bound(still, _partway(start, end, early), _partway(start, end, late), floor)
        if depth > best:
            best = depth
            best_time = time
        if bound > best + RELATIVE_PRECISION * abs(best) + precision and late - early > SHORTEST_SPAN:
            spans[top, 1] = time
            spans[top + 1, 0] = time
            spans[top + 1, 1] = late
            top += 2
    return best, best_time


@internal
def _depth_and_bound(still: Triangle, early: Triangle, late: Triangle, floor: float) -> tuple[float, float]:
    """The depth halfway between two placements, and a bound on it all the way. It gives up once below `floor`."""
    middle = _partway(early, late, 0.5)
    depth = bound = np.inf
    for index in range(11):
        if index < 2:
            face = still if index == 0 else middle
            first = _edge(face, 0)
            second = _edge(face, 1)
        else:
            first = _edge(still, (index - 2) // 3)
            second = _edge(middle, (index - 2) % 3)
        axis = cross(first, second)
        length = np.sqrt(dot(axis, axis))
        if length * length <= PARALLEL * dot(first, first) * dot(second, second):
            if index < 2:
                return -np.inf, -np.inf
            continue
        low, high = _extent(still, axis)
        middle_low, middle_high = _extent(middle, axis)
        early_low, early_high = _extent(early, axis)
        late_low, late_high = _extent(late, axis)
        depth = min(depth, min(high - middle_low, middle_high - low) / length)
        bound = min(bound, min(high - min(early_low, late_low), max(early_high, late_high) - low) / length)
        if bound <= floor:
            break
    return depth, bound


@internal
def _crossing_line(first: Triangle, second: Triangle) -> tuple[Vec, Vec]:
    """The ends of the segment that two crossing triangles share."""
    first_normal = cross(_edge(first, 0), _edge(first, 1))
    second_normal = cross(_edge(second, 0), _edge(second, 1))
    along = cross(first_normal, second_normal)
    a0, a1 = _section(first, second_normal, second[0], along)
    b0, b1 = _section(second, first_normal, first[0], along)
    start = a0 if dot(a0, along) > dot(b0, along) else b0
    end = a1 if dot(a1, along) < dot(b1, along) else b1
    return start, end


@internal
def _near_points(first: Triangle, second: Triangle) -> tuple[Vec, Vec]:
    """A point of each triangle near the other, by projecting back and forth."""
    on_second = between(second[0], between(second[1], second[2], 0.5), 0.5)
    on_first = on_second
    for _ in range(_PROJECTIONS):
        on_first = closest_on_triangle(on_second, first[0], first[1], first[2])
        on_second = closest_on_triangle(on_first, second[0], second[1], second[2])
    return on_first, on_second


@internal
def _section(triangle: Triangle, normal: Vec, on_plane: Vec, along: Vec) -> tuple[Vec, Vec]:
    """Where the triangle's edges pass through a plane, in order along a direction."""
    low = high = triangle[0]
    least = np.inf
    most = -np.inf
    for k in range(3):
        p = triangle[k]
        q = triangle[(k + 1) % 3]
        above = dot(sub(p, on_plane), normal)
        next_above = dot(sub(q, on_plane), normal)
        if (above > 0) != (next_above > 0):
            point = between(p, q, above / (above - next_above))
            if dot(point, along) < least:
                low = point
                least = dot(point, along)
            if dot(point, along) > most:
                high = point
                most = dot(point, along)
    return low, high


@internal
def _placed(poses: Floats, index: int, triangle: Triangle) -> Triangle:
    pose = poses[index]
    return _moved(pose, triangle[0]), _moved(pose, triangle[1]), _moved(pose, triangle[2])


@internal
def _moved(pose: Floats, p: Vec) -> Vec:
    return (
        pose[0, 0] * p[0] + pose[0, 1] * p[1] + pose[0, 2] * p[2] + pose[0, 3],
        pose[1, 0] * p[0] + pose[1, 1] * p[1] + pose[1, 2] * p[2] + pose[1, 3],
        pose[2, 0] * p[0] + pose[2, 1] * p[1] + pose[2, 2] * p[2] + pose[2, 3],
    )


@internal
def _partway(start: Triangle, end: Triangle, time: float) -> Triangle:
    return between(start[0], end[0], time), between(start[1], end[1], time), between(start[2], end[2], time)


@internal
def _extent(triangle: Triangle, axis: Vec) -> tuple[float, float]:
    a = dot(triangle[0], axis)
    b = dot(triangle[1], axis)
    c = dot(triangle[2], axis)
    return min(a, b, c), max(a, b, c)


@internal
def _edge(triangle: Triangle, k: int) -> Vec:
    return sub(triangle[(k + 1) % 3], triangle[k])
