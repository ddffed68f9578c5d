"""Passes over clouds of points that the processor can vectorise.

A cloud is a float32 array of five rows: x, y, z, one value per point, and a radius that makes the point a ball. Only
its first `count` columns are in use. Heights are those of a ball's lowest point.
"""

import numpy as np

from afb_dag.geometry.compiling import as_int, compiler
from afb_dag.geometry.spatial.vectors import Vec, row
from afb_dag.model.arrays import Floats, Floats32, Ints

vectorised = compiler(fastmath=True, no_cpython_wrapper=True)
ROWS = 5
RADIUS = 4
FAR = np.float32(1e9)
ZERO = np.float32(0.0)
ONE = np.float32(1.0)
BLOCK = 512
"""So many points are ruled out together."""


def cloud(points: Floats | Floats32, values: Ints | float, radii: Floats | float = 0.0) -> Floats32:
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
def _ordered(bits: np.int32) -> np.int32:
    """Turns the bits of a float into an integer of the same order, and back. Only a minimum of integers vectorises."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@vectorised
def lowest(points: Floats32, count: int, normal: Vec) -> float:
    x, y, z = _single(normal)
    least = np.float32(FAR).view(np.int32)
    for index in range(count):
        value = x * points[0, index] + y * points[1, index] + z * points[2, index] - points[RADIUS, index]
        least = min(least, _ordered(np.float32(value).view(np.int32)))
    return np.float64(np.int32(_ordered(least)).view(np.float32))


@vectorised
def _raise_to(points: Floats32, first: int, normal: Vec, offset: float, limit: float, heights: Floats32) -> bool:
    """Raise the height of each point from `first` on to its height above the plane. True once all pass the limit."""
    x, y, z = _single(normal)
    left = ZERO
    for index in range(len(heights)):
        at = np.uint64(first + index)
        value = x * points[0, at] + y * points[1, at] + z * points[2, at] - np.float32(offset) - points[RADIUS, at]
        before = heights[index]
        value = value if value > before else before
        heights[index] = value
        left += ONE if value <= np.float32(limit) else ZERO
    return bool(left == 0)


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
def heights_over(points: Floats32, count: int, planes: Floats, limit: float) -> Floats32:
    """Each point's greatest height over the planes, or any height above the limit where it is above that.

    Neighbours in a cloud lie near each other, so the plane that rules out one block often rules out the next.
    """
    heights = np.full(count, -FAR)
    plane = 0
    for first in range(0, count, BLOCK):
        block = heights[first : first + BLOCK]
        for _ in range(len(planes)):
            if _raise_to(points, first, row(planes, plane), planes[plane, 3], limit, block):
                break
            plane = plane + 1 if plane + 1 < len(planes) else 0
    return heights


@vectorised
def select(points: Floats32, planes: Floats, margin: float) -> tuple[Floats32, int]:
    """A new cloud of the points within the margin of the planes, and their count."""
    heights = heights_over(points, points.shape[1], planes, margin)
    count = 0
    for index in range(len(heights)):
        count += heights[index] <= np.float32(margin)
    kept = np.empty((ROWS, count), np.float32)
    return kept, gather(points, len(heights), heights, margin, kept)


@vectorised
def weigh_only(points: Floats32, keys: Floats32, limit: float, weights: Floats32) -> None:
    """Each point's value where its key is at most the limit, and otherwise nothing."""
    for index in range(len(keys)):
        weight = points[3, index]
        weights[index] = weight if keys[index] <= np.float32(limit) else ZERO


@vectorised
def weighted_sum(points: Floats32, weights: Floats32, origin: Vec) -> tuple[float, Vec]:
    """The sum of the weights, and of the arms from the origin times these."""
    x, y, z = _single(origin)
    total = sum_x = sum_y = sum_z = ZERO
    for index in range(len(weights)):
        total += weights[index]
        sum_x += weights[index] * (points[0, index] - x)
        sum_y += weights[index] * (points[1, index] - y)
        sum_z += weights[index] * (points[2, index] - z)
    return np.float64(total), (np.float64(sum_x), np.float64(sum_y), np.float64(sum_z))


@vectorised
def spread_along(points: Floats32, weights: Floats32, centre: Vec, axis: int) -> Vec:
    """One row of the weighted second moment about the centre."""
    levers = np.empty(len(weights), np.float32)
    for index in range(len(weights)):
        levers[index] = weights[index] * (points[axis, index] - np.float32(centre[axis]))
    return weighted_sum(points, levers, centre)[1]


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
