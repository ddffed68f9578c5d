"""Proposing grasps from the visual surface alone, best first. Every one has a free approach."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_with_z, transform_points
from afb_dag.geometry.meshes import area_vectors, face_areas, sample_surface, transform_mesh
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.simulation.grasping.fitting import (
    CLEARANCE_M,
    Candidate,
    GraspedSpan,
    grasp_rotation,
    grasped_span,
    opening_for,
)
from afb_dag.simulation.grasping.hands import TIP_M, Hand
from afb_dag.simulation.swept_volumes import is_free

MOST_CANDIDATES = 20
_MOST_FITS = 240
_MOST_SWEEPS = 120
_SEED_SPACING_M = 0.007
_PAD_GIVE_M = 0.0015
"""What lies this close to a pad's first contact counts as touching it."""
_LIP = np.linspace(0, 2 * np.pi, 16, endpoint=False)


@dataclass(frozen=True, eq=False)
class GraspTarget:
    """Grasp `target`, a part of `surface`, near `centre_m`. With a `world_from_item` it rests on a floor, to be lifted.

    Otherwise `centre_m` is None, and `leverage` gives the speed of each point when the joint moves: A p + b, as (3, 4).
    """

    surface: Mesh
    target: Mesh
    world_from_item: Floats | None = None
    centre_m: Floats | None = None
    leverage: Floats | None = None


def propose(goal: GraspTarget, hand: Hand) -> tuple[Candidate, ...]:
    search = _Search(goal, hand)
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
    back = np.linalg.inv(search.world_from_item)
    return tuple(Candidate(back @ one.item_from_grasp, one.width_m, one.opening_m) for one in kept)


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


class _Search:
    """Works in the world's frame, where the floor, if there is one, is z = 0."""

    def __init__(self, goal: GraspTarget, hand: Hand) -> None:
        self.goal = goal
        self.hand = hand
        self.lifting = goal.world_from_item is not None
        self.world_from_item = np.eye(4) if goal.world_from_item is None else goal.world_from_item
        self.surface = transform_mesh(self.world_from_item, goal.surface)
        self.queries = MeshQueries(self.surface)
        target = transform_mesh(self.world_from_item, goal.target)
        count = int(np.clip(face_areas(target).sum() / _SEED_SPACING_M**2, 800, 2000 if self.lifting else 6000))
        self.points, faces = sample_surface(target, count)
        self.normals = _units(area_vectors(target)[faces])

    def cost(self, points: Floats, approaches: Floats) -> Floats:
        """Lifting is best from above, over the centre of mass; moving a joint, where the leverage is greatest."""
        if self.goal.leverage is not None:
            velocities = points @ self.goal.leverage[:, :3].T + self.goal.leverage[:, 3]
            fastest = np.linalg.norm(self.points @ self.goal.leverage[:, :3].T + self.goal.leverage[:, 3], axis=1).max()
            along = np.abs(np.einsum("ni,ni->n", _units(velocities), approaches))
            return np.asarray(4 * (1 - np.linalg.norm(velocities, axis=1) / fastest) + 1 - along)
        offsets = points - transform_points(self.world_from_item, np.asarray(self.goal.centre_m))
        return np.asarray(np.linalg.norm(offsets * [1, 1, 0.2], axis=1) / 0.025 + 0.5 * (1 - approaches @ DOWN))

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
        cells = np.column_stack([points / 0.01, 2 * approaches, 3 * np.abs(closings)])[order].round().astype(int)
        order = order[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
        # Half of the effort goes to the most promising seeds, and half is spread over the rest.
        rest = order[_MOST_FITS // 2 :]
        for index in [*order[: _MOST_FITS // 2], *rest[:: max(1, -(-2 * len(rest) // _MOST_FITS))]]:
            fitted = self._fit(frame(grasp_rotation(approaches[index], closings[index]), points[index]))
            if fitted is not None:
                yield fitted

    def _seeds(self) -> tuple[Floats, Floats, Floats]:
        """Points with an approach and a closing direction, for which rays find a free path for each finger."""
        wanted = [np.broadcast_to(axis, self.points.shape) for axis in np.vstack([np.eye(3), -np.eye(3)])]
        if self.lifting:
            sideways = _units(np.cross(self.normals, DOWN))
            wanted = [np.broadcast_to(DOWN, self.points.shape), sideways, -sideways, _units(-self.points * [1, 1, 0])]
        seeds = []
        for direction in wanted:
            slant = np.einsum("ni,ni->n", self.normals, direction)[:, None]
            square = (np.abs(slant[:, 0]) < 0.75) & direction.any(axis=1)
            tilted = square & (np.abs(slant[:, 0]) > 0.2)
            seeds.append(np.hstack([self.points, direction, _units(self.normals - slant * direction)])[square])
            seeds.append(np.hstack([self.points, _units(direction - slant * self.normals), self.normals])[tilted])
        points, approaches, closings = np.hsplit(np.vstack(seeds), 3)
        beside = self.hand.finger_m[1] / 2 + self.hand.margin_m
        # The source's faces may point either way.
        closings[~self._open_behind(points + beside * closings, approaches)] *= -1
        near = np.flatnonzero(self._open_behind(points + beside * closings, approaches))
        blocked = near
        for share in (1.0, 0.55, 0.3, 0.15):
            far = points[blocked] - (share * self.hand.widest_m + beside) * closings[blocked]
            blocked = blocked[~self._open_behind(far, approaches[blocked])]
        kept = np.setdiff1d(near, blocked)
        return points[kept], approaches[kept], closings[kept]

    def _open_behind(self, points: Floats, approaches: Floats) -> Bools:
        return np.isinf(self.queries.first_hit(points, -approaches)[0])

    def _fit(self, pose: Floats) -> tuple[float, Candidate] | None:
        """Back off from the floor and from what would strike the palm, then centre the fingers on what they hold."""
        hand = self.hand
        spare = self.hand.margin_m + 0.0005
        sunk = spare - hand.posture(hand.widest_m).blocks.lowest(pose) if self.lifting else 0.0
        if sunk > 0:
            if pose[2, 2] > -0.3 or sunk / -pose[2, 2] > 2 * TIP_M:
                return None
            pose = pose @ frame(position=(0, 0, sunk / pose[2, 2]))
        held = grasped_span(self.surface, hand, pose)
        if held is not None and (excess := TIP_M - held.triangles[..., 2].min() - hand.finger_m[2] + 3 * spare) > 0:
            pose = pose @ frame(position=(0, 0, -excess))
            held = grasped_span(self.surface, hand, pose)
        if held is None or not hand.postures[0].opening_m - 1e-4 <= held.width_m <= hand.widest_m - 2 * spare:
            return None
        middle = (held.left + held.right) / 2
        pose = pose @ frame(position=(0, middle, 0))
        opening = opening_for(hand, GraspedSpan(held.triangles, held.left - middle, held.right - middle, held.room_m))
        tightness = max(0.0, 1 - (opening - held.width_m) / (2 * CLEARANCE_M))
        cost = self.cost(pose[None, :3, 3], pose[None, :3, 2])[0] + _contact_cost(held) + 2 * tightness**2
        return cost, Candidate(pose, held.width_m, opening)


def _contact_cost(held: GraspedSpan) -> float:
    """Low where both pads lie flat on broad patches that face each other, well behind the fingertips."""
    a, b, c = held.triangles.transpose(1, 0, 2)
    vectors = np.cross(b - a, c - a) / 2
    middles = (a + b + c) / 3
    areas = np.linalg.norm(vectors, axis=1) + 1e-15
    cost = 0.0
    patches = []
    for depth in (middles[:, 1] - held.left, held.right - middles[:, 1]):
        touching = depth <= depth.min() + _PAD_GIVE_M
        area = areas[touching].sum()
        patch = areas[touching] @ middles[touching] / area
        slope = np.arccos(min(np.abs(vectors[touching, 1]).sum() / area, 1.0))
        cost += slope / np.radians(40) + 0.004 / (np.sqrt(area) + 0.001) + max(0.0, patch[2] / TIP_M - 0.4)
        patches.append(patch[[0, 2]])
    skew = np.arctan2(np.linalg.norm(patches[0] - patches[1]), held.width_m + TIP_M)
    return float(cost + skew / np.radians(20))


def _alike(first: Floats, second: Floats) -> bool:
    cosines = np.einsum("ij,ij->j", first[:3, 1:3], second[:3, 1:3])
    return bool(np.linalg.norm(first[:3, 3] - second[:3, 3]) < 0.012 and abs(cosines[0]) > 0.93 and cosines[1] > 0.9)


def _units(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300))
