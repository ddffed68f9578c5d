"""The surface point that lies farthest from a set of convex shapes, by branch and bound.

The distance to one convex shape is convex, so over a triangle it peaks at a corner.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.vectors import (
    Vec,
    add,
    closest_on_triangle,
    corners,
    dot,
    height,
    length,
    put,
    put_corners,
    row,
    scaled,
    sub,
)
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.physics.collision.proof.excess import RELATIVE_GAP, Goal, Outcome, is_near

MAX_LEVELS = 120
MAX_FAULTS = 1000


class Shell(NamedTuple):
    """A convex polytope: its `corners`, its `triangles` as (n, 3, 3), and a plane per triangle."""

    corners: Floats
    triangles: Floats
    planes: Floats


class Shells(NamedTuple):
    """Several polytopes, whose rows run between consecutive `starts`, with the `lows` and `highs` of their boxes."""

    triangles: Floats
    planes: Floats
    starts: Ints
    lows: Floats
    highs: Floats


def shell_of(mesh: Mesh) -> Shell:
    """Each plane is placed on the outermost corner, so a badly rounded normal can never cut the polytope."""
    triangles = mesh.vertices[mesh.faces]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    sizes = np.linalg.norm(normals, axis=1)
    normals = normals[sizes > 0] / sizes[sizes > 0, None]
    planes = np.column_stack([normals, (mesh.vertices @ normals.T).max(axis=0, initial=-np.inf)])
    return Shell(mesh.vertices, triangles[sizes > 0], planes)


def pack(shells: Sequence[Shell]) -> Shells:
    points = np.concatenate([shell.corners for shell in shells])
    firsts = np.cumsum([0] + [len(shell.corners) for shell in shells[:-1]])
    return Shells(
        np.concatenate([shell.triangles for shell in shells]),
        np.concatenate([shell.planes for shell in shells]),
        np.cumsum([0] + [len(shell.planes) for shell in shells]),
        np.minimum.reduceat(points, firsts),
        np.maximum.reduceat(points, firsts),
    )


@internal
def _foot(triangles: Floats, planes: Floats, first: int, end: int, point: Vec, limit: float) -> tuple[float, Vec]:
    most = 0.0
    for face in range(first, end):
        most = max(most, height(planes, face, point))
        if most > limit:
            return most, point
    if most < 1e-12:
        return 0.0, point
    least = math.inf
    foot = point
    for face in range(first, end):
        # The nearest point lies on a face that looks at the query. Rounding may hide one that it only grazes.
        if height(planes, face, point) > -1e-7:
            a, b, c = corners(triangles, face)
            other = closest_on_triangle(point, a, b, c)
            squared = dot(sub(point, other), sub(point, other))
            if squared < least:
                least = squared
                foot = other
    return math.sqrt(least), foot


@internal
def polytope_distance(triangles: Floats, planes: Floats, first: int, end: int, point: Vec, limit: float) -> float:
    """The distance to the polytope in these rows, or any value above `limit` where it is farther than that."""
    return _foot(triangles, planes, first, end, point, limit)[0]


@compiled
def toward_shell(triangles: Floats, planes: Floats, point: Floats, limit: float) -> tuple[float, Vec]:
    """The distance to a polytope and the nearest point of it, unless it is farther than `limit`."""
    return _foot(triangles, planes, as_int(0), len(planes), (point[0], point[1], point[2]), limit)


@internal
def _nearest_shell(shells: Shells, point: Vec, hint: int, enough: float) -> tuple[float, int]:
    """The nearest polytope and the distance to it, or the first that is near `enough`."""
    triangles, planes, starts, lows, highs = shells
    least = polytope_distance(triangles, planes, starts[hint], starts[hint + 1], point, math.inf)
    best = hint
    for shell in range(len(lows)):
        if least <= enough:
            break
        below = sub(row(lows, shell), point)
        above = sub(point, row(highs, shell))
        if shell != hint and max(below[0], below[1], below[2], above[0], above[1], above[2]) < least:
            distance = polytope_distance(triangles, planes, starts[shell], starts[shell + 1], point, least)
            if distance < least:
                least = distance
                best = shell
    return least, best


@compiled
def shell_distances(shells: Shells, points: Floats, enough: float) -> tuple[Floats, Ints]:
    """Each point's distance to the nearest polytope, and which that is. Up to `enough`, any near one may answer."""
    distances = np.empty(len(points))
    which = np.empty(len(points), np.int64)
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint = _nearest_shell(shells, row(points, index), hint, enough)
        which[index] = hint
    return distances, which


@compiled
def farthest(shells: Shells, surface: Floats, goal: Goal) -> Outcome:
    """`surface` is (n, 3, 3). It is quickest where consecutive triangles are neighbours."""
    triangles = shells.triangles
    planes = shells.planes
    starts = shells.starts
    found = 0.0
    bound = 0.0
    at = (0.0, 0.0, 0.0)
    faults = np.empty((MAX_FAULTS, 3))
    faulty = 0
    stack = np.empty((MAX_LEVELS + 2, 3, 3))
    shell = as_int(0)
    centre = (0.0, 0.0, 0.0)
    distance = math.inf
    for index in range(len(surface)):
        a, b, c = corners(surface, index)
        put_corners(stack, as_int(0), a, b, c)
        top = 1
        while top and faulty < MAX_FAULTS:
            top -= 1
            a, b, c = corners(stack, top)
            enough = max(goal.floor, found + max(goal.gap, found * RELATIVE_GAP))
            upper = distance + _reach(centre, a, b, c)  # The last centre often settles this triangle too.
            if upper > enough:
                centre = scaled(add(add(a, b), c), 1 / 3)
                distance, shell = _nearest_shell(shells, centre, shell, found if goal.fault == math.inf else enough / 4)
                upper = distance + _reach(centre, a, b, c)
                if distance > found and goal.fault == math.inf:
                    found = distance
                    at = centre
            if upper > enough:
                first = starts[shell]
                end = starts[shell + 1]
                upper = 0.0
                for corner in (a, b, c):
                    upper = max(upper, polytope_distance(triangles, planes, first, end, corner, math.inf))
            if upper <= enough or top >= MAX_LEVELS:
                bound = max(bound, upper)
            elif _reach(centre, a, b, c) < goal.apart and is_near(faults, faulty, centre, goal.apart):
                continue
            elif distance > goal.fault and _reach(centre, a, b, c) < goal.apart:
                put(faults, faulty, centre)
                faulty += 1
            else:
                _bisect(stack, top, a, b, c)
                top += 2
    return Outcome(found, bound, at, faults[:faulty])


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
