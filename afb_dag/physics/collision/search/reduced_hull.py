"""A convex hull with few corners: the point that lies farthest outside is added until the rest are near enough."""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.polytope import Polytope, polytope_distance
from afb_dag.geometry.spatial.vectors import (
    Vec,
    along,
    corners,
    cross,
    dot,
    height,
    length,
    normalised,
    put,
    put_corners,
    row,
    scaled,
    sub,
)
from afb_dag.model.arrays import Floats, Ints
from afb_dag.physics.collision.search.clouds import vectorised

MAX_CORNERS = 34
"""The most at which even a fully triangulated hull has no more than 64 faces."""
MOST_PINS = 26
"""Pins leave some corners for the shape itself."""
NO_POINTS = np.empty((0, 3))
HELD = 1e-6
"""A point this near to a hull is held by it."""
FLAT = 1e-9
"""A point this near to a plane lies in it."""
OUTWARD_PULL = 1e-6
"""Among points that are equally far along a direction, this prefers a true corner to the middle of a face."""
KEY_OFFSET = 12.0
"""Puts every height between 8 and 16, where a float orders as its bits do."""
NO_LENGTH = 1e-15
"""Gives points that all coincide a direction."""
STEEP = 0.7
"""A line that is nearer to Z than this cosine is crossed with X instead."""
NO_LIMIT = 9.0
"""Farther than any two points of a body of size one."""
STILL_FARTHEST = 0.8
"""A face's distance dates from when it was made. Its point goes in unless the hull has since come this much nearer."""


def few_corner_hull(
    points: Floats, pins: Floats, error: float, thickness: float, most: int = MAX_CORNERS, holds: Floats = NO_POINTS
) -> Polytope:
    """A hull within about `error` of the points, where `most` corners allow it. The `pins` go in first, in order.

    Corners are then added for as long as one of `holds` is left outside.
    Points that lie in a plane or on a line are given the thickness, since no engine takes a flat hull.
    """
    points = np.concatenate([pins, points, holds])
    for _ in range(4):
        columns = np.ascontiguousarray(points.T)
        start, span, across = _simplex(columns)
        if span > thickness / 5:
            break
        shift = np.array(across) * thickness / 2
        points = np.stack([points - shift, points + shift], axis=1).reshape(-1, 3)
        pins = np.repeat(pins, 2, axis=0)
    # Thin points need a finer hull, or it would collapse into a wedge.
    inner = np.ascontiguousarray(holds.T)
    triangles, planes, used = _hull(columns, inner, start, min(len(pins), MOST_PINS), min(error, span / 3), most)
    return Polytope(points[used], triangles, planes)


def span_across(points: Floats) -> float:
    """Their thickness, across the plane of three that lie far apart."""
    return _simplex(np.ascontiguousarray(points.T))[1]


def exact_hull(points: Floats) -> Polytope:
    """The hull of a few points that span a volume."""
    faces, triangles, planes = hull_faces(points)
    return Polytope(points[_used(faces, len(faces))], triangles, planes)


@compiled
def hull_faces(points: Floats) -> tuple[Ints, Floats, Floats]:
    """The same as rows that start with three indices of the points, as triangles, and as planes."""
    columns = points.T.copy()
    faces, triangles, planes, gaps = _tetrahedron(columns, _simplex(columns)[0], len(points))
    count = as_int(4)
    for point in range(len(points)):
        count = _insert(columns, faces, triangles, planes, count, point, gaps)
    _enclose(columns, planes, count, _used(faces, count))
    return faces[:count], triangles[:count], planes[:count]


@vectorised
def _support(points: Floats, direction: Vec) -> int:
    """The point farthest along a unit direction."""
    best = as_int(-(1 << 62))
    for index in range(points.shape[1]):
        x = points[0, index]
        y = points[1, index]
        z = points[2, index]
        value = (
            x * (direction[0] + OUTWARD_PULL * x)
            + y * (direction[1] + OUTWARD_PULL * y)
            + z * (direction[2] + OUTWARD_PULL * z)
            + KEY_OFFSET
        )
        # The value's last bits make room for the index, so that one integer maximum finds both.
        key = as_int(np.float64(value).view(np.int64))
        best = max(best, key << 12 >> 1 & 0x7FFFFFFFFF000000 | index)
    return best & 0xFFFFFF


@internal
def _point(points: Floats, index: int) -> Vec:
    return points[0, index], points[1, index], points[2, index]


@compiled
def _simplex(points: Floats) -> tuple[tuple[int, int, int, int], float, Vec]:
    """Four extreme points, and the span of all points across the first three, with that direction."""
    a = b = as_int(0)
    for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        low = _support(points, scaled(axis, -1.0))
        high = _support(points, axis)
        if length(sub(_point(points, high), _point(points, low))) > length(sub(_point(points, b), _point(points, a))):
            a = low
            b = high
    origin = _point(points, a)
    line = normalised(along(sub(_point(points, b), origin), (1.0, 0.0, 0.0), NO_LENGTH))
    c = a
    across = normalised(cross(line, (0.0, 0.0, 1.0) if abs(line[2]) < STEEP else (1.0, 0.0, 0.0)))
    widest = FLAT
    for index in range(points.shape[1]):
        area = cross(line, sub(_point(points, index), origin))
        if dot(area, area) > widest * widest:
            c = index
            widest = length(area)
            across = normalised(area)
    low = _support(points, scaled(across, -1.0))
    high = _support(points, across)
    below = dot(across, sub(origin, _point(points, low)))
    above = dot(across, sub(_point(points, high), origin))
    return (a, b, c, low) if below > above else (b, a, c, high), below + above, across


@compiled
def _hull(
    points: Floats, holds: Floats, start: tuple[int, int, int, int], pins: int, error: float, most: int
) -> tuple[Floats, Floats, Ints]:
    faces, triangles, planes, gaps = _tetrahedron(points, start, most)
    count = as_int(4)
    for pin in range(pins):
        if count < 2 * most - 4:
            count = _insert(points, faces, triangles, planes, count, pin, gaps)
    for _ in range(most * most):
        best = as_int(0)
        for face in range(count):
            if faces[face, 3] < 0:
                faces[face, 3] = _support(points, row(planes, face))
                gaps[face] = _gap(triangles, planes, count, face, _point(points, faces[face, 3]), holds, error)
            if gaps[face] > gaps[best]:
                best = face
        if gaps[best] <= error or count >= 2 * most - 4:
            break
        point = faces[best, 3]
        before = gaps[best]
        gaps[best] = _gap(triangles, planes, count, best, _point(points, point), holds, error)
        if gaps[best] >= STILL_FARTHEST * before:
            count = _insert(points, faces, triangles, planes, count, point, gaps)
    used = _used(faces, count)
    _enclose(points, planes, count, used)
    return triangles[:count], planes[:count], used


@internal
def _tetrahedron(points: Floats, start: tuple[int, int, int, int], most: int) -> tuple[Ints, Floats, Floats, Floats]:
    """The first four faces, in arrays with room for `most` corners."""
    rows = 4 * most + 16
    faces = np.empty((rows, 4), np.int64)  # Three corners, and the point farthest beyond the face or -1.
    triangles = np.empty((rows, 3, 3))
    planes = np.empty((rows, 4))
    a, b, c, d = start
    for face, side in enumerate(((a, b, c), (b, a, d), (c, b, d), (a, c, d))):
        _put_face(points, faces, triangles, planes, face, side)
    return faces, triangles, planes, np.empty(rows)


@internal
def _enclose(points: Floats, planes: Floats, count: int, used: Ints) -> None:
    """Move each plane to the outermost corner, so that a badly rounded normal cannot cut the hull."""
    for face in range(count):
        for corner in used:
            planes[face, 3] = max(planes[face, 3], dot(row(planes, face), _point(points, corner)))


@internal
def _gap(triangles: Floats, planes: Floats, count: int, face: int, point: Vec, holds: Floats, error: float) -> float:
    """How far a face's farthest point is from the hull. Where the face cuts off one of `holds`, that is too far."""
    gap = polytope_distance(triangles, planes, as_int(0), count, point, NO_LIMIT)
    if holds.shape[1] and gap <= error:
        beyond = height(planes, face, _point(holds, _support(holds, row(planes, face))))
        if beyond > HELD and gap > HELD:
            return error + beyond
    return gap


@compiled
def _used(faces: Ints, count: int) -> Ints:
    used = np.empty(3 * count, np.int64)
    total = 0
    for face in range(count):
        for corner in range(3):
            new = True
            for seen in range(total):
                new &= used[seen] != faces[face, corner]
            used[total] = faces[face, corner]
            total += new
    return used[:total]


@internal
def _put_face(
    points: Floats, faces: Ints, triangles: Floats, planes: Floats, index: int, face: tuple[int, int, int]
) -> None:
    a = _point(points, face[0])
    b = _point(points, face[1])
    c = _point(points, face[2])
    faces[index, 0] = face[0]
    faces[index, 1] = face[1]
    faces[index, 2] = face[2]
    faces[index, 3] = -1
    put_corners(triangles, index, a, b, c)
    put(planes, index, normalised(cross(sub(b, a), sub(c, a))))
    planes[index, 3] = dot(row(planes, index), a)


@internal
def _insert(
    points: Floats, faces: Ints, triangles: Floats, planes: Floats, count: int, point: int, gaps: Floats
) -> int:
    """Replace the faces that see the point by a fan from it, and return the new number of faces."""
    edges = np.empty((3 * count, 2), np.int64)
    edge_count = 0
    kept = as_int(0)
    for face in range(count):
        if height(planes, face, _point(points, point)) > FLAT:
            for corner in range(3):
                edges[edge_count, 0] = faces[face, corner]
                edges[edge_count, 1] = faces[face, (corner + 1) % 3]
                edge_count += 1
            continue
        for entry in range(4):
            faces[kept, entry] = faces[face, entry]
            planes[kept, entry] = planes[face, entry]
        a, b, c = corners(triangles, face)
        put_corners(triangles, kept, a, b, c)
        gaps[kept] = gaps[face]
        kept += 1
    for edge in range(edge_count):
        on_horizon = kept < len(faces)
        for other in range(edge_count):
            on_horizon &= edges[edge, 0] != edges[other, 1] or edges[edge, 1] != edges[other, 0]
        if on_horizon:
            _put_face(points, faces, triangles, planes, kept, (edges[edge, 0], edges[edge, 1], point))
            kept += 1
    return kept
