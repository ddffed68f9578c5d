"""The winding number of any triangle mesh, with a bound on how much it varies nearby.

It is a signed count of the triangles above the point, plus the solid angle of a curtain that hangs from the open
edges. Away from the surface its gradient is the Biot-Savart field of those edges, which gives the bound.
"""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.collision.proof.tree import Tree, crossings_above
from afb_dag.collision.proof.vectors import (
    Vec,
    add,
    closest_on_segment,
    compiled,
    cross,
    dot,
    internal,
    length,
    row,
    sub,
)
from afb_dag.model.arrays import Floats, Ints

NUDGE = (0.7548776662e-9, 0.5698402910e-9, 0.0)
"""Moves a query off the round coordinates at which a ray would meet an edge exactly."""
FAR_ERROR = 0.002
"""The most that treating far loops as dipoles may change the winding number."""


class Rims(NamedTuple):
    """The open edges, as `tails` and `heads`, grouped into loops that end at `ends`.

    A row of `loops` is a centre, a radius around it, the area of a fan from it, and that fan's vector area.
    """

    tails: Floats
    heads: Floats
    ends: Ints
    loops: Floats


def build_rims(vertices: Floats, edges: Ints, loop_of_edge: Ints) -> Rims:
    order = np.argsort(loop_of_edge, kind="stable")
    tails, heads = vertices[edges[order, 0]], vertices[edges[order, 1]]
    _, starts, counts = np.unique(loop_of_edge[order], return_index=True, return_counts=True)
    centres = np.add.reduceat(tails, starts) / counts[:, None]
    spokes = tails - np.repeat(centres, counts, axis=0)
    fan = np.cross(spokes, heads - tails) / 2
    radii = np.maximum.reduceat(np.linalg.norm(spokes, axis=1), starts)
    areas = np.add.reduceat(np.linalg.norm(fan, axis=1), starts)
    return Rims(tails, heads, starts + counts, np.column_stack([centres, radii, areas, np.add.reduceat(fan, starts)]))


@internal
def winding(tree: Tree, rims: Rims, point: Vec, radius: float) -> tuple[float, float]:
    """The winding number's magnitude, and the most that it changes within the radius without crossing the surface."""
    tails, heads, ends, loops = rims
    point = add(point, NUDGE)
    angle = slope = error = 0.0
    for loop in range(len(loops)):
        to_centre = sub(row(loops, loop), point)
        distance, size, area = length(to_centre), loops[loop, 3], loops[loop, 4]
        clear = distance - size - radius
        slack = 2 * area * size / clear**3
        beside = to_centre[0] ** 2 + to_centre[1] ** 2 > size * size
        if clear > 0 and beside and slack * len(loops) < 4 * math.pi * FAR_ERROR:
            angle += dot((loops[loop, 5], loops[loop, 6], loops[loop, 7]), to_centre) / distance**3
            slope, error = slope + 2 * area / clear**3, error + slack
            continue
        for edge in range(ends[loop - 1] if loop else 0, ends[loop]):
            tail, head = row(tails, edge), row(heads, edge)
            a, b = sub(tail, point), sub(head, point)
            to_a, to_b = length(a), length(b)
            angle += 2 * math.atan2(-cross(a, b)[2], (to_a - a[2]) * (to_b - b[2]) + a[0] * b[0] + a[1] * b[1])
            if radius > 0:
                gap = max(length(sub(point, closest_on_segment(point, tail, head))) - radius, 1e-12)
                slope += min(length(sub(a, b)) / gap, math.pi) / gap
    return abs(crossings_above(tree, point) + angle / (4 * math.pi)), (slope * radius + error) / (4 * math.pi)


@compiled
def winding_numbers(tree: Tree, rims: Rims, points: Floats) -> Floats:
    values = np.empty(len(points))
    for index in range(len(points)):
        values[index] = winding(tree, rims, row(points, index), 0.0)[0]
    return values
