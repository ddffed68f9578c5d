"""Passes over clouds of points that the processor can vectorise.

A cloud is a float32 array of five rows: x, y, z, one value per point, and a radius that makes the point a ball. Only
its first `count` columns are in use. Heights are those of a ball's lowest point.
"""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiler
from afb_dag.geometry.spatial.vectors import Vec
from afb_dag.model.arrays import Floats, Floats32, Ints

vectorised = compiler(fastmath=True, no_cpython_wrapper=True)
ROWS = 5
RADIUS = 4
FAR = np.float32(1e9)
ZERO = np.float32(0.0)


def cloud(points: Floats, values: Ints | float, radii: Floats | float = 0.0) -> Floats32:
    packed = np.empty((ROWS, len(points)), dtype=np.float32)
    packed[:3] = points.T
    packed[3] = values
    packed[RADIUS] = radii
    return packed


@vectorised
def column(points: Floats32, index: int) -> Vec:
    return np.float64(points[0, index]), np.float64(points[1, index]), np.float64(points[2, index])


@vectorised
def _single(normal: Vec) -> tuple[np.float32, np.float32, np.float32]:
    return np.float32(normal[0]), np.float32(normal[1]), np.float32(normal[2])


@vectorised
def weight_below(points: Floats32, count: int, normal: Vec, offset: float) -> float:
    x, y, z = _single(normal)
    limit = np.float32(offset)
    total = ZERO
    for index in range(count):
        weight = points[3, index]
        total += weight if x * points[0, index] + y * points[1, index] + z * points[2, index] <= limit else ZERO
    return np.float64(total)


@vectorised
def lowest(points: Floats32, count: int, normal: Vec) -> float:
    x, y, z = _single(normal)
    least = FAR
    for index in range(count):
        value = x * points[0, index] + y * points[1, index] + z * points[2, index] - points[RADIUS, index]
        least = value if value < least else least
    return np.float64(least)


@vectorised
def raise_to(points: Floats32, count: int, normal: Vec, offset: float, heights: Floats32) -> None:
    """Raise each point's height to its height above the plane."""
    x, y, z = _single(normal)
    limit = np.float32(offset)
    for index in range(count):
        value = x * points[0, index] + y * points[1, index] + z * points[2, index] - limit
        before = heights[index]
        heights[index] = value if value > before else before


@vectorised
def tally(points: Floats32, count: int, normal: Vec, offset: float, step: float, tallies: Floats32) -> None:
    """Add `step` to the tally of each point above the plane."""
    x, y, z = _single(normal)
    limit = np.float32(offset)
    amount = np.float32(step)
    for index in range(count):
        value = x * points[0, index] + y * points[1, index] + z * points[2, index] - points[RADIUS, index]
        tallies[index] += amount if value > limit else ZERO


@vectorised
def gather(points: Floats32, count: int, keys: Floats32, limit: float, kept: Floats32) -> int:
    """Copy the points whose key is at most the limit into `kept`, which may be `points`, and count them."""
    total = np.uint64(0)
    most = np.float32(limit)
    for index in range(count):
        if keys[index] <= most:
            for axis in range(ROWS):
                kept[axis, total] = points[axis, index]
            total += np.uint64(1)
    return as_int(total)


@vectorised
def heights_over(points: Floats32, count: int, planes: Floats) -> Floats32:
    """Each point's greatest height over the planes."""
    heights = np.empty(count, np.float32)
    for index in range(count):
        heights[index] = -FAR
    for plane in range(len(planes)):
        raise_to(points, count, (planes[plane, 0], planes[plane, 1], planes[plane, 2]), planes[plane, 3], heights)
    for index in range(count):
        heights[index] -= points[RADIUS, index]
    return heights


@vectorised
def select(points: Floats32, planes: Floats, margin: float) -> tuple[Floats32, int]:
    """A new cloud of the points within the margin of the planes, and their count."""
    heights = heights_over(points, points.shape[1], planes)
    count = 0
    for index in range(len(heights)):
        count += heights[index] <= np.float32(margin)
    kept = np.empty((ROWS, count), np.float32)
    return kept, gather(points, len(heights), heights, margin, kept)


@vectorised
def closest(points: Floats32, count: int, centre: Vec, metric: tuple[Vec, Vec, Vec]) -> int:
    """The point nearest to the centre, under a symmetric metric."""
    x, y, z = _single(centre)
    xx, xy, xz = _single(metric[0])
    _, yy, yz = _single(metric[1])
    zz = np.float32(metric[2][2])
    best = as_int(0x7FFFFFFFFFFFFFFF)
    for index in range(count):
        a = points[0, index] - x
        b = points[1, index] - y
        c = points[2, index] - z
        mixed = a * (xy * b + xz * c) + yz * b * c
        key = np.float32(abs(xx * a * a + yy * b * b + zz * c * c + mixed + mixed))
        # A positive float orders as its bits do, so one integer minimum finds the index too.
        best = min(best, as_int(key.view(np.int32)) << 32 | index)
    return best & 0xFFFFFFFF
