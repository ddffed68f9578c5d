"""Witnesses: points on the boundary of the space that hulls must not enter, each with the normal into that space.

A witness is a row of its point, a radius and that normal. Only those that keep a feature free have a radius.

A point is forbidden where it is in a zone, outside the body, and farther than `level` from the surface.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.queries import nearest_within
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.geometry.spatial.vectors import Vec, along, highest, length, normalised, put, put_plane, row, scaled, sub
from afb_dag.geometry.spatial.winding import EXACT_EDGES, Boundary, winding
from afb_dag.model.arrays import Floats

OPENING_LEVEL = 0.55
"""The winding number at which witnesses close an opening. It is a little above what the proof needs."""
RAGGED_OPENING_LEVEL = 0.64
"""The same where there are many open edges. Each winding number is costly there, and a wide margin needs fewer."""
CLEARLY_OUTSIDE = 0.15
CLEARLY_INSIDE = 0.95
"""Between these winding numbers a point may be in an opening, where no face marks the boundary."""
NO_SLOPE = 1e-30
"""Keeps the way to an opening finite where the winding number is level."""
SETTLING_STEPS = 5
SETTLED = 0.03
"""A witness is on the boundary within this share of the level, which takes a few steps or never comes."""
OCTREE_CENTRE = (0.0013, 0.0021, 0.0017)
"""Off the body's centre, so that no cell's centre lies on a plane of symmetry."""
OCTREE_SIDE = 1.1
"""Holds a body of size one with its witnesses."""
LEAF_REACH = 0.6
"""A leaf gives a witness where the boundary passes within this share of its side from its centre."""
HALF_DIAGONAL = 0.87
"""Of a unit cube, rounded up."""
MOST_WITNESSES = 1 << 19


@internal
def _intrusion(
    tree: TriangleTree, boundary: Boundary, zone: Floats, level: float, point: Vec, hint: int, reach: float
) -> tuple[float, Vec, int]:
    """About how deep the point is in forbidden space, the direction in which that grows, and the nearest triangle.

    Where the point is beyond `reach` of that space's boundary, only so much is sure.
    """
    number, _, gradient = winding(tree, boundary, point, 0.0)
    opening_level = OPENING_LEVEL if len(boundary.edges) <= EXACT_EDGES else RAGGED_OPENING_LEVEL
    side = 1.0 if number < opening_level else -1.0
    limit = max(reach - level, 0.0) if number > CLEARLY_INSIDE else reach + level
    distance, hint, foot = nearest_within(tree, point, hint, limit + SETTLED * level)
    depth = side * distance - level
    normal = scaled(normalised(sub(point, foot)), side)
    if CLEARLY_OUTSIDE < number < CLEARLY_INSIDE and distance > (level / 2 if side > 0 else level):
        to_opening = (opening_level - number) / (length(gradient) + NO_SLOPE)
        if side * to_opening < side * depth:
            depth = to_opening
            normal = scaled(normalised(gradient), -1.0)
    above, plane = highest(zone, point)
    if -above < depth:
        depth = -above
        normal = scaled(row(zone, plane), -1.0)
    return depth, normal, hint


@internal
def _settle(
    tree: TriangleTree, boundary: Boundary, zone: Floats, level: float, point: Vec, depth: float, normal: Vec, hint: int
) -> tuple[bool, Vec, Vec]:
    """Step onto the boundary. From outside, the steps end in its creases, which is where hulls touch it."""
    for _ in range(SETTLING_STEPS):
        point = along(point, normal, -depth)
        if depth > 0 and len(boundary.edges) == 0:
            return True, point, normal
        depth, onward, hint = _intrusion(tree, boundary, zone, level, point, hint, math.inf)
        if abs(depth) < SETTLED * level:
            return length(normal) > 0.5, point, normal
        normal = onward
    return False, point, normal


@compiled
def witnesses_at(tree: TriangleTree, boundary: Boundary, zone: Floats, level: float, points: Floats) -> Floats:
    """A witness near each forbidden point, as (n, 7). One that finds no boundary stays where it is."""
    found = np.empty((len(points), 7))
    hint = as_int(0)
    for index in range(len(points)):
        point = row(points, index)
        depth, normal, hint = _intrusion(tree, boundary, zone, level, point, hint, math.inf)
        settled, moved, turned = _settle(tree, boundary, zone, level, point, depth, normal, hint)
        _record(found, index, moved if settled else point, turned if settled else normal)
    return found


@compiled
def witness_lattice(
    tree: TriangleTree, boundary: Boundary, zone: Floats, level: float, outline: Floats, spacing: float
) -> Floats:
    """Witnesses about `spacing` apart, within the planes of `outline`, from an octree that follows the boundary."""
    found = np.empty((MOST_WITNESSES, 7))
    count = 0
    hint = as_int(0)
    stack = np.empty((256, 5))  # A centre, a side, and a height over the outline that the centre is under.
    top = 1
    put(stack, as_int(0), OCTREE_CENTRE)
    stack[0, 3] = spacing * 2.0 ** math.ceil(math.log2(OCTREE_SIDE / spacing + 1))
    stack[0, 4] = math.inf
    while top and count < len(found):
        top -= 1
        centre = row(stack, top)
        side = stack[top, 3]
        leaf = side < 2 * spacing
        reach = LEAF_REACH * side if leaf else HALF_DIAGONAL * (side - spacing) + LEAF_REACH * spacing
        above = highest(outline, centre)[0] if stack[top, 4] > reach else stack[top, 4]
        if above > reach or highest(zone, centre)[0] > reach:
            continue
        depth, normal, hint = _intrusion(tree, boundary, zone, level, centre, hint, reach)
        if abs(depth) > reach:
            continue
        if leaf:
            settled, point, normal = _settle(tree, boundary, zone, level, centre, depth, normal, hint)
            if settled and (above + length(sub(point, centre)) < 0 or highest(outline, point)[0] < spacing / 2):
                _record(found, count, point, normal)
                count += 1
            continue
        for octant in range(8):
            corner = (octant % 2 - 0.5, octant // 2 % 2 - 0.5, octant // 4 - 0.5)
            put(stack, top, along(centre, corner, side / 2))
            stack[top, 3] = side / 2
            stack[top, 4] = above + HALF_DIAGONAL * side / 2
            top += 1
    return found[:count]


@internal
def _record(found: Floats, index: int, point: Vec, normal: Vec) -> None:
    put_plane(found, index, point, 0.0)
    found[index, 4], found[index, 5], found[index, 6] = normal
