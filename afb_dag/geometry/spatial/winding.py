"""The winding number of any triangle mesh, with a bound on how much it varies nearby.

It is a signed count of the triangles above the point, plus the solid angle of a curtain that hangs from the open
edges. Away from the surface its gradient is the Biot-Savart field of those edges, whose own gradient is bounded.
"""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import compiled, internal
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.queries import crossings_above
from afb_dag.geometry.spatial.tree import TriangleTree, build_tree, open_node, start_walk
from afb_dag.geometry.spatial.vectors import (
    Vec,
    add,
    along,
    closest_on_segment,
    corners,
    cross,
    dot,
    length,
    row,
    scaled,
    sub,
)
from afb_dag.model.arrays import Floats, Ints

NUDGE = (0.7548776662e-9, 0.5698402910e-9, 0.0)
"""Moves a query off the round coordinates at which a ray would meet an edge exactly."""
EXACT_EDGES = 400
"""Up to this many open edges are summed one by one. Beyond it, far groups of them count by their first moments."""
UNCANCELLED = 0.02
"""Most of so many edges are the two sides of a crack, which cancel. The bound cannot see that, so it is scaled down."""
LONGEST_EDGE = 0.03
"""Edges are grouped in pieces no longer than this share of the mesh's size."""
FAR = 4.0
"""A group is far at this many of its radii."""
NEVER_FAR = 9.0
"""The radius of a group that is summed edge by edge from anywhere near a mesh of size one."""
ON_EDGE = 1e-12
"""The field is infinite on an edge, so no distance from one counts as less than this."""
LEAST_DIVISOR = 1e-100
"""Does the same for a product of four distances, and leaves room to square the quotient."""


class Boundary(NamedTuple):
    """The open edges, as triangles whose last two corners are the head, in groups that `links` nests as a tree.

    A row of `groups` is a centre, a radius, the sum of the edges, and that sum weighted by x, y and z from the centre.
    """

    edges: Floats
    links: Ints
    groups: Floats


def build_boundary(vertices: Floats, edges: Ints) -> Boundary:
    if len(edges) <= EXACT_EDGES:
        return Boundary(
            np.take(vertices, edges[:, [0, 1, 1]], axis=0), np.array([[0, len(edges)]]), np.full((1, 16), NEVER_FAR)
        )
    vertices, edges = _shortened(vertices[edges[:, 0]], vertices[edges[:, 1]])
    # Sorted by their middles, the two sides of a crack share a group, and cancel in it.
    tree, _ = build_tree(vertices, edges[:, [0, 1, 1]], vertices[edges].sum(axis=1))
    steps = tree.triangles[:, 1] - tree.triangles[:, 0]
    middles = tree.triangles[:, :2].mean(axis=1)
    sums = _node_sums(tree.links, np.column_stack([steps, (middles[:, :, None] * steps[:, None]).reshape(-1, 9)]))
    centres = (tree.boxes[:, :3] + tree.boxes[:, 3:]) / 2
    sums[:, 3:] -= (centres[:, :, None] * sums[:, None, :3]).reshape(-1, 9)
    radii = np.linalg.norm(tree.boxes[:, 3:] - centres, axis=1)
    return Boundary(tree.triangles, tree.links, np.column_stack([centres, radii, sums]))


def _shortened(tails: Floats, heads: Floats) -> tuple[Floats, Ints]:
    """The edges in short pieces, as points and pairs of them. A long edge would keep its group from being far."""
    counts = 1 + (np.linalg.norm(heads - tails, axis=1) / LONGEST_EDGE).astype(np.int64)
    edge = np.repeat(np.arange(len(counts)), counts + 1)
    steps = np.arange(len(edge)) - (np.cumsum(counts + 1) - counts - 1)[edge]
    shares = (steps / counts[edge])[:, None]
    starts = np.flatnonzero(steps < counts[edge])
    return tails[edge] * (1 - shares) + heads[edge] * shares, np.column_stack([starts, starts + 1])


@compiled
def _node_sums(links: Ints, values: Floats) -> Floats:
    sums = np.zeros((len(links), values.shape[1]))
    for node in range(len(links) - 1, -1, -1):
        first = links[node, 0]
        count = links[node, 1]
        for index in range(first, first + (count or 2)):
            for column in range(values.shape[1]):
                sums[node, column] += values[index, column] if count else sums[index, column]
    return sums


@internal
def winding(tree: TriangleTree, boundary: Boundary, point: Vec, radius: float) -> tuple[float, float, Vec]:
    """The winding number's magnitude, the most that it changes within the radius off the surface, and its gradient."""
    edges, links, groups = boundary
    point = add(point, NUDGE)
    if not len(edges):
        return float(abs(crossings_above(tree, point))), 0.0, (0.0, 0.0, 0.0)
    angle = 0.0
    gradient = (0.0, 0.0, 0.0)
    rest = 0.0
    stack = start_walk()
    top = 1
    while top:
        top -= 1
        node = stack[top]
        arm = sub(row(groups, node), point)
        if length((arm[0], arm[1], min(arm[2], 0.0))) > FAR * groups[node, 3]:
            more, field, bend = _far_group(groups, node, arm, radius)
        else:
            top, first, end = open_node(links, node, stack, top)
            if first == end:
                continue
            more, field, bend = _near_edges(edges, first, end, point, radius)
        angle = angle + more
        gradient = add(gradient, field)
        rest = rest + bend
    spread = length(gradient) * radius + rest * (1.0 if len(edges) <= EXACT_EDGES else UNCANCELLED)
    number = crossings_above(tree, point) + angle / (4 * math.pi)
    return abs(number), spread / (4 * math.pi), scaled(gradient, math.copysign(1 / (4 * math.pi), number))


@internal
def _near_edges(edges: Floats, first: int, end: int, point: Vec, radius: float) -> tuple[float, Vec, float]:
    """The curtain's solid angle, its gradient, and a bound on what these two leave out within the radius."""
    # Half angles add as a complex product, which saves an arctangent per edge.
    real = 1.0
    imaginary = 0.0
    turns = 0
    gradient = (0.0, 0.0, 0.0)
    bend = 0.0
    for edge in range(first, end):
        tail, head, _ = corners(edges, edge)
        a = sub(tail, point)
        b = sub(head, point)
        normal = cross(a, b)
        to_a = length(a)
        to_b = length(b)
        sine = -normal[2]
        cosine = (to_a - a[2]) * (to_b - b[2]) + a[0] * b[0] + a[1] * b[1]
        scale = 1 / (abs(sine) + abs(cosine) + TINY)
        was_below = imaginary < 0
        real, imaginary = (real * cosine - imaginary * sine) * scale, (real * sine + imaginary * cosine) * scale
        turns += int(sine > 0 and not was_below and imaginary < 0) - int(sine < 0 and was_below and imaginary >= 0)
        gradient = along(gradient, normal, (to_a + to_b) / max(to_a * to_b * (to_a * to_b + dot(a, b)), LEAST_DIVISOR))
        if radius > 0:
            nearness = 1 / max(length(sub(point, closest_on_segment(point, tail, head))) - radius, ON_EDGE)
            bend += min(length(sub(a, b)) * nearness, 2.0) * nearness * nearness
    return 2 * math.atan2(imaginary + 0.0, real) + 4 * math.pi * turns, gradient, bend * radius * radius


@internal
def _far_group(groups: Floats, node: int, arm: Vec, radius: float) -> tuple[float, Vec, float]:
    """The same from a group's moments. The angle is the line integral of `g (y, -x, 0)`, with `g = 1 / r (r - z)`."""
    x, y, z = arm
    r = length(arm)
    g = 1 / (r * (r - z))
    radial = -g * g * (2 - z / r)
    angle = g * (y * groups[node, 4] - x * groups[node, 5] + groups[node, 10] - groups[node, 8])
    spread = 0.0
    for axis, change in enumerate((radial * x, radial * y, radial * z + g * g * r)):
        moment = groups[node, 7 + 3 * axis], groups[node, 8 + 3 * axis], groups[node, 9 + 3 * axis]
        angle = angle + change * (y * moment[0] - x * moment[1])
        spread = spread + length(moment)
    gap = max(r - groups[node, 3] - radius, ON_EDGE)
    step = (groups[node, 4], groups[node, 5], groups[node, 6])
    return angle, scaled(cross(arm, step), 1 / r**3), (length(step) * radius + 2 * spread) * radius / gap**3


@compiled
def winding_numbers(tree: TriangleTree, boundary: Boundary, points: Floats) -> Floats:
    values = np.empty(len(points))
    for index in range(len(points)):
        values[index] = winding(tree, boundary, row(points, index), 0.0)[0]
    return values
