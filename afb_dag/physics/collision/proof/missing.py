"""The surface point that lies farthest from a set of convex shapes, by branch and bound.

The distance to one convex shape is convex, so over a triangle it peaks at a corner.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.polytope import PackedPolytopes, nearest_polytope, polytope_distance
from afb_dag.geometry.spatial.vectors import (
    Vec,
    add,
    corners,
    dot,
    length,
    put,
    put_corners,
    scaled,
    sub,
)
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.proof.excess import RELATIVE_GAP, ErrorBound, StopRule, is_near

MAX_LEVELS = 120
"""Enough halvings to bring a triangle down to the precision of its coordinates."""
MAX_FAULTS = 1000
"""Each fault costs a stretch or a patch, and the next proof finds the rest."""


@compiled
def farthest(polytopes: PackedPolytopes, surface: Floats, rule: StopRule) -> ErrorBound:
    """`surface` is (n, 3, 3). It is quickest where consecutive triangles are neighbours."""
    triangles = polytopes.triangles
    planes = polytopes.planes
    starts = polytopes.starts
    found = 0.0
    bound = 0.0
    at = (0.0, 0.0, 0.0)
    faults = np.empty((MAX_FAULTS, 3))
    fault_count = 0
    stack = np.empty((MAX_LEVELS + 2, 3, 3))
    polytope = as_int(0)
    centre = (0.0, 0.0, 0.0)
    distance = math.inf
    for index in range(len(surface)):
        a, b, c = corners(surface, index)
        put_corners(stack, as_int(0), a, b, c)
        top = 1
        while top and fault_count < MAX_FAULTS:
            top -= 1
            a, b, c = corners(stack, top)
            enough = max(rule.floor, found + max(rule.gap, found * RELATIVE_GAP))
            upper = distance + _reach(centre, a, b, c)  # The last centre often settles this triangle too.
            if upper > enough:
                centre = scaled(add(add(a, b), c), 1 / 3)
                distance, polytope = nearest_polytope(
                    polytopes, centre, polytope, found if rule.fault == math.inf else enough / 4
                )
                upper = distance + _reach(centre, a, b, c)
                if distance > found and rule.fault == math.inf:
                    found = distance
                    at = centre
            if upper > enough:
                first = starts[polytope]
                end = starts[polytope + 1]
                upper = 0.0
                for corner in (a, b, c):
                    upper = max(upper, polytope_distance(triangles, planes, first, end, corner, math.inf))
            if upper <= enough or top >= MAX_LEVELS:
                bound = max(bound, upper)
            elif _reach(centre, a, b, c) < rule.apart and is_near(faults, fault_count, centre, rule.apart):
                continue
            elif distance > rule.fault and _reach(centre, a, b, c) < rule.apart:
                put(faults, fault_count, centre)
                fault_count += 1
            else:
                _bisect(stack, top, a, b, c)
                top += 2
    return ErrorBound(found, bound, at, faults[:fault_count], math.inf)


@internal
def _reach(point: Vec, a: Vec, b: Vec, c: Vec) -> float:
    a = sub(a, point)
    b = sub(b, point)
    c = sub(c, point)
    return math.sqrt(max(dot(a, a), dot(b, b), dot(c, c)))


@internal
def _bisect(stack: Floats, top: int, a: Vec, b: Vec, c: Vec) -> None:
    ab = length(sub(b, a))
    bc = length(sub(c, b))
    ca = length(sub(a, c))
    if bc > max(ab, ca):
        a, b, c = b, c, a
    elif ca > ab:
        a, b, c = c, a, b
    middle = scaled(add(a, b), 0.5)
    put_corners(stack, top, a, middle, c)
    put_corners(stack, top + 1, middle, b, c)
