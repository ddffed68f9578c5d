"""Every joint through its whole range, pair of bodies by pair, whatever the drives and contact filters say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import box_corners
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.joints import Passage
from afb_dag.model.results import Memo, uncached
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.kinematics import body_poses, roots
from afb_dag.physics.articulation.linkage import COARSE_STEPS, Leg, Linkage
from afb_dag.physics.articulation.pair_sweep import PairSweep, sweep_pair

Pair = tuple[str, str]
NEAR = 0.02
"""Bodies whose boxes stay farther apart than this share of their size are not swept, nor are their colliders."""
FILTERED = 0.25
"""Bodies that overlap at rest by more than this share of the allowed overlap do not collide in simulation."""
STATIONS = 5
"""The positions of one joint at which another is swept, in the search for joints that obstruct each other."""


@dataclass(frozen=True, eq=False)
class RestOverlap:
    """`point_m` is in the item's frame."""

    bodies: Pair
    depth_m: float
    allowed_m: float
    point_m: Floats


@dataclass(frozen=True, eq=False)
class Collision:
    """Two bodies first touch at the coordinate `first` of the leg's joint, at `point_m` in the item's frame."""

    bodies: Pair
    leg: Leg
    first: float
    point_m: Floats
    depth_m: float
    deepest: float
    allowed_m: float


@dataclass(frozen=True, eq=False)
class RestSweep:
    """What happens when each independent joint moves alone. Pairs have the larger body first."""

    overlaps: tuple[RestOverlap, ...]
    collisions: tuple[Collision, ...]
    passages: tuple[Passage, ...]

    @property
    def filtered_pairs(self) -> list[Pair]:
        return [overlap.bodies for overlap in self.overlaps if overlap.depth_m > FILTERED * overlap.allowed_m]


class Sweeper:
    """Sweeps `surfaces`, a mesh per body in its own frame. `memo` keeps the work on each pair."""

    def __init__(
        self, linkage: Linkage, surfaces: Mapping[str, Mesh], thresholds: JointThresholds, memo: Memo = uncached
    ) -> None:
        self.linkage = linkage
        self.surfaces = surfaces
        self.thresholds = thresholds
        self.memo = memo
        self._corners = {name: box_corners(mesh.vertices) for name, mesh in surfaces.items()}
        self._sides = {name: np.sort(np.ptp(corners, axis=0)) for name, corners in self._corners.items()}
        self._rest = body_poses(linkage.scene, linkage.mechanism, linkage.rest)
        self._roots = roots(linkage.scene, linkage.mechanism)
        self._boxes: dict[tuple[Leg, str], Floats] = {}

    @cached_property
    def pairs(self) -> list[Pair]:
        """The bodies that move against each other and can come near."""
        names = sorted(self.surfaces, key=lambda name: -np.linalg.norm(self._sides[name]))
        reach = {name: self._reach(name) for name in names}
        near = (pair for pair in combinations(names, 2) if _boxes_meet(reach[pair[0]], reach[pair[1]]))
        return [pair for pair in near if self._is_loose(pair) or self.linkage.joints_between(*pair)]

    def has_one_freedom(self, pair: Pair) -> bool:
        return len(self.linkage.drivers_between(*pair)) == 1 and not self._is_loose(pair)

    def _is_loose(self, pair: Pair) -> bool:
        return self._roots[pair[0]] != self._roots[pair[1]]

    def allowance(self, pair: Pair) -> float:
        width = min(self._sides[name][1] for name in pair)
        return float(min(self.thresholds.overlap_mm * 1e-3, self.thresholds.overlap_share * width))

    def path(self, pair: Pair, leg: Leg) -> Floats:
        return self.linkage.relative_path(leg, *pair, self._corners[pair[1]])

    def at_rest(self, pair: Pair) -> Floats:
        return np.asarray(np.round(np.linalg.solve(self._rest[pair[0]], self._rest[pair[1]]), 10) + 0.0)

    def from_rest(self, every_pair: bool = True) -> RestSweep:
        """Without `every_pair`, only of the bodies between which there is one degree of freedom."""
        overlaps = []
        collisions = list[Collision]()
        passages = []
        for pair in self.pairs if every_pair else filter(self.has_one_freedom, self.pairs):
            legs = [leg for driver in self.linkage.drivers_between(*pair) for leg in self.linkage.legs(driver)]
            legs = legs or [Leg(name, self.linkage.rest[name]) for name in self.linkage.drivers[:1]]
            legs = [leg for leg in legs if self._come_near(pair, leg)]
            if not legs:
                continue
            allowed = self.allowance(pair)
            swept = self.sweep(pair, legs, allowed)
            found = {collision.leg: collision for collision in self.collisions(pair, legs, swept, allowed)}
            collisions += found.values()
            if swept.rest:
                point = transform_points(self._rest[pair[0]], swept.rest.point_m)
                overlaps.append(RestOverlap(pair, swept.rest.depth_m, allowed, point))
            if not swept.rest or swept.rest.depth_m <= allowed:
                for leg, path in zip(legs, swept.paths, strict=True):
                    passages.append(
                        Passage(pair, leg.joint, found[leg].first if leg in found else leg.end, path.grazing_m)
                    )
        return RestSweep(tuple(overlaps), tuple(collisions), tuple(passages))

    def obstructions(self, known: Sequence[Collision]) -> list[Collision]:
        """For each pair that several joints move and `known` lacks, a collision with those joints away from rest."""
        found = []
        for pair in self.pairs:
            if any(collision.bodies == pair for collision in known):
                continue
            if legs := [leg for leg in self._crossed_legs(pair) if self._come_near(pair, leg)]:
                allowed = self.allowance(pair)
                found += self.collisions(pair, legs, self.sweep(pair, legs, allowed), allowed)[:1]
        return found

    def sweep(self, pair: Pair, legs: Sequence[Leg], allowance_m: float, excuse_rest: bool = True) -> PairSweep:
        paths = tuple(self.path(pair, leg) for leg in legs)
        at_rest = self.at_rest(pair) if excuse_rest else None
        return self.memo(sweep_pair, self.surfaces[pair[0]], self.surfaces[pair[1]], at_rest, paths, allowance_m)

    def collisions(self, pair: Pair, legs: Sequence[Leg], swept: PairSweep, allowed_m: float) -> list[Collision]:
        found = []
        for leg, path in zip(legs, swept.paths, strict=True):
            if path.first and path.deepest:
                start = self.linkage.rest[leg.joint]
                first, deepest = (start + hit.share * (leg.end - start) for hit in (path.first, path.deepest))
                item_from_still = self.linkage.poses(Leg(leg.joint, first, leg.others), 1)[pair[0]][-1]
                point = transform_points(item_from_still, path.first.point_m)
                found.append(Collision(pair, leg, first, point, path.deepest.depth_m, deepest, allowed_m))
        return found

    def _crossed_legs(self, pair: Pair) -> Iterator[Leg]:
        """Each joint's legs with all the pair's other joints at one share of their ranges. For two, that is a grid."""
        drivers = self.linkage.drivers_between(*pair)
        for share in np.linspace(0, 1, STATIONS) if len(drivers) > 1 else ():
            held = {name: float(np.interp(share, (0, 1), self.linkage.ranges[name])) for name in drivers}
            for driver in drivers:
                others = tuple((name, q) for name, q in held.items() if name != driver and q != self.linkage.rest[name])
                yield from (Leg(driver, leg.end, others) for leg in self.linkage.legs(driver) if others)

    def _come_near(self, pair: Pair, leg: Leg) -> bool:
        return _boxes_meet(self._step_boxes(pair[0], leg), self._step_boxes(pair[1], leg))

    def _reach(self, body: str) -> Floats:
        """A box around everywhere that the body gets. It is unbounded where several joints move the body."""
        drivers = self.linkage.drivers_between(self._roots[body], body) or self.linkage.drivers[:1]
        if len(drivers) != 1:
            return np.outer([-np.inf, np.inf], np.ones(3))
        boxes = np.hstack([self._step_boxes(body, Leg(drivers[0], end)) for end in self.linkage.ranges[drivers[0]]])
        return np.array([boxes[0].min(axis=0), boxes[1].max(axis=0)])

    def _step_boxes(self, body: str, leg: Leg) -> Floats:
        """The low and high corners of a box around each coarse step, padded for the arc and for the collider."""
        if (leg, body) not in self._boxes:
            poses = self.linkage.poses(leg, COARSE_STEPS)[body]
            corners = poses[:, :3, :3] @ self._corners[body].T + poses[:, :3, 3:]
            pad = NEAR * self._sides[body][2] + np.abs(np.diff(corners, 2, axis=0)).max() / 4
            steps = np.concatenate([corners[1:], corners[:-1]], axis=2)
            self._boxes[leg, body] = np.array([steps.min(axis=2) - pad, steps.max(axis=2) + pad])
        return self._boxes[leg, body]


def _boxes_meet(first: Floats, second: Floats) -> bool:
    """Each holds low corners, then high ones. Where there are several boxes, those of one index are compared."""
    return bool(((first[0] <= second[1]) & (second[0] <= first[1])).all(axis=-1).any())
