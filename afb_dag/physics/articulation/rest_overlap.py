"""The place where two bodies already overlap at rest, such as a pin in its knuckle, which a sweep leaves out."""

from collections.abc import Callable

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import first_in_each_cell
from afb_dag.geometry.triangles import edge_lengths, halve_longest_edges
from afb_dag.model.arrays import Bools, Floats
from afb_dag.physics.articulation.body_queries import near_any, point_tree
from afb_dag.physics.articulation.kinematics import inverse

RESOLUTION = 0.01
"""The zone is resolved to this share of the moving body's longest side."""
MOST_PIECES = 20_000
WIDEST_MARGIN = 0.1
"""As a share of the moving body's longest side."""


class RestZone:
    """All that lies within `reach` of the `seeds`, which fill the surface of the overlap, in one body's frame."""

    def __init__(self, seeds: Floats, reach: float, spacing: float) -> None:
        self._seeds = point_tree(seeds)
        self._reach = reach
        self._spacing = spacing

    def holds(self, points: Floats) -> Bools:
        return self._near(points, 0.0)

    def outside(self, triangles: Floats) -> Floats:
        """The triangles, cut down to what lies outside the zone."""
        clear, near = split_triangles(triangles, self._spacing, lambda some: self._near(*_bounding_balls(some)))
        return np.concatenate([clear, near[~self.holds(near.mean(axis=1))]])

    def _near(self, points: Floats, radii: Floats | float) -> Bools:
        return near_any(self._seeds, np.ascontiguousarray(points), np.full(len(points), self._reach + radii))


def rest_zones(
    triangles: tuple[Floats, Floats],
    depths: tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]],
    still_from_moving: Floats,
    crossed: Floats,
    known: Floats,
    allowance: float,
) -> tuple[tuple[RestZone, RestZone], float, Floats]:
    """The zone in each body's frame, and the depth and place of the most buried point in the still one's.

    Pairs are (still, moving). `depths` tell how far points lie inside each body, `crossed` holds the rows of
    `crossings`, and `known` is one point of the overlap. The zone reaches as far beyond the overlap as that is deep,
    since a pin that turns in an uncut knuckle sweeps that much more.
    """
    moving_from_still = inverse(still_from_moving)
    placed = triangles[0], transform_points(still_from_moving, triangles[1])
    low = np.maximum(*(some.min(axis=(0, 1)) for some in placed))
    high = np.minimum(*(some.max(axis=(0, 1)) for some in placed))
    size = float(np.ptp(triangles[1], axis=(0, 1)).max())
    spacing = max(RESOLUTION * size, float(np.sqrt(16 * (high - low) @ np.roll(high - low, 1) / MOST_PIECES)))

    def in_both(some: Floats) -> Bools:
        return np.asarray(((some.max(axis=1) >= low) & (some.min(axis=1) <= high)).all(axis=1))

    on_still, on_moving = (_sites(split_triangles(some, spacing, in_both)[1], spacing) for some in placed)
    points = np.vstack([on_still, on_moving])
    buried = np.concatenate([depths[1](transform_points(moving_from_still, on_still)), depths[0](on_moving)])
    seeds = np.vstack([known, points[buried > allowance / 2], _along_lines(crossed[:, 2:5], crossed[:, 5:], spacing)])
    depth = float(buried.max(initial=0.0))
    place = points[np.argmax(buried)] if len(buried) else known
    reach = max(2 * allowance, min(depth, WIDEST_MARGIN * size)) + spacing
    return (
        (RestZone(seeds, reach, spacing), RestZone(transform_points(moving_from_still, seeds), reach, spacing)),
        depth,
        place,
    )


def split_triangles(
    triangles: Floats, longest: float, wanted: Callable[[Floats], Bools] | None = None
) -> tuple[Floats, Floats]:
    """Halve the `wanted` triangles until no edge is too long. Returns the unwanted pieces, and the short ones."""
    unwanted = [triangles[:0]]
    short = [triangles[:0]]
    while len(triangles):
        chosen = wanted(triangles) if wanted else np.ones(len(triangles), dtype=bool)
        unwanted.append(triangles[~chosen])
        triangles = triangles[chosen]
        long = edge_lengths(triangles).max(axis=1, initial=0.0) > longest
        short.append(triangles[~long])
        triangles = halve_longest_edges(triangles[long])
    return np.concatenate(unwanted), np.concatenate(short)


def one_per_cell(points: Floats, spacing: float) -> Floats:
    """One of the points from each cell of a grid."""
    return points[first_in_each_cell(points, spacing)]


def _sites(triangles: Floats, spacing: float) -> Floats:
    return one_per_cell(np.vstack([triangles.reshape(-1, 3), triangles.mean(axis=1)]), spacing / 3)


def _bounding_balls(triangles: Floats) -> tuple[Floats, Floats]:
    centres = triangles.mean(axis=1)
    return centres, np.linalg.norm(triangles - centres[:, None], axis=2).max(axis=1)


def _along_lines(starts: Floats, ends: Floats, spacing: float) -> Floats:
    counts = 1 + (2 * np.linalg.norm(ends - starts, axis=1) / spacing).astype(np.int64)
    line = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line] + 0.5) / counts[line]
    return one_per_cell(starts[line] + shares[:, None] * (ends - starts)[line], spacing / 3)
