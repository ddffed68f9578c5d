"""The pairs of faces that floating-point arithmetic cannot prove to be apart, found with a tree of boxes."""

import numpy as np

from afb_dag.geometry.compiling import compiled, inlined
from afb_dag.geometry.vectors import Vec, dot, sub
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.errors import CheckError

_LEAF_FACES = 6
_MAX_PAIRS = 5_000_000
_ROUNDING = 2e-15
"""Bounds the relative error of the determinants below, with room to spare (Shewchuk's bound is 7.8e-16)."""
Triangle = tuple[Vec, Vec, Vec]
Corners = tuple[int, int, int]


def near_pairs(mesh: Mesh) -> Ints:
    """A superset of the pairs that meet anywhere but in their shared vertices and edge, as (n, 2)."""
    corners = np.ascontiguousarray(mesh.vertices.take(mesh.faces, axis=0), dtype=np.float64)
    boxes = np.empty((len(corners), 6))
    order = np.arange(len(corners))
    nodes = np.zeros((2 * len(boxes), 3), dtype=np.int64)
    node_boxes = np.empty((2 * len(boxes), 6))
    _build_tree(corners, boxes, order, nodes, node_boxes)
    corners = corners.take(order, axis=0)
    faces = mesh.faces.take(order, axis=0).astype(np.int64, copy=False)
    # Pages of memory that are never written cost nothing.
    pairs = np.empty((_MAX_PAIRS + 2 * len(boxes), 2), dtype=np.int64)
    stack = np.empty((len(nodes) + 4, 2), np.int64)
    count = _search(nodes, node_boxes, boxes, corners, faces, stack, pairs)
    if count == len(pairs):
        raise CheckError(
            "tangled_mesh",
            f"More than {count:,} pairs of faces cross or nearly touch, which is too many to verify.",
            "Check that the file's face indices are right, and that its parts are not stacked in one place.",
        )
    return order[pairs[:count]]


@compiled
def _build_tree(corners: Floats, boxes: Floats, order: Ints, nodes: Ints, node_boxes: Floats) -> None:
    """Fill `boxes` and sort them, with `order`, into a tree. A node is its range and its first child, 0 in a leaf."""
    for face in range(len(boxes)):
        for k in range(3):
            boxes[face, k] = min(corners[face, 0, k], corners[face, 1, k], corners[face, 2, k])
            boxes[face, k + 3] = max(corners[face, 0, k], corners[face, 1, k], corners[face, 2, k])
    nodes[0, 1] = len(boxes)
    node = 0
    count = 1
    while node < count:
        start = nodes[node, 0]
        end = nodes[node, 1]
        widest = -1.0
        axis = 0
        middle = 0.0
        for k in range(3):
            low = least = np.inf
            high = most = -np.inf
            for face in range(start, end):
                low = min(low, boxes[face, k])
                high = max(high, boxes[face, k + 3])
                centre = boxes[face, k] + boxes[face, k + 3]
                least = min(least, centre)
                most = max(most, centre)
            node_boxes[node, k] = low
            node_boxes[node, k + 3] = high
            if most - least > widest:
                widest = most - least
                axis = k
                middle = (least + most) / 2
        if end - start > _LEAF_FACES:
            split = start
            for face in range(start, end):
                if boxes[face, axis] + boxes[face, axis + 3] < middle:
                    order[face], order[split] = order[split], order[face]
                    for k in range(6):
                        boxes[face, k], boxes[split, k] = boxes[split, k], boxes[face, k]
                    split += 1
            if split == start:
                split = (start + end) // 2
            nodes[node, 2] = count
            nodes[count, 0] = start
            nodes[count, 1] = split
            nodes[count + 1, 0] = split
            nodes[count + 1, 1] = end
            count += 2
        node += 1


@compiled
def _search(
    nodes: Ints, node_boxes: Floats, boxes: Floats, corners: Floats, faces: Ints, stack: Ints, pairs: Ints
) -> int:
    """Descend the tree against itself. Fills `pairs`, at most to its end, and returns how many it found."""
    count = 0
    depth = 1
    stack[0, 0] = stack[0, 1] = 0
    while depth:
        depth -= 1
        one = stack[depth, 0]
        other = stack[depth, 1]
        if not _overlap(node_boxes, one, node_boxes, other):
            continue
        if nodes[one, 1] - nodes[one, 0] < nodes[other, 1] - nodes[other, 0]:
            one, other = other, one
        child = nodes[one, 2]
        if child and one == other:
            for k in range(3):
                stack[depth + k, 0] = child + k // 2
                stack[depth + k, 1] = child + (k + 1) // 2
            depth += 3
        elif child:
            for k in range(2):
                stack[depth + k, 0] = child + k
                stack[depth + k, 1] = other
            depth += 2
        else:
            for f in range(nodes[one, 0], nodes[one, 1]):
                if not _overlap(boxes, f, node_boxes, other):
                    continue
                a = _triangle(corners, f)
                at = (faces[f, 0], faces[f, 1], faces[f, 2])
                for g in range(f + 1 if one == other else nodes[other, 0], nodes[other, 1]):
                    if _overlap(boxes, f, boxes, g):
                        b = _triangle(corners, g)
                        bt = (faces[g, 0], faces[g, 1], faces[g, 2])
                        if not (_clears(a, at, b, bt) or _clears(b, bt, a, at) or _opposite_wedges(a, at, b, bt)):
                            pairs[count, 0] = f
                            pairs[count, 1] = g
                            count += 1
                            if count == len(pairs):
                                return count
    return count


@inlined
def _overlap(boxes: Floats, i: int, others: Floats, j: int) -> bool:
    x = (boxes[i, 0] <= others[j, 3]) & (others[j, 0] <= boxes[i, 3])
    y = (boxes[i, 1] <= others[j, 4]) & (others[j, 1] <= boxes[i, 4])
    return x & y & (boxes[i, 2] <= others[j, 5]) & (others[j, 2] <= boxes[i, 5])


@inlined
def _triangle(corners: Floats, f: int) -> Triangle:
    return (
        (corners[f, 0, 0], corners[f, 0, 1], corners[f, 0, 2]),
        (corners[f, 1, 0], corners[f, 1, 1], corners[f, 1, 2]),
        (corners[f, 2, 0], corners[f, 2, 1], corners[f, 2, 2]),
    )


@compiled
def _clears(a: Triangle, at: Corners, b: Triangle, bt: Corners) -> bool:
    """Whether `b`, shared corners aside, is surely to one side of `a`'s plane or beyond one of `a`'s edges."""
    u = sub(a[1], a[0])
    v = sub(a[2], a[0])
    plus = (u[1] * v[2], u[2] * v[0], u[0] * v[1])
    minus = (u[2] * v[1], u[0] * v[2], u[1] * v[0])
    normal = sub(plus, minus)
    bound = (abs(plus[0]) + abs(minus[0]), abs(plus[1]) + abs(minus[1]), abs(plus[2]) + abs(minus[2]))
    own = sides = 0
    for k in range(3):
        if bt[k] != at[0] and bt[k] != at[1] and bt[k] != at[2]:
            offset = sub(b[k], a[0])
            height = dot(normal, offset)
            error = dot(bound, (abs(offset[0]), abs(offset[1]), abs(offset[2])))
            own += 1
            sides += int(height > _ROUNDING * error) - int(height < -_ROUNDING * error)
    if abs(sides) == own:
        return True

    axis = 0 if abs(normal[0]) >= max(abs(normal[1]), abs(normal[2])) else 1 if abs(normal[1]) >= abs(normal[2]) else 2
    if abs(normal[axis]) <= _ROUNDING * bound[axis]:
        return False
    x, y = ((axis + 1) % 3, (axis + 2) % 3) if normal[axis] > 0 else ((axis + 2) % 3, (axis + 1) % 3)
    for i in range(3):
        j = (i + 1) % 3
        beyond = True
        for k in range(3):
            left = (a[j][x] - a[i][x]) * (b[k][y] - a[i][y])
            right = (a[j][y] - a[i][y]) * (b[k][x] - a[i][x])
            beyond &= (bt[k] == at[i]) | (bt[k] == at[j]) | (right - left > _ROUNDING * (abs(left) + abs(right)))
        if beyond:
            return True
    return False


@compiled
def _opposite_wedges(a: Triangle, at: Corners, b: Triangle, bt: Corners) -> bool:
    """Whether the faces leave a shared corner in opposite directions, as in a flat grid, whose edges line up."""
    for i in range(3):
        for k in range(3):
            if at[i] == bt[k]:
                p = _direction(a[i], a[(i + 1) % 3])
                q = _direction(a[i], a[(i + 2) % 3])
                r = _direction(a[i], b[(k + 1) % 3])
                s = _direction(a[i], b[(k + 2) % 3])
                middle = (p[0] + q[0], p[1] + q[1], p[2] + q[2])
                return max(dot(middle, r), dot(middle, s)) < -1e-9 and min(dot(middle, p), dot(middle, q)) > 1e-9
    return False


@compiled
def _direction(start: Vec, end: Vec) -> Vec:
    step = sub(end, start)
    length = np.sqrt(dot(step, step)) + 1e-300
    return step[0] / length, step[1] / length, step[2] / length
