"""Convex polytopes as corners, triangles and planes, and distances to them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.meshes import triangle_areas
from afb_dag.geometry.spatial.vectors import Vec, closest_on_triangle, corners, dot, height, row, sub
from afb_dag.model.arrays import Floats, Ints, Mesh

ON_FACE = 1e-12
"""A point that is no farther than this above any face is inside."""
GRAZING = 1e-7
"""A point may be nearest to a face although rounding puts it this far below that face's plane."""
_NORMAL_DECIMALS = 9
"""Normals that agree to this many decimals are those of one face."""


class Polytope(NamedTuple):
    """A convex polytope: its `corners`, its `triangles` as (n, 3, 3), and a plane per triangle."""

    corners: Floats
    triangles: Floats
    planes: Floats

    @property
    def areas(self) -> Floats:
        return triangle_areas(self.triangles)


class PackedPolytopes(NamedTuple):
    """Several polytopes, whose rows run between consecutive `starts`, with the `lows` and `highs` of their boxes."""

    triangles: Floats
    planes: Floats
    starts: Ints
    lows: Floats
    highs: Floats


def polytope_of(mesh: Mesh) -> Polytope:
    """Each plane is placed on the outermost corner, so a badly rounded normal can never cut the polytope."""
    triangles = mesh.vertices[mesh.faces]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    sizes = np.linalg.norm(normals, axis=1)
    normals = normals[sizes > 0] / sizes[sizes > 0, None]
    planes = np.column_stack([normals, (mesh.vertices @ normals.T).max(axis=0, initial=-np.inf)])
    return Polytope(mesh.vertices, triangles[sizes > 0], planes)


def pack(polytopes: Sequence[Polytope]) -> PackedPolytopes:
    points = np.concatenate([polytope.corners for polytope in polytopes])
    firsts = np.cumsum([0] + [len(polytope.corners) for polytope in polytopes[:-1]])
    return PackedPolytopes(
        np.concatenate([polytope.triangles for polytope in polytopes]),
        np.concatenate([polytope.planes for polytope in polytopes]),
        np.cumsum([0] + [len(polytope.planes) for polytope in polytopes]),
        np.minimum.reduceat(points, firsts),
        np.maximum.reduceat(points, firsts),
    )


def distinct_planes(planes: Floats) -> Floats:
    """The first plane with each normal."""
    first = np.unique(planes[:, :3].round(_NORMAL_DECIMALS), axis=0, return_index=True)[1]
    return planes[np.sort(first)]


def touching_planes(planes: Floats, points: Floats) -> Floats:
    """The planes, each moved until it touches the points."""
    columns = np.ascontiguousarray(points.T)
    return np.column_stack([planes[:, :3], [(normal @ columns).max() for normal in planes[:, :3]]])


def shifted(planes: Floats, distance: float) -> Floats:
    """The planes, moved outward."""
    return planes + np.array([0.0, 0.0, 0.0, distance])


def plane_heights(planes: Floats, points: Floats) -> Floats:
    """Each point's greatest height over the planes, which is negative inside them all."""
    return np.asarray((planes[:, :3] @ points.T - planes[:, 3:]).max(axis=0, initial=-np.inf))


@internal
def _foot(triangles: Floats, planes: Floats, first: int, end: int, point: Vec, limit: float) -> tuple[float, Vec]:
    most = 0.0
    for face in range(first, end):
        most = max(most, height(planes, face, point))
        if most > limit:
            return most, point
    if most < ON_FACE:
        return 0.0, point
    least = math.inf
    foot = point
    for face in range(first, end):
        # The nearest point lies on a face that looks at the query.
        if height(planes, face, point) > -GRAZING:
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
def nearest_on_polytope(triangles: Floats, planes: Floats, point: Floats, limit: float) -> tuple[float, Vec]:
    """The distance to a polytope and the nearest point of it, unless it is farther than `limit`."""
    return _foot(triangles, planes, as_int(0), len(planes), (point[0], point[1], point[2]), limit)


@internal
def nearest_polytope(polytopes: PackedPolytopes, point: Vec, hint: int, enough: float) -> tuple[float, int]:
    """The nearest polytope and the distance to it, or the first that is near `enough`."""
    triangles, planes, starts, lows, highs = polytopes
    least = polytope_distance(triangles, planes, starts[hint], starts[hint + 1], point, math.inf)
    best = hint
    for polytope in range(len(lows)):
        if least <= enough:
            break
        below = sub(row(lows, polytope), point)
        above = sub(point, row(highs, polytope))
        if polytope != hint and max(below[0], below[1], below[2], above[0], above[1], above[2]) < least:
            distance = polytope_distance(triangles, planes, starts[polytope], starts[polytope + 1], point, least)
            if distance < least:
                least = distance
                best = polytope
    return least, best


@compiled
def polytope_distances(polytopes: PackedPolytopes, points: Floats, enough: float) -> tuple[Floats, Ints]:
    """Each point's distance to the nearest polytope, and which that is. Up to `enough`, any near one may answer."""
    distances = np.empty(len(points))
    which = np.empty(len(points), np.int64)
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint = nearest_polytope(polytopes, row(points, index), hint, enough)
        which[index] = hint
    return distances, which


@compiled
def balls_entered(triangles: Floats, planes: Floats, balls: Floats) -> Ints:
    """The balls that a polytope enters. A ball is a row that starts with its centre and its radius."""
    found = np.empty(len(balls), np.int64)
    count = 0
    for index in range(len(balls)):
        radius = balls[index, 3]
        found[count] = index
        count += polytope_distance(triangles, planes, as_int(0), len(planes), row(balls, index), radius) < radius
    return found[:count]


@compiled
def first_touches(polytopes: PackedPolytopes, starts: Floats, steps: Floats, any_will_do: bool) -> Floats:
    """The share of its step after which each segment is first in a polytope, or infinity where it meets none."""
    _, planes, firsts, lows, highs = polytopes
    shares = np.full(len(starts), np.inf)
    for index in range(len(starts)):
        start = row(starts, index)
        step = row(steps, index)
        for polytope in range(len(lows)):
            apart = False
            for axis in range(3):
                apart |= start[axis] + max(step[axis], 0.0) < lows[polytope, axis]
                apart |= start[axis] + min(step[axis], 0.0) > highs[polytope, axis]
            if not apart:
                entry = _entry(planes, firsts[polytope], firsts[polytope + 1], start, step)
                shares[index] = min(shares[index], entry)
                if any_will_do and entry <= 1:
                    break
    return shares


@internal
def _entry(planes: Floats, first: int, end: int, start: Vec, step: Vec) -> float:
    enter = 0.0
    leave = 1.0
    for face in range(first, end):
        above = height(planes, face, start)
        rate = dot(row(planes, face), step)
        if above > 0 and above + rate > 0:
            return math.inf
        if above > 0:
            enter = max(enter, -above / rate)
        elif above + rate > 0:
            leave = min(leave, -above / rate)
    return enter if enter <= leave else math.inf
