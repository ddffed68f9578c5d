"""The pairs of faces that floating-point arithmetic cannot prove to be apart."""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, inlined, internal
from afb_dag.geometry.spatial.tree import (
    Box,
    TriangleTree,
    build_tree,
    girth,
    node_box,
    open_pair,
    start_pair_walk,
    triangle_box,
)
from afb_dag.geometry.spatial.vectors import Triangle, add, corners, dot, normalised, sub
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.errors import CheckError

_MAX_PAIRS = 5_000_000
_ROUNDING = 2e-15
"""Bounds the relative error of the determinants below, with room to spare (Shewchuk's bound is 7.8e-16)."""
_SURE_COSINE = 1e-9
"""A product of unit vectors this far from zero has its sign despite rounding."""
VertexIds = tuple[int, int, int]


def near_pairs(mesh: Mesh) -> Ints:
    """A superset of the pairs that meet anywhere but in their shared vertices and edge, as (n, 2)."""
    tree, order = build_tree(np.array(mesh.vertices, dtype=np.float64), np.array(mesh.faces, dtype=np.int64))
    faces = mesh.faces.take(order, axis=0).astype(np.int64, copy=False)
    # Pages of memory that are never written cost nothing.
    pairs = np.empty((_MAX_PAIRS + 2 * len(faces), 2), dtype=np.int64)
    count = _search(tree, faces, pairs)
    if count == len(pairs):
        raise CheckError(
            "tangled_mesh",
            f"More than {count:,} pairs of faces cross or nearly touch, which is too many to verify.",
            "Check that the file's face indices are right, and that its parts are not stacked in one place.",
        )
    return order[pairs[:count]]


@compiled
def _search(tree: TriangleTree, faces: Ints, pairs: Ints) -> int:
    """Descend the tree against itself. Fills `pairs`, at most to its end, and returns how many it found."""
    triangles, boxes, links = tree
    count = as_int(0)
    ones, others = start_pair_walk()
    top = 1
    while top and count < len(pairs):
        top -= 1
        one = ones[top]
        other = others[top]
        one_box = node_box(boxes, one)
        other_box = node_box(boxes, other)
        if not _overlap(one_box, other_box):
            continue
        if links[one, 1] and links[other, 1]:
            count = _add_leaf_pairs(triangles, faces, links, one, other, other_box, pairs, count)
        elif one == other:
            child = links[one, 0]
            top = open_pair(links, one, ones, child + 1, others, top)
            ones[top] = child
            others[top] = child
            top += 1
        elif links[other, 1] or (links[one, 1] == 0 and girth(one_box) > girth(other_box)):
            top = open_pair(links, one, ones, other, others, top)
        else:
            top = open_pair(links, other, others, one, ones, top)
    return count


@inlined
def _add_leaf_pairs(
    triangles: Floats, faces: Ints, links: Ints, one: int, other: int, other_box: Box, pairs: Ints, count: int
) -> int:
    """Add the pairs of two leaves that may meet, and return the new count."""
    for first in range(links[one, 0], links[one, 0] + links[one, 1]):
        a = corners(triangles, first)
        box = triangle_box(a)
        if not _overlap(box, other_box):
            continue
        a_ids = (faces[first, 0], faces[first, 1], faces[first, 2])
        for second in range(first + 1 if one == other else links[other, 0], links[other, 0] + links[other, 1]):
            b = corners(triangles, second)
            if count < len(pairs) and _overlap(box, triangle_box(b)):
                b_ids = (faces[second, 0], faces[second, 1], faces[second, 2])
                if not (
                    _clears(a, a_ids, b, b_ids) or _clears(b, b_ids, a, a_ids) or _opposite_wedges(a, a_ids, b, b_ids)
                ):
                    pairs[count, 0] = first
                    pairs[count, 1] = second
                    count += 1
    return count


@internal
def _overlap(one: Box, other: Box) -> bool:
    below = sub(one[0], other[1])
    above = sub(other[0], one[1])
    return max(below[0], below[1], below[2], above[0], above[1], above[2]) <= 0


@internal
def _clears(a: Triangle, a_ids: VertexIds, b: Triangle, b_ids: VertexIds) -> bool:
    """Whether `b`, shared corners aside, is surely to one side of `a`'s plane or beyond one of `a`'s edges."""
    u = sub(a[1], a[0])
    v = sub(a[2], a[0])
    plus = (u[1] * v[2], u[2] * v[0], u[0] * v[1])
    minus = (u[2] * v[1], u[0] * v[2], u[1] * v[0])
    normal = sub(plus, minus)
    bound = (abs(plus[0]) + abs(minus[0]), abs(plus[1]) + abs(minus[1]), abs(plus[2]) + abs(minus[2]))
    own = sides = 0
    for k in range(3):
        if b_ids[k] != a_ids[0] and b_ids[k] != a_ids[1] and b_ids[k] != a_ids[2]:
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
            beyond &= (
                (b_ids[k] == a_ids[i]) | (b_ids[k] == a_ids[j]) | (right - left > _ROUNDING * (abs(left) + abs(right)))
            )
        if beyond:
            return True
    return False


@internal
def _opposite_wedges(a: Triangle, a_ids: VertexIds, b: Triangle, b_ids: VertexIds) -> bool:
    """Whether the faces leave a shared corner in opposite directions, as in a flat grid, whose edges line up."""
    for i in range(3):
        for k in range(3):
            if a_ids[i] == b_ids[k]:
                p = normalised(sub(a[(i + 1) % 3], a[i]))
                q = normalised(sub(a[(i + 2) % 3], a[i]))
                r = normalised(sub(b[(k + 1) % 3], a[i]))
                s = normalised(sub(b[(k + 2) % 3], a[i]))
                middle = add(p, q)
                return (
                    max(dot(middle, r), dot(middle, s)) < -_SURE_COSINE
                    and min(dot(middle, p), dot(middle, q)) > _SURE_COSINE
                )
    return False
