"""What passing another item adds to a collider's requirements: stay out of its way, and stay near the surface there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.geometry.spatial.polytope import Polytope, pack, plane_heights, polytope_distances
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.physics.collision.features.demands import LEAST_SLACK, Demands
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference
from afb_dag.physics.collision.proof.requirements import Requirements, Zone
from afb_dag.physics.collision.search.targets import inset_targets, scattered
from afb_dag.physics.mating.passages import MatePassage
from afb_dag.physics.mating.way import Obstacle, placed_triangles

SHORTFALL_M = 1e-4
"""Beside the other item, hulls may stop this short of the surface, or by half the gap. A seat has room for two."""
THREAD_SHORTFALL = 0.125
"""The same on a thread, as a share of its pitch. That leaves most of each flank to carry the load."""
AIMED_SHORTFALL = 0.7
"""The share of that by which the search aims under the surface. It is tuned apart from the depth elsewhere."""
SCOUTS = 6000
SAMPLES = 6000
"""So many points of the whole surface find where the other item passes, and so many more describe that part."""
FINEST_STEP = 4
"""The second points are at most this many times closer together than the first."""
MOST_FAULTS = 12
"""Each fault cuts a cell back, and the next proof finds the rest."""
DEEP_CUT = 0.5
"""A fault is kept out from this share of its height over the surface, so that each cut is real progress."""


@dataclass(frozen=True, eq=False)
class LocalPassage:
    """A passage as the search sees it, in a reference's local frame."""

    passage: MatePassage
    reference: Reference

    @cached_property
    def _way_from_local(self) -> Floats:
        scaling = self.reference.scaling
        return self.passage.way_from_body @ frame(scaling.size * np.eye(3), scaling.centre)

    @cached_property
    def _obstacle(self) -> Obstacle:
        return self.passage.obstacle()

    def too_near(self, mesh: Mesh) -> Floats:
        triangles = placed_triangles(self._way_from_local, mesh.vertices, mesh.faces)
        places = self._obstacle.too_near(triangles, self.passage.lift_m, self.passage.gap_m)
        return transform_points(np.asarray(np.linalg.inv(self._way_from_local)), places)

    def blocks(self, points: Floats) -> Bools:
        placed = transform_points(self._way_from_local, points)
        return self._obstacle.blocks(placed, self.passage.lift_m, self.passage.gap_m)

    def headroom(self, points: Floats, normals: Floats, most: float) -> Floats:
        """How far a hull may stand proud at each point, to within a half. It is infinite beyond `most`."""
        heights = np.full(len(points), np.inf)
        left = np.arange(len(points))
        height = max(self.passage.room_m / self.reference.scaling.size, LEAST_SLACK)
        while height < most and len(left):
            blocked = self.blocks(points[left] + 2 * height * normals[left])
            heights[left[blocked]] = height
            left = left[~blocked]
            height *= 2
        return heights


@dataclass(frozen=True, eq=False)
class PassageRequirements(Requirements):
    """No shape comes too near in one of the `passages`, which is proven. `beside` are points that face them."""

    passages: tuple[LocalPassage, ...] = ()
    beside: Floats = field(default_factory=lambda: np.empty((0, 3)))
    shortfalls: Floats = field(default_factory=lambda: np.empty(0))

    def tolerance_near(self, corners: Floats) -> float:
        low = corners.min(axis=0) - self.shortfalls[:, None]
        high = corners.max(axis=0) + self.shortfalls[:, None]
        near = ((self.beside >= low) & (self.beside <= high)).all(axis=1)
        return float(self.shortfalls[near].min(initial=super().tolerance_near(corners)))

    def shortfalls_at(self, points: Floats) -> Floats:
        """That of the nearest point that faces a passage, if one is as near as they are to each other."""
        if len(self.beside) < 2:
            return super().shortfalls_at(points)
        nearest = self._tree.query(points, distance_upper_bound=self._spacing)[1]
        return np.append(self.shortfalls, self.tolerance)[nearest]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.beside)

    @cached_property
    def _spacing(self) -> float:
        return float(np.median(self._tree.query(self.beside, k=2)[0][:, 1]))

    def intrusions(self, planes: Floats, corners: Floats) -> list[tuple[Zone, Floats]]:
        hull = hull_mesh(corners)
        faults = np.vstack([passage.too_near(hull) for passage in self.passages])
        if not len(faults):
            return super().intrusions(planes, corners)
        heights = self.reference.nearest(faults)[0]
        worst = np.argsort(-heights, kind="stable")[:MOST_FAULTS]
        levels = np.clip(DEEP_CUT * heights, self.demands.slack, self.tolerance)
        return [(Zone(EVERYWHERE, float(levels[index]), None), faults[[index]]) for index in worst]

    def gaps(self, polytopes: Sequence[Polytope], near: Floats = EVERYWHERE) -> list[tuple[Zone, Floats]]:
        found = super().gaps(polytopes, near)
        inside = plane_heights(near, self.beside) <= 0
        points = self.beside[inside]
        shortfalls = self.shortfalls[inside]
        missed = polytope_distances(pack(polytopes), points, self.shortfalls.min(initial=0.0))[0] > shortfalls
        return found + [
            (Zone(EVERYWHERE, float(shortfall), None), points[missed & (shortfalls == shortfall)])
            for shortfall in np.unique(shortfalls[missed])
        ]


def with_passages(plain: Requirements, passages: Sequence[LocalPassage]) -> PassageRequirements:
    reference = plain.reference
    size = reference.scaling.size
    points, triangles, normals, headrooms = _facing_points(plain, passages)
    # A floor carries the other item, so there a wide clearance at the sides is no reason to stop short.
    shortfalls = np.full(len(points), plain.tolerance)
    for passage, headroom in zip(passages, headrooms, strict=True):
        sideways = np.linalg.norm(normals @ passage.passage.way_from_body[:2, :3].T, axis=1) > np.sqrt(0.5)
        least = max(SHORTFALL_M, THREAD_SHORTFALL * abs(passage.passage.pitch_m)) / size
        gaps = headroom + sideways * passage.passage.gap_m / size
        shortfalls = np.minimum(shortfalls, np.maximum(least, gaps / 2))
    aims = inset_targets(reference.tree, reference.boundary, points, triangles, AIMED_SHORTFALL * shortfalls)[0]
    proud = headrooms.min(axis=0)
    slack = max(min(one.passage.room_m for one in passages) / size / 2, LEAST_SLACK)
    balls = np.column_stack([points + (proud + slack)[:, None] * normals, np.full(len(points), slack), normals])
    balls = balls[reference.clearances(balls[:, :3], 2 * slack) >= 2 * slack]
    demands = Demands(balls=balls, aims=aims[shortfalls < plain.tolerance], slack=slack)
    return PassageRequirements(reference, plain.zones, demands, tuple(passages), points, shortfalls)


def _facing_points(plain: Requirements, passages: Sequence[LocalPassage]) -> tuple[Floats, Floats, Floats, Floats]:
    """Where the tolerance would allow a hull too much: points, their triangles, normals, and headroom by passage."""
    reference = plain.reference
    surface = reference.tree.triangles
    spacing = float(np.sqrt(reference.areas.sum() / SCOUTS))

    def facing(points: Floats, faces: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        depths = np.full(len(points), plain.tolerance / 4)
        normals = inset_targets(reference.tree, reference.boundary, points, surface[faces], depths)[1]
        headrooms = np.array([passage.headroom(points, normals, plain.tolerance) for passage in passages])
        near = np.isfinite(headrooms).any(axis=0)
        return points[near], surface[faces[near]], normals[near], headrooms[:, near]

    scouts = facing(*scattered(surface, spacing))
    if not 0 < len(scouts[0]) < SAMPLES / 2:
        return scouts
    finer = max(spacing * np.sqrt(len(scouts[0]) / SAMPLES), spacing / FINEST_STEP)
    points, faces = scattered(surface, finer)
    near = np.isfinite(KDTree(scouts[0]).query(points, distance_upper_bound=2 * spacing)[0])
    return facing(points[near], faces[near])
