"""How a rigid surface rests on a floor, from its convex hull and its centre of mass alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS, hull_mesh
from afb_dag.geometry.frames import TINY, frame, rotation_about, unit
from afb_dag.geometry.meshes import area_vectors, extent
from afb_dag.model.arrays import Floats, Ints, Mesh

DOWN = np.array([0.0, 0.0, -1.0])
ROCKING_RAD = np.radians(10)
"""Turning by less than this is rocking on a rough or rounded base. Turning by more is tipping."""
FIRM_TANGENT = np.tan(np.radians(5))
"""A pose that a slope of five degrees upsets is no way to put an item down."""
_MOST_POSES = 12
_HEADINGS = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_SPECK = 1e-5
"""As a share of the size."""
_NO_CHANCE = 1e-9
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class StablePose:
    """The floor is z = 0, and the centre of mass is over the origin. `points` are the hull's, in the world.

    `base_m` is the triangle of the hull that carries the item, in the item's frame.
    """

    world_from_item: Floats
    probability: float
    height_m: float
    points: Floats
    base_m: Floats

    @property
    def down(self) -> Floats:
        return np.asarray(-self.world_from_item[2, :3])

    def heights(self, turns: Floats, headings: Floats = _HEADINGS) -> Floats:
        """The height of the centre of mass when rolled toward each heading by each turn, as (turns, headings)."""
        outward = self.points[:, :2] @ np.array([np.cos(headings), np.sin(headings)])
        below = self.height_m - self.points[:, 2:]
        return np.array([(below * np.cos(turn) + outward * np.sin(turn)).max(axis=0) for turn in turns])

    @cached_property
    def weakest(self) -> tuple[Floats, float]:
        """The direction in which it tips most easily, and how far the support reaches from the centre that way.

        That lever is the slope of the height against the turn. Its greatest value counts, as the item may rock.
        """
        turns = np.linspace(0, ROCKING_RAD, 6)
        heights = self.heights(turns)
        levers = (np.diff(heights, axis=0) / turns[1] + self.height_m * np.tan(turns[1] / 2)).max(axis=0)
        heading = _HEADINGS[levers.round(9).argmin()]
        return np.array([np.cos(heading), np.sin(heading), 0.0]), max(float(levers.min()), 0.0)

    @property
    def tipping_tangent(self) -> float:
        return self.weakest[1] / self.height_m

    @property
    def firm(self) -> bool:
        return bool(self.tipping_tangent > FIRM_TANGENT)


class Resting:
    """The quasi-static model: an item lands on the hull face under its centre, and topples until one holds it.

    A face's chance of being landed on is the solid angle that it fills, seen from the centre of mass.
    """

    def __init__(self, points: Floats, centre_m: Floats) -> None:
        # A speck around the centre gives flat sheets a hull, and keeps the centre inside it.
        speck = _SPECK * extent(points).max() * BOX_NORMALS
        self.centre_m = centre_m
        self.hull = hull_mesh(np.vstack([points - centre_m, speck]))
        areas = area_vectors(self.hull)
        self._normals = areas / (np.linalg.norm(areas, axis=1, keepdims=True) + TINY)
        self._heights = np.einsum("ij,ij->i", self._normals, self.hull.vertices[self.hull.faces[:, 0]])
        self._ends = _topple(self.hull, self._normals)
        self._angles = _solid_angles(self.hull)

    @cached_property
    def poses(self) -> tuple[StablePose, ...]:
        """The likeliest poses first. The many facets of one scanned side count as one pose, at the lowest of them."""
        chances = np.bincount(self._ends, self._angles / self._angles.sum(), len(self._angles))
        poses: list[StablePose] = []
        while len(poses) < _MOST_POSES and chances.max() > _NO_CHANCE:
            side = self._side(int(chances.round(12).argmax()), np.flatnonzero(chances))
            poses.append(self._pose(side, float(chances[side].sum())))
            chances[side] = 0
        return tuple(sorted(poses, key=lambda pose: -round(pose.probability, 9)))

    @cached_property
    def upright(self) -> StablePose:
        """The pose that the item takes when put down as authored, however precarious that is."""
        downward = self._normals @ DOWN
        landed = int(np.argmax(downward / np.maximum(self._heights, TINY)))
        side = self._side(self._ends[landed], np.unique(self._ends))
        return self._pose(side, float(self._angles[np.isin(self._ends, side)].sum() / self._angles.sum()))

    @property
    def home(self) -> StablePose:
        """The upright pose if the item stands firmly so, and otherwise the likeliest."""
        return self.upright if self.upright.firm else self.poses[0]

    def nearest(self, down: Floats) -> StablePose:
        """The pose in which this direction of the item points most nearly at the floor."""
        return max((self.home, *self.poses), key=lambda pose: pose.down @ down)

    def _side(self, face: int, among: Ints) -> Ints:
        return among[(self._normals[among] @ self._normals[face] > np.cos(ROCKING_RAD)) | (among == face)]

    def _pose(self, side: Ints, probability: float) -> StablePose:
        face = side[self._heights[side].argmin()]
        rotation = _turn_down(self._normals[face])
        height = float(self._heights[face])
        lift = np.array([0.0, 0.0, height])
        points = self.hull.vertices @ rotation.T + lift
        base = self.hull.vertices[self.hull.faces[face]] + self.centre_m
        return StablePose(frame(rotation, lift - rotation @ self.centre_m), probability, height, points, base)


def _topple(hull: Mesh, normals: Floats) -> Ints:
    """For each face, the one on which the hull comes to rest. The centre of mass is at the origin."""
    starts = hull.faces.ravel()
    ends = np.roll(hull.faces, -1, axis=1).ravel()
    count = len(hull.vertices)
    order = np.argsort(starts * count + ends)
    across = order[np.searchsorted(starts * count + ends, ends * count + starts, sorter=order)] // 3
    outward = np.cross(hull.vertices[ends] - hull.vertices[starts], np.repeat(normals, 3, axis=0))
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + TINY
    beyond = -np.einsum("ij,ij->i", outward, hull.vertices[starts]).reshape(-1, 3)
    faces = np.arange(len(normals))
    holds = (beyond.max(axis=1) <= _ROUNDING * np.abs(hull.vertices).max()) & normals.any(axis=1)
    following = np.where(holds, faces, across.reshape(-1, 3)[faces, beyond.argmax(axis=1)])
    for _ in range(len(faces).bit_length()):
        following = following[following]
    return np.asarray(following)


def _solid_angles(hull: Mesh) -> Floats:
    """Van Oosterom and Strackee's formula."""
    a, b, c = (hull.vertices / np.linalg.norm(hull.vertices, axis=1, keepdims=True))[hull.faces.T]
    volume = np.einsum("ij,ij->i", a, np.cross(b, c))
    return np.asarray(2 * np.arctan2(np.abs(volume), 1 + (a * b + b * c + c * a).sum(axis=1)))


def _turn_down(direction: Floats) -> Floats:
    """The least rotation that makes `direction` point down."""
    axis = np.cross(direction, DOWN)
    sine = np.linalg.norm(axis)
    return rotation_about(unit(axis) if sine > _ROUNDING else [1.0, 0.0, 0.0], np.arctan2(sine, direction @ DOWN))
