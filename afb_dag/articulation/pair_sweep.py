"""The overlap of two surfaces, closed or not, at rest and along paths of one against the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afb_dag.articulation.crossing import crossings, triangle_tree
from afb_dag.articulation.rest_overlap import RestZone, rest_zones, thinned
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats, Mesh

TOUCH = 0.02
"""An overlap below this share of the allowed one is only a touch."""
ENCLOSED = 0.9
"""The winding number from which a point is in material. The inside of a box without a lid stays below it."""
MOST_PROBES = 3000


@dataclass(frozen=True, eq=False)
class Overlap:
    """`share` runs from 0 to 1 along the path, and `point_m` is in the still body's frame."""

    depth_m: float
    share: float
    point_m: Floats


@dataclass(frozen=True, eq=False)
class PathSweep:
    """`first` is where a collision begins, if there is one, and `grazing_m` the deepest overlap allowed before it."""

    first: Overlap | None
    deepest: Overlap | None
    grazing_m: float


@dataclass(frozen=True, eq=False)
class PairSweep:
    rest: Overlap | None
    paths: tuple[PathSweep, ...]


def sweep_pair(
    still: Mesh, moving: Mesh, at_rest: Floats | None, paths: Sequence[Floats], allowance_m: float
) -> PairSweep:
    """`at_rest` and each step of each path are `still_from_moving`. Without `at_rest`, no overlap is excused."""
    pair = SurfacePair(still, moving, at_rest, allowance_m)
    return PairSweep(pair.rest, tuple(pair.sweep(path) for path in paths))


class _Surface:
    """One body's triangles, without its `zone` of overlap at rest."""

    def __init__(self, mesh: Mesh, allowance: float, zone: RestZone | None = None) -> None:
        self.mesh, self.zone, self._allowance = mesh, zone, allowance
        triangles = mesh.vertices[mesh.faces]
        self.tree = triangle_tree(zone.outside(triangles) if zone else triangles)
        self._bounds = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)

    @cached_property
    def _queries(self) -> MeshQueries:
        return MeshQueries(self.mesh)

    @cached_property
    def probes(self) -> Floats:
        """Corners of triangles too small to cross anything deeply. Their depth in the other body stands in."""
        triangles = self.mesh.vertices[self.mesh.faces]
        edges = np.roll(triangles, -1, axis=1) - triangles
        doubled_areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
        narrow = doubled_areas < 8 * self._allowance * np.linalg.norm(edges, axis=2).max(axis=1)
        points = _few(self.mesh.vertices[np.unique(self.mesh.faces[narrow])], self._allowance)
        return points[~self.zone.holds(points)] if self.zone else points

    def depths(self, points: Floats) -> Floats:
        """How far each point lies in the material; zero outside it, or in the zone."""
        inside = np.flatnonzero(((points > self._bounds[0]) & (points < self._bounds[1])).all(axis=1))
        depths = np.zeros(len(points))
        if len(inside):
            inside = inside[np.abs(self._queries.winding_number(points[inside])) > ENCLOSED]
            distances, _, nearest = self._queries.closest(points[inside])
            depths[inside] = np.where(self.zone.holds(nearest), 0.0, distances) if self.zone else distances
        return depths


class SurfacePair:
    """Two surfaces, ready for many sweeps. What overlaps at rest by more than the allowance is left out of them."""

    def __init__(self, still: Mesh, moving: Mesh, at_rest: Floats | None, allowance_m: float) -> None:
        self._still, self._moving = _Surface(still, allowance_m), _Surface(moving, allowance_m)
        self._touch = TOUCH * allowance_m
        self.rest: Overlap | None = None
        self._grazing = 0.0
        if at_rest is not None:
            self._excuse(at_rest, allowance_m)
        self._limit = self._grazing + allowance_m

    def _excuse(self, at_rest: Floats, allowance_m: float) -> None:
        still, moving = self._still.mesh, self._moving.mesh
        corners = _few(still.vertices, allowance_m), _few(moving.vertices, allowance_m)
        self.rest = _deeper(self._crossing(at_rest, at_rest, self._touch), self._buried(at_rest, *corners, self._touch))
        self._grazing = self.rest.depth_m if self.rest else 0.0
        if self._grazing > allowance_m:
            crossed = crossings(self._still.tree, self._moving.tree, at_rest, at_rest, allowance_m, every=True)
            triangles, depths = (
                (self._still.tree.triangles, self._moving.tree.triangles),
                (self._still.depths, self._moving.depths),
            )
            still_zone, moving_zone, depth, place = rest_zones(triangles, depths, at_rest, crossed, allowance_m)
            self.rest = Overlap(depth, 0.0, place)
            self._still, self._moving = (
                _Surface(still, allowance_m, still_zone),
                _Surface(moving, allowance_m, moving_zone),
            )
            left = self._step(at_rest, at_rest, self._touch)
            self._grazing = left.depth_m if left else 0.0

    def collides(self, path: Floats) -> bool:
        return any(self._step(path[k], path[k + 1], self._limit) for k in range(len(path) - 1))

    def sweep(self, path: Floats) -> PathSweep:
        steps, depths = len(path) - 1, []
        first = deepest = None
        for k in range(steps):
            hit = self._step(path[k], path[k + 1], deepest.depth_m if deepest else self._touch)
            if hit and hit.depth_m > self._limit:
                deepest = Overlap(hit.depth_m, (k + hit.share) / steps, hit.point_m)
                first = first or self._onset(path, depths, deepest)
            elif not first:
                depths.append(hit.depth_m if hit else 0.0)
        before = depths[: int(first.share * steps)] if first else depths
        return PathSweep(first, deepest, max([self._grazing, *before]))

    def _onset(self, path: Floats, depths: list[float], hit: Overlap) -> Overlap:
        """Where the overlap that became a collision began to grow, given the `depths` of the steps before."""
        k = len(depths)
        while k and depths[k - 1] > max(depths[k - 2] if k > 1 else 0.0, self._grazing) + self._touch:
            k -= 1
        level = max(depths[k - 1] if k else 0.0, self._grazing) + self._touch
        early, late, point = 0.0, 1.0, hit.point_m
        for _ in range(12):
            middle = (early + late) / 2
            start, end = (path[k] + share * (path[k + 1] - path[k]) for share in (early, middle))
            if found := self._step(start, end, level):
                late, point = middle, found.point_m
            else:
                early = middle
        return Overlap(level, (k + early) / (len(path) - 1), point)

    def _step(self, start: Floats, end: Floats, floor: float) -> Overlap | None:
        """The deepest overlap above `floor` on the straight way between two poses."""
        crossed = self._crossing(start, end, self._touch)
        if crossed is None:
            return None
        deepest = crossed if crossed.depth_m > floor else None
        probes = self._still.probes, self._moving.probes
        if len(probes[0]) or len(probes[1]):
            travel = np.linalg.norm(
                transform_points(end - start, crossed.point_m @ start[:3, :3] - start[:3, 3] @ start[:3, :3])
            )
            count = int(np.clip(np.ceil(travel * TOUCH / self._touch / 4), 1, 8))
            for share in np.arange(1, count + 1) / count:
                if buried := self._buried(start + share * (end - start), *probes, floor):
                    deepest = _deeper(deepest, Overlap(buried.depth_m, float(share), buried.point_m))
        return deepest

    def _crossing(self, start: Floats, end: Floats, floor: float) -> Overlap | None:
        rows = crossings(self._still.tree, self._moving.tree, start, end, floor)
        return (
            Overlap(float(rows[-1, 0]), float(rows[-1, 1]), (rows[-1, 2:5] + rows[-1, 5:]) / 2) if len(rows) else None
        )

    def _buried(self, pose: Floats, on_still: Floats, on_moving: Floats, floor: float) -> Overlap | None:
        placed = transform_points(pose, on_moving)
        depths = np.concatenate(
            [self._moving.depths(transform_points(np.linalg.inv(pose), on_still)), self._still.depths(placed)]
        )
        if depths.max(initial=0.0) <= floor:
            return None
        return Overlap(float(depths.max()), 0.0, np.vstack([on_still, placed])[np.argmax(depths)])


def _deeper(first: Overlap | None, second: Overlap | None) -> Overlap | None:
    return first if second is None or (first and first.depth_m >= second.depth_m) else second


def _few(points: Floats, spacing: float) -> Floats:
    while len(points := thinned(points, spacing)) > MOST_PROBES:
        spacing *= 1.5
    return points
