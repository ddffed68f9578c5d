"""Every joint through its whole range, pair of bodies by pair, whatever the drives and contact filters say.

Bodies between which there is one joint are always swept in full. The other pairs of a robot are bound to meet
somewhere, so they are swept only as far as the joint gets before anything stops it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import box_corners, extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.joints import Passage
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo, uncached
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.broad_phase import BroadPhase
from afb_dag.physics.articulation.contact_filter import Pair, filtered_pairs
from afb_dag.physics.articulation.kinematics import is_robot, roots
from afb_dag.physics.articulation.linkage import CHORD_ERROR_M, Leg, Linkage
from afb_dag.physics.articulation.links import INNER_TOLERANCE
from afb_dag.physics.articulation.pair_sweep import Leeway, Overlap, PairSweep, overlap_at_rest, sweep_pair
from afb_dag.physics.articulation.sockets import is_pinned, is_socket

NEAR = 0.02
"""Bodies whose boxes stay farther apart than this share of their size are not swept, nor are their colliders."""
FILTERED = 0.25
"""Bodies that overlap at rest by more than this share of the allowed overlap do not collide in simulation."""
STATIONS = 5
"""The positions of one joint at which another is swept, in the search for joints that obstruct each other."""
ROBOT_CHORD = 0.125
"""A robot's paths leave their arcs by up to this share of the allowed overlap. Its links sweep wide, and are many."""
RUB_WIDTH = 0.1
"""No overlap is a mere rub that is deeper than this share of the narrower body's width."""
STANDOFF = 0.15
"""A robot's colliders are kept clear until links that collide are about this share of their size from doing so."""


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
    """What happens when each independent joint moves alone. Pairs have the larger body first.

    `rubs` are overlaps that are too shallow to be collisions. `stops` are coordinates a little short of where a
    robot strikes itself, and `sockets` its links that sit in each other.
    """

    overlaps: tuple[RestOverlap, ...] = ()
    collisions: tuple[Collision, ...] = ()
    rubs: tuple[Collision, ...] = ()
    passages: tuple[Passage, ...] = ()
    stops: tuple[tuple[Leg, float], ...] = ()
    sockets: tuple[Pair, ...] = ()

    @property
    def deep_overlaps(self) -> list[RestOverlap]:
        return [overlap for overlap in self.overlaps if overlap.depth_m > FILTERED * overlap.allowed_m]

    @property
    def filtered_pairs(self) -> list[Pair]:
        return [*(overlap.bodies for overlap in self.deep_overlaps), *self.sockets]


class Sweeper:
    """Sweeps `surfaces`, a mesh per body in its own frame. `memo` keeps the work on each pair."""

    def __init__(
        self, linkage: Linkage, surfaces: Mapping[str, Mesh], thresholds: JointThresholds, memo: Memo = uncached
    ) -> None:
        self.linkage = linkage
        self.surfaces = surfaces
        self.thresholds = thresholds
        self.memo = memo
        self.is_robot = is_robot(linkage.scene, linkage.mechanism)
        self._corners = {name: box_corners(mesh.vertices) for name, mesh in surfaces.items()}
        self._sides = {name: np.sort(np.ptp(corners, axis=0)) for name, corners in self._corners.items()}
        self._names = sorted(surfaces, key=lambda name: -np.linalg.norm(self._sides[name]))
        self._roots = roots(linkage.scene, linkage.mechanism)

    @cached_property
    def _broad_phase(self) -> BroadPhase:
        corners = {name: self._corners[name] for name in self._names}
        return BroadPhase(self.linkage, corners, INNER_TOLERANCE if self.is_robot else NEAR)

    @cached_property
    def _near_legs(self) -> dict[Pair, dict[Leg, float]]:
        """The pairs that can move against each other and come near. With each leg, a share that is clear."""
        linkage = self.linkage
        near: dict[Pair, dict[Leg, float]] = defaultdict(dict, {pair: {} for pair in self._broad_phase.at_rest()})
        for leg in (leg for driver in linkage.drivers for leg in linkage.legs(driver)):
            moved = set(linkage.moved[leg.joint])
            for pair, share in self._broad_phase.along(leg).items():
                if moved & linkage.joints_between(*pair):
                    near[pair][leg] = share
        pairs = sorted(near, key=lambda pair: [*map(self._names.index, pair)])
        return {pair: near[pair] for pair in pairs if self._is_loose(pair) or linkage.joints_between(*pair)}

    @cached_property
    def _size_m(self) -> float:
        placed = [transform_points(self.linkage.rest_poses[name], box) for name, box in self._corners.items()]
        return float(extent(np.vstack(placed)).max())

    @cached_property
    def _filtered(self) -> set[frozenset[str]]:
        return set(map(frozenset, filtered_pairs(self.linkage.scene, self.linkage.mechanism)))

    def has_one_freedom(self, pair: Pair) -> bool:
        return len(self.linkage.drivers_between(*pair)) == 1 and not self._is_loose(pair)

    def blamed(self, collisions: Sequence[Collision]) -> list[Collision]:
        """Where a second joint or a loose body could move out of the way, the mechanism itself is not wrong."""
        return [hit for hit in collisions if self.has_one_freedom(hit.bodies)]

    def _is_loose(self, pair: Pair) -> bool:
        return self._roots[pair[0]] != self._roots[pair[1]]

    def leeway(self, pair: Pair) -> Leeway:
        width = min(self._sides[name][1] for name in pair)
        allowed = float(min(self.thresholds.overlap_mm * 1e-3, self.thresholds.overlap_share * width))
        # Rounded, so that a small edit to a third body seldom changes this pair's cache key.
        rub = float(f"{min(self.thresholds.rub_share * self._size_m, RUB_WIDTH * width):.2g}")
        return Leeway(allowed, max(allowed, rub))

    def path(self, pair: Pair, leg: Leg, leeway: Leeway | None = None) -> Floats:
        chord_m = max(CHORD_ERROR_M, self.is_robot * ROBOT_CHORD * (leeway or self.leeway(pair)).allowed_m)
        return self.linkage.relative_path(leg, *pair, self._corners[pair[1]], chord_m)

    def from_rest(self, every_pair: bool = True) -> RestSweep:
        """Without `every_pair`, only of the bodies between which there is one degree of freedom."""
        pairs = [pair for pair in self._near_legs if every_pair or self.has_one_freedom(pair)]
        stops: dict[Leg, Leg] = {}
        swept = {}
        # Neighbours come first, since they are the likeliest to stop a joint and so to spare the others.
        for pair in announced(sorted(pairs, key=lambda pair: len(self.linkage.joints_between(*pair))), " and ".join):
            swept[pair] = self._pair_from_rest(pair, stops)
        passages = [passage for pair in pairs for passage in swept[pair].passages]
        return RestSweep(
            tuple(overlap for pair in pairs for overlap in swept[pair].overlaps),
            tuple(hit for pair in pairs for hit in swept[pair].collisions),
            tuple(hit for pair in pairs for hit in swept[pair].rubs),
            tuple(self._up_to(stops, passages) if self.is_robot else passages),
            tuple((whole, shortened.end) for whole, shortened in stops.items()),
            tuple(socket for pair in pairs for socket in swept[pair].sockets),
        )

    def _pair_from_rest(self, pair: Pair, stops: dict[Leg, Leg]) -> RestSweep:
        """On a robot, `stops` shorten the legs, and gain the collisions that are found."""
        leeway = self.leeway(pair)
        legs = {leg: leg for leg in self._near_legs[pair]}
        if self.is_robot and not self.has_one_freedom(pair):
            still, moving = (self.surfaces[name] for name in pair)
            rest = self.memo(overlap_at_rest, still, moving, self.linkage.at_rest(*pair), leeway.allowed_m)
            alone = RestSweep(self._rest_overlaps(pair, rest))
            if not alone.deep_overlaps and is_socket(self.linkage, self.surfaces, pair, self.memo):
                return replace(alone, sockets=(pair,))
            if alone.filtered_pairs or frozenset(pair) in self._filtered:
                return alone
            legs = {stops.get(leg, leg): leg for leg in legs if self._gets_near(pair, leg, stops.get(leg, leg))}
        swept = self.sweep(pair, list(legs), leeway)
        found = {hit.leg: hit for hit in self.collisions(pair, list(legs), swept, leeway)}
        for hit in found.values() if self.is_robot else ():
            whole = legs[hit.leg]
            stops[whole] = min(stops.get(whole, whole), self._short_of(hit), key=self._travel)
        paths = dict(zip(legs, swept.paths, strict=True))
        rubs = [
            self._collision(pair, leg, path.rub, path.rub, leeway.allowed_m) for leg, path in paths.items() if path.rub
        ]
        passages = [
            Passage(pair, leg.joint, found[leg].first if leg in found else leg.end, path.grazing_m)
            for leg, path in paths.items()
            if not swept.rest or swept.rest.depth_m <= leeway.allowed_m
        ]
        result = RestSweep(self._rest_overlaps(pair, swept.rest), tuple(found.values()), tuple(rubs), tuple(passages))
        if self.is_robot and not result.deep_overlaps and is_pinned(self.linkage, self.surfaces, pair, self.memo):
            result = replace(result, sockets=(pair,))
        # A robot's link has far too many faces to be worth clearing from one that it never touches.
        untouched = result.filtered_pairs or frozenset(pair) in self._filtered
        return replace(result, passages=()) if self.is_robot and untouched else result

    def _rest_overlaps(self, pair: Pair, rest: Overlap | None) -> tuple[RestOverlap, ...]:
        if rest is None:
            return ()
        point = transform_points(self.linkage.rest_poses[pair[0]], rest.point_m)
        return (RestOverlap(pair, rest.depth_m, self.leeway(pair).allowed_m, point),)

    def _travel(self, leg: Leg) -> float:
        return abs(leg.end - self.linkage.rest[leg.joint])

    def _gets_near(self, pair: Pair, whole: Leg, shortened: Leg) -> bool:
        return self._travel(shortened) >= self._near_legs[pair][whole] * self._travel(whole)

    def _short_of(self, hit: Collision) -> Leg:
        """The leg up to the standoff before a collision, or half of the way there."""
        rest = self.linkage.rest[hit.leg.joint]
        path = self.path(hit.bodies, Leg(hit.leg.joint, hit.first))
        item_from_moving = self.linkage.pose(Leg(hit.leg.joint, hit.first), 1, hit.bodies[1])[-1]
        track = path[:, :3] @ np.linalg.solve(item_from_moving, [*hit.point_m, 1.0])
        way = np.linalg.norm(np.diff(track, axis=0), axis=1).sum()
        standoff = STANDOFF * np.mean([self._sides[name][2] for name in hit.bodies])
        return Leg(hit.leg.joint, float(hit.first + (rest - hit.first) * standoff / max(way, 2 * standoff)))

    def _up_to(self, stops: Mapping[Leg, Leg], passages: Sequence[Passage]) -> Iterator[Passage]:
        for passage in passages:
            legs = [Leg(passage.joint, end) for end in self.linkage.ranges[passage.joint]]
            lower, upper = (stops.get(leg, leg).end for leg in legs)
            yield replace(passage, end=min(max(passage.end, lower), upper))

    def obstructions(self, known: Sequence[Collision]) -> list[Collision]:
        """For each pair that several joints move and `known` lacks, a collision with those joints away from rest."""
        reach = np.array([self._reach(name) for name in self._names])
        meets = (reach[:, None, 0] <= reach[:, 1]).all(axis=2)
        settled = {collision.bodies for collision in known}
        found = []
        for one, other in np.argwhere(np.triu(meets & meets.T, 1)):
            pair = self._names[one], self._names[other]
            if pair in settled:
                continue
            if legs := [leg for leg in self._crossed_legs(pair) if self._broad_phase.come_near(pair, leg)]:
                leeway = self.leeway(pair)
                found += self.collisions(pair, legs, self.sweep(pair, legs, leeway), leeway)[:1]
        return found

    def sweep(self, pair: Pair, legs: Sequence[Leg], leeway: Leeway, excuse_rest: bool = True) -> PairSweep:
        paths = tuple(self.path(pair, leg, leeway) for leg in legs)
        at_rest = self.linkage.at_rest(*pair) if excuse_rest else None
        in_full = self.has_one_freedom(pair) or not self.is_robot
        still, moving = (self.surfaces[name] for name in pair)
        return self.memo(sweep_pair, still, moving, at_rest, paths, leeway, in_full)

    def collisions(self, pair: Pair, legs: Sequence[Leg], swept: PairSweep, leeway: Leeway) -> list[Collision]:
        return [
            self._collision(pair, leg, path.first, path.deepest, leeway.rub_m)
            for leg, path in zip(legs, swept.paths, strict=True)
            if path.first and path.deepest
        ]

    def _collision(self, pair: Pair, leg: Leg, first: Overlap, deepest: Overlap, allowed_m: float) -> Collision:
        start = self.linkage.rest[leg.joint]
        first_q, deepest_q = (start + hit.share * (leg.end - start) for hit in (first, deepest))
        point = transform_points(self.linkage.pose(Leg(leg.joint, first_q, leg.others), 1, pair[0])[-1], first.point_m)
        return Collision(pair, leg, first_q, point, deepest.depth_m, deepest_q, allowed_m)

    def _crossed_legs(self, pair: Pair) -> Iterator[Leg]:
        """Each joint's legs with all the pair's other joints at one share of their ranges. For two, that is a grid."""
        drivers = self.linkage.drivers_between(*pair)
        for share in np.linspace(0, 1, STATIONS) if len(drivers) > 1 else ():
            held = {name: float(np.interp(share, (0, 1), self.linkage.ranges[name])) for name in drivers}
            for driver in drivers:
                others = tuple((name, q) for name, q in held.items() if name != driver and q != self.linkage.rest[name])
                yield from (Leg(driver, leg.end, others) for leg in self.linkage.legs(driver) if others)

    def _reach(self, body: str) -> Floats:
        """A box around everywhere that the body gets. It is unbounded where several joints move the body."""
        drivers = self.linkage.drivers_between(self._roots[body], body)
        if len(drivers) > 1:
            return np.outer([-np.inf, np.inf], np.ones(3))
        return self._broad_phase.reach(body, [leg for driver in drivers for leg in self.linkage.legs(driver)])
