"""The rigid motions that carry one surface onto another, by iterated closest points."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import TINY, frame, rotation_about, transform_points
from afb_dag.geometry.meshes import area_vectors, sample_surface
from afb_dag.model.arrays import Floats, Mesh

SAMPLES = 3000
ROUGH_SAMPLES = 120
MISMATCH = 0.02
"""Surfaces that stay farther apart than this share of their size are not those of one part."""
MOST_FITS = 8
"""As many as a square plate has symmetries."""
ROUGH_ITERATIONS = 12
ITERATIONS = 30
SHIFT_ITERATIONS = 40
"""Few iterations rank the starts. Only the best get enough to converge."""
NOISE_FLOOR = 1e-5
"""No residual counts as less than this share of the size, so that exact meshes compare like noisy ones."""
SAME_TURN = 0.1
"""Rotations whose entries differ by less than this lead to the same fit."""
EQUAL_MOMENTS = 0.8
"""Principal axes whose moments are this alike may be turned about the third by any angle."""
INLIERS = 0.8
"""The quantile of the distances that sets the scale of the weights, so that a fifth may be holes."""
CONVERGED = 0.02
"""A step that moves no point by this share of the median distance is the last."""


@dataclass(frozen=True, eq=False)
class Fit:
    """`covariance` is that of a small turn about `centre` and a shift, both applied after the motion."""

    after_from_before: Floats
    residual_m: float
    centre: Floats
    covariance: Floats


class Registration:
    """Fits `before` to `after`. The two need not share vertices, and either may be noisy or have holes."""

    def __init__(self, before: Mesh, after: Mesh) -> None:
        self.points = sample_surface(before, SAMPLES)[0]
        self._targets = sample_surface(after, SAMPLES)[0]
        self._after = MeshQueries(after)
        areas = area_vectors(after)
        self._normals = areas / np.maximum(np.linalg.norm(areas, axis=1), TINY)[:, None]
        self.size_m = float(np.ptp(self.points, axis=0).max())
        self._floor = NOISE_FLOOR * self.size_m
        # Samples of one noisy triangle err together, so they count for no more than the vertices behind them.
        self._redundancy = 1 + SAMPLES / len(before.vertices) + SAMPLES / len(after.vertices)

    def shift(self) -> Fit:
        """The best motion without a turn."""
        start = frame(position=self._targets.mean(axis=0) - self.points.mean(axis=0))
        return self._refine(start, self.points, SHIFT_ITERATIONS, may_turn=False)

    def motions(self) -> list[Fit]:
        """The best motions, best first. A symmetric part has several that are equally good."""
        rough = [self._refine(start, self.points[:ROUGH_SAMPLES], ROUGH_ITERATIONS) for start in self._starts()]
        rough.sort(key=lambda fit: fit.residual_m)
        distinct: list[Fit] = []
        for fit in rough:
            turn = fit.after_from_before[:3, :3]
            known = any(np.abs(turn - other.after_from_before[:3, :3]).max() < SAME_TURN for other in distinct)
            if not known and fit.residual_m < 2 * rough[0].residual_m + 100 * self._floor:
                distinct.append(fit)
        if distinct[0].residual_m > 2 * MISMATCH * self.size_m:
            return distinct[:1]
        fits = [self._refine(fit.after_from_before, self.points, ITERATIONS) for fit in distinct[:MOST_FITS]]
        return sorted(fits, key=lambda fit: fit.residual_m)

    def residual(self, after_from_before: Floats) -> float:
        """The root mean square distance, without the worst 2%, which are holes and stray points."""
        distances = np.sort(self._after.distance(transform_points(after_from_before, self.points)))
        return _trimmed_rms(distances) + self._floor

    def _starts(self) -> list[Floats]:
        """No motion, and the ways to lay principal axes on each other. Equal moments leave a turn open, so add some."""
        centres = [cloud.mean(axis=0) for cloud in (self.points, self._targets)]
        (moments, before), (_, after) = (np.linalg.eigh(np.cov(cloud.T)) for cloud in (self.points, self._targets))
        swaps = [
            np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
        ]
        spins = [np.eye(3)]
        for axis, (low, high) in ((2, (0, 1)), (0, (1, 2))):
            if moments[low] > EQUAL_MOMENTS * moments[high]:
                spins += [rotation_about(np.eye(3)[axis], angle) for angle in (np.pi / 6, np.pi / 3)]
        turns = [after @ spin @ swap @ before.T for spin in spins for swap in swaps]
        return [np.eye(4), *(frame(turn, centres[1] - turn @ centres[0]) for turn in turns if np.linalg.det(turn) > 0)]

    def _refine(self, start: Floats, points: Floats, iterations: int, may_turn: bool = True) -> Fit:
        """Gauss-Newton on point-to-plane distances, with Cauchy weights."""
        pose = start
        for _ in range(iterations):
            moved = transform_points(pose, points)
            centre = moved.mean(axis=0)
            distances, faces, nearest = self._after.closest(moved)
            away = np.where(distances[:, None] > self._floor, moved - nearest, self._normals[faces])
            away /= np.maximum(np.linalg.norm(away, axis=1), TINY)[:, None]
            errors = np.einsum("nd,nd->n", moved - nearest, away)
            weights = 1 / (1 + (errors / (3 * np.quantile(distances, INLIERS) + self._floor)) ** 2)
            rows = np.hstack([np.cross(moved - centre, away) * may_turn, away])
            inverse = np.linalg.pinv(rows.T @ (rows * weights[:, None]), hermitian=True)
            step = -inverse @ rows.T @ (weights * errors)
            angle = float(np.linalg.norm(step[:3]))
            turn = rotation_about(step[:3], angle) if angle else np.eye(3)
            pose = frame(turn, centre - turn @ centre + step[3:]) @ pose
            if np.abs(rows @ step).max() < CONVERGED * np.median(distances) + self._floor:
                break
        variance = np.average(errors**2, weights=weights) + self._floor**2
        return Fit(pose, _trimmed_rms(np.sort(distances)) + self._floor, centre, inverse * variance * self._redundancy)


def _trimmed_rms(ascending: Floats) -> float:
    return float(np.sqrt(np.mean(ascending[: len(ascending) * 49 // 50] ** 2)))
