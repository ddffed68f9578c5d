"""The overlap of two surfaces, closed or not, at rest and along paths of one against the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.spatial.penetration import crossings
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.articulation.kinematics import inverse
from afb_dag.physics.articulation.rest_overlap import rest_zones
from afb_dag.physics.articulation.swept_surface import swept_surface
from afb_dag.physics.articulation.tunnelling import find_tunnelling

TOUCH = 0.02
"""An overlap below this share of the allowed one is only a touch."""
DEPTH_STEPS = 16
"""So many steps beyond a collision are tried for its depth. Deep overlaps are slow."""
ONSET_HALVINGS = 12
"""They place the first contact to within a four-thousandth of a step."""


@dataclass(frozen=True, eq=False)
class Overlap:
    """`share` runs from 0 to 1 along the path, and `point_m` is in the still body's frame."""

    depth_m: float
    share: float
    point_m: Floats


@dataclass(frozen=True, eq=False)
class PathSweep:
    """`first` is where a collision begins, if there is one, and `grazing_m` the deepest overlap allowed before it.

    `rub` is the deepest overlap before it that exceeds the allowance.
    """

    first: Overlap | None
    deepest: Overlap | None
    grazing_m: float
    rub: Overlap | None = None


@dataclass(frozen=True, eq=False)
class PairSweep:
    rest: Overlap | None
    paths: tuple[PathSweep, ...]


@dataclass(frozen=True)
class Leeway:
    """An overlap may grow by `allowed_m` without remark, and by `rub_m`, which is no less, without colliding."""

    allowed_m: float
    rub_m: float


def sweep_pair(
    still: Mesh, moving: Mesh, at_rest: Floats | None, paths: Sequence[Floats], leeway: Leeway, in_full: bool
) -> PairSweep:
    """`at_rest` and each step of each path are `still_from_moving`. Without `at_rest`, no overlap is excused."""
    pair = SurfacePair(still, moving, at_rest, leeway)
    return PairSweep(pair.rest, tuple(pair.sweep(path, in_full) for path in paths))


def overlap_at_rest(still: Mesh, moving: Mesh, at_rest: Floats, allowed_m: float) -> Overlap | None:
    """As `sweep_pair` finds it, without preparing for a sweep."""
    return SurfacePair(still, moving, None, Leeway(allowed_m, allowed_m)).at_rest(at_rest)


class SurfacePair:
    """Two surfaces, ready for many sweeps.

    A collision is an overlap that exceeds the one at rest by more than a rub. Where that at rest is itself more than
    the allowance, its zone is left out, and it counts as one allowance elsewhere. Parts that are too thin for such
    an overlap collide where they pass through each other.
    """

    def __init__(self, still: Mesh, moving: Mesh, at_rest: Floats | None, leeway: Leeway) -> None:
        allowance_m = leeway.allowed_m
        self._still = swept_surface(still, allowance_m)
        self._moving = swept_surface(moving, allowance_m)
        self._allowance = allowance_m
        self._touch = TOUCH * allowance_m
        self.rest = None if at_rest is None else self.at_rest(at_rest)
        self._grazing = self.rest.depth_m if self.rest else 0.0
        if at_rest is not None and self._grazing > allowance_m:
            self.rest = self._leave_out_zone(at_rest)
            left = self._step(at_rest, at_rest, self._touch)
            self._grazing = max(allowance_m, left.depth_m if left else 0.0)
        self._limit = self._grazing + leeway.rub_m

    def collides(self, path: Floats, likely_share: float = 1.0) -> bool:
        """The steps around `likely_share` of the path are tried first."""
        order = np.argsort(np.abs(np.arange(len(path) - 1) - likely_share * (len(path) - 1)))
        touching = []
        for k in order.tolist():
            rows = self._crossings(path[k], path[k + 1])
            if self._overlap(rows, path[k], path[k + 1], self._limit):
                return True
            if len(rows):
                touching.append(k)
        return self._tunnelling(path, touching) is not None

    def sweep(self, path: Floats, in_full: bool) -> PathSweep:
        """Every step is judged up to the first collision. Only `in_full` is its depth sought, and thin parts judged."""
        depth_steps = DEPTH_STEPS if in_full else 0
        steps = len(path) - 1
        passed: list[Overlap | None] = []
        touching = []
        first = deepest = None
        for k in range(steps):
            rows = self._crossings(path[k], path[k + 1])
            if len(rows):
                touching.append(k)
            hit = _on_path(self._overlap(rows, path[k], path[k + 1], self._touch), k, steps)
            if hit and hit.depth_m > self._limit:
                first = self._onset(path, [one.depth_m if one else 0.0 for one in passed], hit)
                deepest = self._deepest(path, hit, np.linspace(steps - 1, k, depth_steps, endpoint=False))
                break
            passed.append(hit)
        through = self._tunnelling(path, touching) if in_full else None
        if through and (first is None or through.share < first.share):
            first = through
            deepest = deepest or Overlap(through.depth_m, 1.0, through.point_m)
        grazed = reduce(_deeper, passed[: int(first.share * steps)] if first else passed, None)
        grazing = max(self._grazing, grazed.depth_m if grazed else 0.0)
        return PathSweep(first, deepest, grazing, grazed if grazing > self._grazing + self._allowance else None)

    def _deepest(self, path: Floats, deepest: Overlap, steps: Floats) -> Overlap:
        for k in np.unique(steps.round()).astype(int).tolist():
            deepest = _on_path(self._step(path[k], path[k + 1], deepest.depth_m), k, len(path) - 1) or deepest
        return deepest

    def _tunnelling(self, path: Floats, steps: Sequence[int]) -> Overlap | None:
        """Where thin parts first pass through each other in these steps. The depth is how far they then go on."""
        for step in steps:
            if found := find_tunnelling(*self._thin_faces, path, step, self._limit, self._touch):
                time, place, beyond = found
                return Overlap(beyond, (step + time) / (len(path) - 1), place)
        return None

    @cached_property
    def _thin_faces(self) -> tuple[TriangleTree, TriangleTree]:
        return self._still.thin_faces(self._limit), self._moving.thin_faces(self._limit)

    def at_rest(self, pose: Floats) -> Overlap | None:
        """Sample vertices find a piece that is buried whole, and so crosses nothing."""
        probes = self._still.rest_probes, self._moving.rest_probes
        found = _deeper(self._step(pose, pose, self._touch), self._buried(pose, pose, *probes, self._touch))
        # Two equal shapes in one place neither cross nor bury a vertex, but they share their middle.
        middle = self._moving.mesh.vertices.mean(axis=0, keepdims=True)
        placed = transform_points(pose, middle)
        depth = float(min(self._moving.depths(middle)[0], self._still.depths(placed)[0]))
        return _deeper(found, Overlap(depth, 0.0, placed[0]) if depth > self._allowance else None)

    def _leave_out_zone(self, at_rest: Floats) -> Overlap | None:
        still = self._still
        moving = self._moving
        crossed = crossings(still.tree, moving.tree, at_rest, at_rest, self._allowance, every=True)
        triangles = (still.tree.triangles, moving.tree.triangles)
        depths = (still.depths, moving.depths)
        assert self.rest is not None
        zones, depth, place = rest_zones(triangles, depths, at_rest, crossed, self.rest.point_m, self._allowance)
        self._still = still.without(zones[0])
        self._moving = moving.without(zones[1])
        return Overlap(depth, 0.0, place) if depth > self._allowance else self.rest

    def _onset(self, path: Floats, depths: list[float], hit: Overlap) -> Overlap:
        """Where the overlap that became a collision began to grow, given the `depths` of the steps before."""
        k = len(depths)
        while k and depths[k - 1] > max(depths[k - 2] if k > 1 else 0.0, self._grazing) + self._touch:
            k -= 1
        level = max(depths[k - 1] if k else 0.0, self._grazing) + self._touch
        early = 0.0
        late = 1.0
        point = hit.point_m
        for _ in range(ONSET_HALVINGS):
            middle = (early + late) / 2
            start, end = (path[k] + share * (path[k + 1] - path[k]) for share in (early, middle))
            if found := self._step(start, end, level):
                late = middle
                point = found.point_m
            else:
                early = middle
        return Overlap(level, (k + early) / (len(path) - 1), point)

    def _step(self, start: Floats, end: Floats, floor: float) -> Overlap | None:
        """The deepest overlap above `floor` on the straight way between two poses."""
        return self._overlap(self._crossings(start, end), start, end, floor)

    def _crossings(self, start: Floats, end: Floats) -> Floats:
        return crossings(self._still.tree, self._moving.tree, start, end, -self._touch)

    def _overlap(self, rows: Floats, start: Floats, end: Floats, floor: float) -> Overlap | None:
        if not len(rows):
            return None
        depth = float(rows[-1, 0])
        time = float(rows[-1, 1])
        place = (rows[-1, 2:5] + rows[-1, 5:]) / 2
        crossed = Overlap(depth, time, place) if depth > floor else None
        # Triangles that are small, or whose edges line up, cross only slightly however deep the bodies go.
        pose = start + time * (end - start)
        places = np.empty((0, 3))
        if depth > self._touch and not (self._still.is_coarse and self._moving.is_coarse):
            places = crossings(self._still.tree, self._moving.tree, pose, pose, self._touch, every=True)[:, 2:5]
        probes = self._still.probes(places), self._moving.probes(transform_points(inverse(pose), places))
        return _deeper(crossed, self._buried(start, end, *probes, floor))

    def _buried(self, start: Floats, end: Floats, on_still: Floats, on_moving: Floats, floor: float) -> Overlap | None:
        """The point of either body that gets deepest into the other on the way."""
        in_moving = (transform_points(inverse(pose), on_still) for pose in (start, end))
        depth, share, index = self._moving.deepest_on_way(*in_moving)
        found = Overlap(depth, share, on_still[index]) if depth > floor else None
        depth, share, index = self._still.deepest_on_way(*(transform_points(pose, on_moving) for pose in (start, end)))
        if depth <= floor:
            return found
        return _deeper(found, Overlap(depth, share, transform_points(start + share * (end - start), on_moving[index])))


def _on_path(hit: Overlap | None, step: int, steps: int) -> Overlap | None:
    """The overlap of one step, with its share of the whole path."""
    return hit and Overlap(hit.depth_m, (step + hit.share) / steps, hit.point_m)


def _deeper(first: Overlap | None, second: Overlap | None) -> Overlap | None:
    return first if second is None or (first and first.depth_m >= second.depth_m) else second
