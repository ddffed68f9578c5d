"""Proposing grasps from the visual surface alone, best first. Every one has a free approach."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_about, rotation_with_z, transform_points
from afb_dag.geometry.meshes import area_vectors, face_areas, sample_surface, transform_mesh
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.simulation.grasping.fitting import (
    CLEARANCE_M,
    SPARE_M,
    Candidate,
    GraspedSpan,
    fit_fingers,
    grasp_rotation,
)
from afb_dag.simulation.grasping.hands import TIP_M, Hand
from afb_dag.simulation.swept_volumes import is_free

MOST_CANDIDATES = 20
_MOST_FITS = 240
_MOST_SWEEPS = 120
"""The budget of each phase, which together keep a search to about a second."""
_OTHER_SIDE_RAD = np.radians(30)
"""An arm that cannot make one approach may well make another that is turned by this much."""
_TILTS_RAD = np.radians([40, -40, 80, -80])
_MOST_TILTED = 6
"""So many of the best proposals are also tilted about their closing line."""
_MOST_FROM_A_SIDE = 2
"""One to try, and one for when that fails."""
_SEED_SPACING_M = 0.007
"""A third of a pad's width, so that a handle gets several seeds."""
_LEAST_SEEDS = 800
_MOST_LIFT_SEEDS = 2000
_MOST_JOINT_SEEDS = 6000
"""A door is large and its handle small, so a joint gets more seeds than a loose item."""
_SEED_CELL = (0.01, 2, 3)
"""Seeds are one if they round alike: positions to this many metres, approaches to halves, closings to thirds."""
_MOST_SLANT = 0.75
_LEAST_SLANT = 0.2
"""Cosines between a normal and an approach. Above the first no pad gets a hold; above the second a tilted one may."""
_SPAN_SHARES = (1.0, 0.55, 0.3, 0.15)
"""Where a free path for the far finger is looked for, as shares of the opening: each about half of the last."""
_LEVER_M = 0.025
_HEIGHT_WEIGHT = 0.2
"""A grasp this far beside the centre of mass costs one unit. Height gives gravity no lever, and counts for less."""
_LEAST_DESCENT = 0.3
"""Only an approach that points down by this sine can gain height by backing off."""
_SLOPE_RAD = np.radians(40)
_SKEW_RAD = np.radians(20)
"""Each costs one unit: a slope well outside a common friction cone, and half of that between the two contacts."""
_PATCH_M = 0.004
_POINT_M = 0.001
"""A contact patch costs the first over its width, and the second keeps that finite for a point."""
_DEEP_SHARE = 0.4
"""A contact farther toward the fingertip than this share of `TIP_M` may slip off it."""
_ALIKE_M = 0.012
_ALIKE_CLOSING = 0.93
_ALIKE_APPROACH = 0.9
"""Grasps within about half a pad and 25 degrees (as cosines) of each other would pass or fail together."""
_TINY_AREA_M2 = 1e-15
"""Keeps a patch of faces without area from dividing by zero."""
_PAD_GIVE_M = 0.0015
"""What lies this close to a pad's first contact counts as touching it."""
_LIP = np.linspace(0, 2 * np.pi, 16, endpoint=False)


@dataclass(frozen=True, eq=False)
class GraspTarget:
    """Hold `graspable`, a part of `surface`, near `centre_m`. With a `world_from_item` it is lifted from a floor.

    Otherwise `centre_m` is None, and `leverage` gives the speed of each point when the joint moves: A p + b, as (3, 4).
    """

    surface: Mesh
    graspable: Mesh
    world_from_item: Floats | None = None
    centre_m: Floats | None = None
    leverage: Floats | None = None


def propose(target: GraspTarget, hand: Hand) -> tuple[Candidate, ...]:
    search = _ProposalSearch(target, hand)
    ranked = sorted(search.cups() if hand.is_suction else search.pinches(), key=lambda entry: entry[0])
    kept: list[Candidate] = []
    sweeps = 0
    for _, candidate in ranked:
        if len(kept) == MOST_CANDIDATES or sweeps == _MOST_SWEEPS:
            break
        if not any(_alike(candidate.item_from_grasp, other.item_from_grasp) for other in kept):
            sweeps += 1
            if search.reachable(candidate):
                kept.append(candidate)
    kept += _from_other_sides(search, kept, [candidate for _, candidate in ranked])
    back = np.linalg.inv(search.world_from_item)
    return tuple(Candidate(back @ one.item_from_grasp, one.width_m, one.opening_m) for one in kept)


def approaches_differ(first: Candidate, second: Candidate) -> bool:
    return bool(first.item_from_grasp[:3, 2] @ second.item_from_grasp[:3, 2] < np.cos(_OTHER_SIDE_RAD))


def _from_other_sides(search: "_ProposalSearch", best: list[Candidate], ranked: list[Candidate]) -> list[Candidate]:
    """The best proposals mostly share an approach. These come after them, so that those keep their signed names."""
    kept: list[Candidate] = []
    others = [one for one in ranked if best and approaches_differ(one, best[0])]
    for candidate in chain(others[: _MOST_SWEEPS // 4], search.tilted(best[:_MOST_TILTED])):
        crowded = sum(not approaches_differ(candidate, other) for other in kept) >= _MOST_FROM_A_SIDE
        known = any(_alike(candidate.item_from_grasp, other.item_from_grasp) for other in (*best, *kept))
        if not crowded and not known and search.reachable(candidate):
            kept.append(candidate)
    return kept


def seal_gaps_m(queries: MeshQueries, hand: Hand, frames: Floats) -> Floats:
    """For each of the (n, 4, 4) grasp frames, the range of the surface's depth under the cup's lip and middle."""
    radius = hand.gripper.cup_diameter_mm / 2e3
    back = hand.gripper.cup_length_mm / 1e3
    ring = np.column_stack(
        [radius * np.cos(_LIP), radius * np.sin(_LIP), np.full(len(_LIP), -back), np.ones(len(_LIP))]
    )
    origins = np.einsum("nij,kj->nki", frames[:, :3], ring)
    depths = queries.first_hit(origins, np.repeat(frames[:, :3, 2], len(_LIP), axis=0))[0].reshape(-1, len(_LIP)) - back
    return np.asarray(np.maximum(depths.max(axis=1), 0) - np.minimum(depths.min(axis=1), 0))


class _ProposalSearch:
    """Works in the world's frame, where the floor, if there is one, is z = 0."""

    def __init__(self, target: GraspTarget, hand: Hand) -> None:
        self.target = target
        self.hand = hand
        self.lifting = target.world_from_item is not None
        self.world_from_item = np.eye(4) if target.world_from_item is None else target.world_from_item
        self.surface = transform_mesh(self.world_from_item, target.surface)
        self.queries = MeshQueries(self.surface)
        graspable = transform_mesh(self.world_from_item, target.graspable)
        count = int(
            np.clip(
                face_areas(graspable).sum() / _SEED_SPACING_M**2,
                _LEAST_SEEDS,
                _MOST_LIFT_SEEDS if self.lifting else _MOST_JOINT_SEEDS,
            )
        )
        self.points, faces = sample_surface(graspable, count)
        self.normals = units(area_vectors(graspable)[faces])

    def cost(self, points: Floats, approaches: Floats) -> Floats:
        """Lifting is best from above, over the centre of mass; moving a joint, where the leverage is greatest."""
        if self.target.leverage is not None:
            velocities = points @ self.target.leverage[:, :3].T + self.target.leverage[:, 3]
            fastest = np.linalg.norm(
                self.points @ self.target.leverage[:, :3].T + self.target.leverage[:, 3], axis=1
            ).max()
            along = np.abs(np.einsum("ni,ni->n", units(velocities), approaches))
            return np.asarray(4 * (1 - np.linalg.norm(velocities, axis=1) / fastest) + 1 - along)
        offsets = points - transform_points(self.world_from_item, np.asarray(self.target.centre_m))
        return np.asarray(
            np.linalg.norm(offsets * [1, 1, _HEIGHT_WEIGHT], axis=1) / _LEVER_M + 0.5 * (1 - approaches @ DOWN)
        )

    def reachable(self, candidate: Candidate) -> bool:
        path = self.hand.path(candidate.opening_m)
        margin = self.hand.margin_m
        if self.lifting and path.lowest(candidate.item_from_grasp) < margin:
            return False
        return is_free(self.surface, candidate.item_from_grasp, path, margin)

    def cups(self) -> Iterator[tuple[float, Candidate]]:
        points = np.vstack([self.points] * 2)
        approaches = np.vstack([-self.normals, self.normals])
        outside = np.flatnonzero(self._open_behind(points - 1e-3 * approaches, approaches))
        costs = self.cost(points, approaches)
        best = outside[costs[outside].argsort(kind="stable")][: 4 * _MOST_FITS]
        frames = np.array([frame(rotation_with_z(approaches[i]), points[i]) for i in best]).reshape(-1, 4, 4)
        gaps = seal_gaps_m(self.queries, self.hand, frames) / (self.hand.gripper.cup_compliance_mm / 1e3)
        for index in np.flatnonzero(gaps <= 1):
            yield costs[best[index]] + gaps[index], Candidate(frames[index], 0.0, 0.0)

    def pinches(self) -> Iterator[tuple[float, Candidate]]:
        points, approaches, closings = self._seeds()
        order = self.cost(points, approaches).argsort(kind="stable")
        size_m, approach_steps, closing_steps = _SEED_CELL
        scaled = np.column_stack([points / size_m, approach_steps * approaches, closing_steps * np.abs(closings)])
        cells = scaled[order].round().astype(int)
        order = order[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
        # Half of the effort goes to the most promising seeds, and half is spread over the rest.
        rest = order[_MOST_FITS // 2 :]
        stride = max(1, math.ceil(2 * len(rest) / _MOST_FITS))
        for index in [*order[: _MOST_FITS // 2], *rest[::stride]]:
            fitted = self._fit(frame(grasp_rotation(approaches[index], closings[index]), points[index]))
            if fitted is not None:
                yield fitted

    def tilted(self, pinches: list[Candidate]) -> Iterator[Candidate]:
        for pinch, tilt in product([] if self.hand.is_suction else pinches, _TILTS_RAD):
            if fitted := self._fit(pinch.item_from_grasp @ frame(rotation_about((0, 1, 0), tilt))):
                yield fitted[1]

    def _seeds(self) -> tuple[Floats, Floats, Floats]:
        """Points with an approach and a closing direction, for which rays find a free path for each finger."""
        wanted = [np.broadcast_to(axis, self.points.shape) for axis in np.vstack([np.eye(3), -np.eye(3)])]
        if self.lifting:
            sideways = units(np.cross(self.normals, DOWN))
            wanted = [np.broadcast_to(DOWN, self.points.shape), sideways, -sideways, units(-self.points * [1, 1, 0])]
        seeds = []
        for direction in wanted:
            slant = np.einsum("ni,ni->n", self.normals, direction)[:, None]
            square = (np.abs(slant[:, 0]) < _MOST_SLANT) & direction.any(axis=1)
            tilted = square & (np.abs(slant[:, 0]) > _LEAST_SLANT)
            seeds.append(np.hstack([self.points, direction, units(self.normals - slant * direction)])[square])
            seeds.append(np.hstack([self.points, units(direction - slant * self.normals), self.normals])[tilted])
        points, approaches, closings = np.hsplit(np.vstack(seeds), 3)
        beside = self.hand.finger_m[1] / 2 + self.hand.margin_m
        # The source's faces may point either way.
        closings[~self._open_behind(points + beside * closings, approaches)] *= -1
        near = np.flatnonzero(self._open_behind(points + beside * closings, approaches))
        blocked = near
        for share in _SPAN_SHARES:
            far = points[blocked] - (share * self.hand.widest_m + beside) * closings[blocked]
            blocked = blocked[~self._open_behind(far, approaches[blocked])]
        kept = np.setdiff1d(near, blocked)
        return points[kept], approaches[kept], closings[kept]

    def _open_behind(self, points: Floats, approaches: Floats) -> Bools:
        return np.isinf(self.queries.first_hit(points, -approaches)[0])

    def _fit(self, pose: Floats) -> tuple[float, Candidate] | None:
        """Back off from the floor and from what would strike the palm, then centre the fingers on what they hold."""
        hand = self.hand
        spare = self.hand.margin_m + SPARE_M
        sunk = spare - hand.posture(hand.widest_m).blocks.lowest(pose) if self.lifting else 0.0
        if sunk > 0:
            if pose[2, 2] > -_LEAST_DESCENT or sunk / -pose[2, 2] > 2 * TIP_M:
                return None
            pose = pose @ frame(position=(0, 0, sunk / pose[2, 2]))
        fitted = fit_fingers(self.surface, hand, pose)
        if fitted is None:
            return None
        candidate, held = fitted
        pose = candidate.item_from_grasp
        tightness = max(0.0, 1 - (candidate.opening_m - held.width_m) / (2 * CLEARANCE_M))
        cost = self.cost(pose[None, :3, 3], pose[None, :3, 2])[0] + _contact_cost(held) + 2 * tightness**2
        return cost, candidate


def _contact_cost(held: GraspedSpan) -> float:
    """Low where both pads lie flat on broad patches that face each other, well behind the fingertips."""
    a, b, c = held.triangles.transpose(1, 0, 2)
    vectors = np.cross(b - a, c - a) / 2
    middles = (a + b + c) / 3
    areas = np.linalg.norm(vectors, axis=1) + _TINY_AREA_M2
    cost = 0.0
    patches = []
    for depth in (middles[:, 1] - held.left, held.right - middles[:, 1]):
        touching = depth <= depth.min() + _PAD_GIVE_M
        area = areas[touching].sum()
        patch = areas[touching] @ middles[touching] / area
        slope = np.arccos(min(np.abs(vectors[touching, 1]).sum() / area, 1.0))
        cost += slope / _SLOPE_RAD + _PATCH_M / (np.sqrt(area) + _POINT_M) + max(0.0, patch[2] / TIP_M - _DEEP_SHARE)
        patches.append(patch[[0, 2]])
    skew = np.arctan2(np.linalg.norm(patches[0] - patches[1]), held.width_m + TIP_M)
    return float(cost + skew / _SKEW_RAD)


def _alike(first: Floats, second: Floats) -> bool:
    cosines = np.einsum("ij,ij->j", first[:3, 1:3], second[:3, 1:3])
    near = np.linalg.norm(first[:3, 3] - second[:3, 3]) < _ALIKE_M
    return bool(near and abs(cosines[0]) > _ALIKE_CLOSING and cosines[1] > _ALIKE_APPROACH)


def units(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.finfo(float).tiny))
