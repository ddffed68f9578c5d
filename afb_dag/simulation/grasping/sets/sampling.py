"""Grasps from every side of a free item, each with a free approach and unlike every other."""

from collections.abc import Iterator

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, extent, sample_surface
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.simulation.grasping.fitting import Candidate, fit_fingers, near
from afb_dag.simulation.grasping.hands import TIP_M, Hand
from afb_dag.simulation.grasping.proposals import seal_gaps_m, units
from afb_dag.simulation.swept_volumes import is_free

APART_M = 0.004
APART_RAD = np.radians(15)
"""No two grasps of a set are closer than both of these."""
_SEEDS = 40_000
"""Drawn at a time. Rays test them in a fraction of a second, and even a rare direction gets a few."""
_OPPOSED_COSINE = np.cos(np.radians(45))
"""Two contacts whose normals disagree by more are outside any common friction cone."""
_CLOSING_SCATTER = 0.06
"""In radians, about the normal. A flat side would otherwise have a single closing direction."""
_PAD_SHARES = (-0.4, 1.5)
"""How far behind the grasp's origin the contacts lie, in tip lengths: from near the fingertips to mid-finger."""
_INSIDE_M = 1e-5
"""A ray starts this far behind its own face."""
_DIRECTION_STEPS = (2.0, 1.5)
"""Approaches and closing directions are rounded to these fractions, which makes cells of about 30 and 40 degrees."""
_LEVER_STEPS = 24
"""Outcomes are counted by the grasp's lever, in this many steps to the item's size."""
_FAIR_CHANCE = 0.4
_LEAST_SHARE = 0.05
"""Seeds at a lever with less than a fair chance are thinned in proportion, but never below this share."""
_PATIENCE = 500
"""Once so many seeds in a row give nothing new, the item is taken to have no more."""


def direction_cells(frames: Floats) -> Ints:
    """For each frame, the number of its cell of approach and closing directions."""
    closings = frames[:, :3, 1]
    signs = np.sign(np.take_along_axis(closings, np.abs(closings).argmax(axis=1)[:, None], axis=1))
    scaled = np.hstack([_DIRECTION_STEPS[0] * frames[:, :3, 2], _DIRECTION_STEPS[1] * signs * closings])
    return np.asarray(np.ravel_multi_index(tuple(scaled.round().astype(int).T + 2), (5,) * 6))


class Sampler:
    """`collider_blocked` counts the grasps that are free on the visual surface, and left out for the collider."""

    def __init__(self, surface: Mesh, collider: Mesh, centre_m: Floats, hand: Hand, rng: np.random.Generator) -> None:
        self._surface = surface
        self._centre = centre_m
        self._lever_step_m = float(extent(surface.vertices).max()) / _LEVER_STEPS
        self._tried = np.zeros(_LEVER_STEPS + 1)
        self._passed = np.zeros(_LEVER_STEPS + 1)
        self._collider = collider
        self._hand = hand
        self._rng = rng
        self._queries = MeshQueries(surface)
        self._normals = units(area_vectors(surface))
        self._kept = np.empty((0, 4, 4))
        self.collider_blocked = 0

    def candidates(self) -> Iterator[Candidate]:
        """Each cell of directions takes its turn, so that any number of them covers what the item allows."""
        fruitless = 0
        while len(seeds := self._seeds()):
            seeds = seeds[_in_turns(direction_cells(seeds))]
            for seed, lever, draw in zip(seeds, self._levers(seeds), self._rng.random(len(seeds)), strict=True):
                chances = (self._passed + 1) / (self._tried + 2)
                if draw > max(chances[lever] / _FAIR_CHANCE, _LEAST_SHARE):
                    continue
                fruitless += 1
                if candidate := self._candidate(seed):
                    fruitless = 0
                    self._kept = np.concatenate([self._kept, candidate.item_from_grasp[None]])
                    yield candidate
                elif fruitless == _PATIENCE:
                    return

    def note(self, item_from_grasp: Floats, passed: bool) -> None:
        """Later grasps are drawn less often at those distances from the centre of mass where most fail."""
        lever = self._levers(item_from_grasp[None])[0]
        self._tried[lever] += 1
        self._passed[lever] += passed

    def _levers(self, frames: Floats) -> Ints:
        """The distance of the centre of mass from each grasp's line of force, in steps."""
        lines = frames[:, :3, 2 if self._hand.is_suction else 1]
        levers = np.linalg.norm(np.cross(self._centre - frames[:, :3, 3], lines), axis=1)
        return np.asarray(np.minimum(levers / self._lever_step_m, _LEVER_STEPS).astype(np.int64))

    def _candidate(self, seed: Floats) -> Candidate | None:
        hand = self._hand
        if self._repeats(seed):
            return None
        if hand.is_suction:
            if not seal_gaps_m(self._queries, hand, seed[None])[0] <= hand.gripper.cup_compliance_mm / 1e3:
                return None
            candidate = Candidate(seed, 0.0, 0.0)
        elif (fitted := fit_fingers(self._surface, hand, seed)) and not self._repeats(fitted[0].item_from_grasp):
            candidate = fitted[0]
        else:
            return None
        path = hand.path(candidate.opening_m)
        if not is_free(self._surface, candidate.item_from_grasp, path, hand.margin_m):
            return None
        if not is_free(self._collider, candidate.item_from_grasp, path, 0.0):
            self.collider_blocked += 1
            return None
        return candidate

    def _repeats(self, pose: Floats) -> bool:
        return bool(near(self._kept, pose, APART_M, APART_RAD, self._hand.is_suction).any())

    def _seeds(self) -> Floats:
        """Frames at random, which rays find promising."""
        rng = self._rng
        points, faces = sample_surface(self._surface, _SEEDS, int(rng.integers(2**32)))
        # The source's faces may point either way.
        inward = self._normals[faces] * rng.choice([-1.0, 1.0], (len(faces), 1))
        sideways = rng.normal(size=points.shape)
        if self._hand.is_suction:
            frames = _frames(points, inward, units(np.cross(inward, sideways)))
            return np.asarray(frames[self._is_open(points - _INSIDE_M * inward, inward)])
        closings = units(inward + _CLOSING_SCATTER * rng.normal(size=points.shape))
        return self._pinches(points, closings, units(np.cross(closings, sideways)))

    def _pinches(self, points: Floats, closings: Floats, approaches: Floats) -> Floats:
        """From each point across the nearest wall, or across all that the fingers can span."""
        hand = self._hand
        across_all = self._rng.random(len(points)) < 0.5
        starts = np.where(across_all, hand.widest_m, _INSIDE_M)
        signs = np.where(across_all, -1.0, 1.0)
        lengths, faces = self._queries.first_hit(points + starts[:, None] * closings, signs[:, None] * closings)
        widths = starts + signs * lengths
        opposed = np.abs(np.einsum("ni,ni->n", self._normals[faces], closings)) > _OPPOSED_COSINE
        kept = np.flatnonzero(opposed & (widths > _INSIDE_M) & (widths < hand.widest_m))
        halves = widths[kept, None] / 2
        depths = TIP_M * self._rng.uniform(*_PAD_SHARES, (len(kept), 1))
        middles = points[kept] + halves * closings[kept]
        frames = _frames(middles + depths * approaches[kept], approaches[kept], closings[kept])
        return np.asarray(frames[self._has_room(frames, middles, halves)])

    def _has_room(self, frames: Floats, middles: Floats, halves: Floats) -> Bools:
        """Whether rays find a way in for both fingertips, and for the palm's middle and ends."""
        hand = self._hand
        closings = frames[:, :3, 1]
        approaches = frames[:, :3, 2]
        tips = frames[:, :3, 3] + TIP_M * approaches
        beside = (halves + hand.margin_m + hand.finger_m[1] / 2) * closings
        # The fit backs off from the palm, but only as far as leaves the contacts on the pads.
        palms = middles - (hand.finger_m[2] - 3 * hand.margin_m) * approaches
        ends = hand.widest_m / 2 * closings
        free = np.ones(len(frames), dtype=bool)
        for starts in (palms, tips + beside, tips - beside, palms + ends, palms - ends):
            free[free] = self._is_open(starts[free], approaches[free])
        return free

    def _is_open(self, points: Floats, approaches: Floats) -> Bools:
        return np.isinf(self._queries.first_hit(points, -approaches)[0])


def _frames(origins: Floats, approaches: Floats, closings: Floats) -> Floats:
    frames = np.tile(np.eye(4), (len(origins), 1, 1))
    frames[:, :3] = np.stack([np.cross(closings, approaches), closings, approaches, origins], axis=2)
    return frames


def _in_turns(cells: Ints) -> Ints:
    """The order that takes the first of every cell, then the second of every cell, and so on."""
    order = cells.argsort(kind="stable")
    ranks = np.empty(len(cells), dtype=np.int64)
    ranks[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return ranks.argsort(kind="stable")
