"""A straight or a screw motion, and the surface that something on it has to pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.geometry.spatial.passing import PRECISION, passing_gaps
from afb_dag.geometry.spatial.tree import TriangleTree, build_tree, triangle_tree
from afb_dag.model.arrays import Bools, Floats, Ints

TOUCH_M = 1e-6
"""Surfaces this near each other touch, as far as a file of float32 can tell."""
CHORD_ERROR = 0.001
"""How far a triangle may bend when a screw is unwound, as a share of the pitch."""
HEIGHT_WEIGHT = 0.02
"""All turns of an unwound thread lie over each other, so its tree groups triangles by their place in plan first."""
NEAR_AXIS = 0.5
"""Within this many pitches of the axis, triangles are no finer, since no thread is there."""


def pose_on_way(travel_m: float, pitch_m: float) -> Floats:
    """The motion from the seat, in the way's frame."""
    return frame(rotation_about((0, 0, 1), 2 * np.pi * travel_m / pitch_m if pitch_m else 0.0), (0, 0, travel_m))


@dataclass(frozen=True, eq=False)
class Obstacle:
    """Triangles in the way's frame, which a body passes as it goes out: along Z if `sense` is 1, or against it.

    A screw is unwound into the radius, the height over the thread's helix, and Z. There it is a straight rise too.
    """

    triangles: Floats
    pitch_m: float = 0.0
    sense: float = 1.0

    def least_gap(self, triangles: Floats, lift_m: float, limit_m: float) -> tuple[float, Floats]:
        """A lower bound on the sideways gap from `lift_m` on, up to the limit, and the place on the triangles."""
        return self.least_unwound_gap(self.unwound(triangles, limit_m), lift_m, limit_m)

    def least_unwound_gap(self, unwound: Floats, lift_m: float, limit_m: float) -> tuple[float, Floats]:
        gaps, places = passing_gaps(unwound, self._tree, lift_m, limit_m, True)
        if not np.isfinite(gaps).any():
            return limit_m, np.zeros(3)
        return float(gaps.min() * (1 - PRECISION)), self._wound(places[[gaps.argmin()]])[0]

    def too_near(self, triangles: Floats, lift_m: float, gap_m: float) -> Floats:
        """Points of the triangles that pass within the gap. None proves that there are none."""
        gaps, places = passing_gaps(self.unwound(triangles, gap_m), self._tree, lift_m, gap_m, False)
        return self._wound(places[np.isfinite(gaps)])

    def blocks(self, points: Floats, lift_m: float, gap_m: float) -> Bools:
        """Whether each point passes within the gap."""
        unwound, sources = self._with_sources(np.repeat(points[:, None], 3, axis=1), gap_m)
        gaps = passing_gaps(unwound, self._tree, lift_m, gap_m, False)[0]
        return np.bincount(sources[np.isfinite(gaps)], minlength=len(points)) > 0

    def unwound(self, triangles: Floats, reach_m: float) -> Floats:
        """The triangles that may come within reach, where the motion is a rise."""
        unwound = self._with_sources(triangles, reach_m)[0]
        return _merged(unwound, abs(self.pitch_m), np.minimum) if self.pitch_m else unwound

    def _with_sources(self, triangles: Floats, reach_m: float) -> tuple[Floats, Ints]:
        if not self.pitch_m:
            return np.ascontiguousarray(triangles * [1.0, 1.0, self.sense]), np.arange(len(triangles))
        return self._unscrewed(triangles, self._radii + np.array([-reach_m, reach_m]), 0.0)

    @cached_property
    def _tree(self) -> TriangleTree:
        if not self.pitch_m:
            return triangle_tree(self.unwound(self.triangles, 0.0))
        pitch = abs(self.pitch_m)
        merged = _merged(self._unscrewed(self.triangles, self._radii, pitch / 4)[0], pitch, np.maximum)
        in_plan = merged.mean(axis=1) * [1.0, 1.0, HEIGHT_WEIGHT]
        return build_tree(merged.reshape(-1, 3), np.arange(3 * len(merged)).reshape(-1, 3), in_plan)[0]

    @cached_property
    def _radii(self) -> Floats:
        low, high = _radial_spans(self.triangles)
        return np.array([low.min(), high.max()])

    def _unscrewed(self, triangles: Floats, radii: Floats, overlap_m: float) -> tuple[Floats, Ints]:
        """Heights over the helix repeat with the pitch, so each triangle is placed wherever it meets the first turn."""
        pitch = abs(self.pitch_m)
        triangles, sources = _narrow(triangles, radii, pitch)
        across = triangles[..., 0] + 1j * triangles[..., 1]
        middle = across.sum(axis=1, keepdims=True)
        angles = np.angle(middle) + np.angle(across * middle.conj())
        heights = triangles[..., 2] - self.pitch_m * angles / (2 * np.pi)
        first = np.floor((heights.min(axis=1) - overlap_m) / pitch).astype(int)
        counts = np.floor((heights.max(axis=1) + overlap_m) / pitch).astype(int) - first + 1
        rows = np.repeat(np.arange(len(triangles)), counts)
        turns = first[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        columns = np.abs(across)[rows], heights[rows] - pitch * turns[:, None], self.sense * triangles[rows, :, 2]
        return np.stack(columns, axis=-1), sources[rows]

    def _wound(self, places: Floats) -> Floats:
        first, second, height = (places * [1.0, 1.0, self.sense]).T
        if not self.pitch_m:
            return np.column_stack([first, second, height])
        angles = 2 * np.pi * (height - second) / self.pitch_m
        return np.column_stack([first * np.cos(angles), first * np.sin(angles), height])


def placed_triangles(target_from_source: Floats, vertices: Floats, faces: Ints) -> Floats:
    return transform_points(target_from_source, vertices)[faces]


def _merged(unwound: Floats, pitch_m: float, extreme: np.ufunc) -> Floats:
    """One triangle for all that agree in plan, as those of a thread do, with the extreme height at each corner."""
    cells = np.round(unwound[..., :2] / (CHORD_ERROR * pitch_m)).astype(np.int64)
    keys = (cells[..., 0] << 32) + cells[..., 1]
    order = np.argsort(keys, axis=1, kind="stable")
    unwound = np.take_along_axis(unwound, order[..., None], axis=1)
    _, first, group = np.unique(np.sort(keys, axis=1), axis=0, return_index=True, return_inverse=True)
    merged = unwound[first]
    extreme.at(merged[..., 2], group.ravel(), unwound[..., 2])
    return merged


def _radial_spans(triangles: Floats) -> tuple[Floats, Floats]:
    """Bounds on each triangle's distance from the axis."""
    across = triangles[..., 0] + 1j * triangles[..., 1]
    towards = np.exp(-1j * np.angle(across.sum(axis=1, keepdims=True)))
    return (across * towards).real.min(axis=1), np.abs(across).max(axis=1)


def _narrow(triangles: Floats, radii: Floats, pitch_m: float) -> tuple[Floats, Ints]:
    """What lies between the radii, halved until it spans so small an angle that it stays flat when it is unwound."""
    sources = np.arange(len(triangles))
    done = [(triangles[:0], sources[:0])]
    while len(triangles):
        low, high = _radial_spans(triangles)
        across = triangles[..., 0] + 1j * triangles[..., 1]
        sides = np.roll(across, -1, axis=1) - across
        middles = across + sides / 2
        sideways = np.abs((sides * np.exp(-1j * np.angle(middles))).imag)
        # A chord's middle is nearer to the axis than its ends, and the angle along a slanted one grows unevenly.
        radius = np.maximum(np.abs(middles), NEAR_AXIS * pitch_m)
        errors = sideways / radius * (sideways / 8 + pitch_m * np.abs(sides) / (8 * np.pi * radius))
        matters = (high >= radii[0]) & (low <= radii[1])
        flat = errors.max(axis=1) <= CHORD_ERROR * pitch_m
        done.append((triangles[matters & flat], sources[matters & flat]))
        halved = np.flatnonzero(matters & ~flat)
        a, b, c = (triangles[halved, (errors[halved].argmax(axis=1) + turn) % 3] for turn in range(3))
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
        sources = np.tile(sources[halved], 2)
    return np.concatenate([one for one, _ in done]), np.concatenate([one for _, one in done])
