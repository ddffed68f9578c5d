"""Three-vectors for compiled code. They are tuples, which numba keeps in registers, where arrays would allocate."""

import math

from afb_dag.geometry.compiling import internal
from afb_dag.geometry.frames import TINY
from afb_dag.model.arrays import Floats

Vec = tuple[float, float, float]
Triangle = tuple[Vec, Vec, Vec]


@internal
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@internal
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@internal
def along(start: Vec, direction: Vec, amount: float) -> Vec:
    return start[0] + amount * direction[0], start[1] + amount * direction[1], start[2] + amount * direction[2]


@internal
def between(start: Vec, end: Vec, share: float) -> Vec:
    return along(start, sub(end, start), share)


@internal
def scaled(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@internal
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@internal
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@internal
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@internal
def normalised(a: Vec) -> Vec:
    """The zero vector stays zero."""
    return scaled(a, 1.0 / (length(a) + TINY))


@internal
def row(array: Floats, index: int) -> Vec:
    return array[index, 0], array[index, 1], array[index, 2]


@internal
def put(array: Floats, index: int, a: Vec) -> None:
    array[index, 0], array[index, 1], array[index, 2] = a


@internal
def corners(triangles: Floats, index: int) -> Triangle:
    return (
        (triangles[index, 0, 0], triangles[index, 0, 1], triangles[index, 0, 2]),
        (triangles[index, 1, 0], triangles[index, 1, 1], triangles[index, 1, 2]),
        (triangles[index, 2, 0], triangles[index, 2, 1], triangles[index, 2, 2]),
    )


@internal
def put_corners(triangles: Floats, index: int, a: Vec, b: Vec, c: Vec) -> None:
    triangles[index, 0, 0], triangles[index, 0, 1], triangles[index, 0, 2] = a
    triangles[index, 1, 0], triangles[index, 1, 1], triangles[index, 1, 2] = b
    triangles[index, 2, 0], triangles[index, 2, 1], triangles[index, 2, 2] = c


@internal
def put_plane(planes: Floats, index: int, normal: Vec, offset: float) -> None:
    put(planes, index, normal)
    planes[index, 3] = offset


@internal
def height(planes: Floats, index: int, point: Vec) -> float:
    """How far the point lies outside one of (n, 4) planes."""
    return dot(row(planes, index), point) - planes[index, 3]


@internal
def highest(planes: Floats, point: Vec) -> tuple[float, int]:
    """The greatest height over the planes, and that plane."""
    best = -math.inf
    which = 0
    for index in range(len(planes)):
        above = height(planes, index, point)
        if above > best:
            best = above
            which = index
    return best, which


@internal
def closest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    edge = sub(b, a)
    return along(a, edge, min(1.0, max(0.0, dot(sub(point, a), edge) / (dot(edge, edge) + TINY))))


@internal
def closest_on_triangle(point: Vec, a: Vec, b: Vec, c: Vec) -> Vec:
    """The result lies on the triangle even where that has no area, so a distance to it is never too small."""
    ab = sub(b, a)
    ac = sub(c, a)
    ap = sub(point, a)
    normal = cross(ab, ac)
    whole = dot(normal, normal)
    of_b = dot(cross(ap, ac), normal)
    of_c = dot(cross(ab, ap), normal)
    if of_b > 0 and of_c > 0 and of_b + of_c < whole:
        return along(along(a, ab, of_b / whole), ac, of_c / whole)
    best = a
    least = math.inf
    for beyond, start, end in ((of_c <= 0, a, b), (of_b <= 0, a, c), (of_b + of_c >= whole, b, c)):
        if beyond:
            foot = closest_on_segment(point, start, end)
            gap = sub(point, foot)
            if dot(gap, gap) < least:
                best = foot
                least = dot(gap, gap)
    return best
