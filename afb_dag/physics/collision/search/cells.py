"""Chooses few cells that together hold every target: greedily first, then by a weighted local search."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.model.arrays import Bools, Floats, Floats32, Ints
from afb_dag.physics.collision.search.clouds import RADIUS, cloud
from afb_dag.physics.collision.search.growth import grow, heights

SEEDS = 3
"""Cells grown for each that is chosen. The best few of the others wait for a later turn."""
RESTARTS = 5
"""A seed has grown to its full size after about this many rounds."""
PATIENCE = 24
"""Steps without progress after which the neighbours of a removed cell give up."""
FEWEST = 2
"""Cells are grown only for a body that one hull does not suit."""
FAILURES = 2
"""Thinning out ends once so many cells have proved to be needed."""
RESTART_CHANCE = 0.3
"""How often a regrown cell draws new planes. That escapes a local optimum, but often loses targets."""
SEED_MARGIN = 6.0
MARGIN = 4.0
SEARCH_MARGIN = 3.0
"""How far beyond itself a cell looks, in sample spacings: when it is new, when it is refined, and in the search."""
TREND = 16
"""The last cells from whose gains the final count is foreseen. Gains only shrink, so that is an underestimate."""
SEED_CUBE = 1e-6
"""Half the side of the first cell around a seed, which float32 must still see the seed in."""
TARGETS_PER_SEED = 20
"""Where few targets are left, more seeds would only grow the same cell."""
WAITING_CELLS = 5
"""So many unchosen cells are weighed again in the next turn, which costs far less than growing one."""
PROGRESS = 0.9
"""A step counts as progress where it leaves less than this share of the fewest uncovered targets so far."""
WEIGHT_MEMORY = 0.5
"""The share of its gained weight that a target keeps for the next removal."""


@dataclass(frozen=True, eq=False)
class ConvexCell:
    """Planes that keep the witnesses out, and the targets that they hold."""

    planes: Floats
    held: Ints


class Cover:
    """The targets, the witnesses, and the cells so far. `counts` says how many cells hold each target."""

    def __init__(self, targets: Floats, witnesses: Floats, spacing: float) -> None:
        self.spacing = spacing
        self.targets = cloud(targets, 1.0)
        self.counts = np.zeros(len(targets), dtype=np.int64)
        self.cells: list[ConvexCell] = []
        self._witnesses = cloud(witnesses[:, :3], np.arange(len(witnesses)), witnesses[:, 3])
        self._normals = np.ascontiguousarray(witnesses[:, 4:])
        self._random = np.random.default_rng(0)

    def add_witnesses(self, witnesses: Floats) -> None:
        added = cloud(witnesses[:, :3], len(self._normals) + np.arange(len(witnesses)), witnesses[:, 3])
        self._witnesses = np.hstack([self._witnesses, added])
        self._normals = np.vstack([self._normals, witnesses[:, 4:]])

    @property
    def witnesses(self) -> Floats:
        return self._witnesses[:3].T.astype(np.float64)

    def add_targets(self, points: Floats) -> None:
        """Add targets that the cells are to keep, where they hold them."""
        cells = list(self.cells)
        self.targets = np.hstack([self.targets, cloud(points, 1.0)])
        self.counts = np.append(self.counts, np.zeros(len(points), dtype=np.int64))
        for cell in cells:
            self.remove(cell)
            self.add(self.cell(cell.planes))

    def set_aside(self, chosen: Bools | Ints) -> None:
        """From now on, these targets need no cell."""
        self.counts[chosen] += 2

    def keeps_out(self, planes: Floats) -> bool:
        """Whether no witness without a radius is inside the planes."""
        return bool((heights(self._witnesses, planes, 0.0) + self._witnesses[RADIUS] > 0).all())

    def cell(self, planes: Floats) -> ConvexCell:
        return ConvexCell(planes, np.flatnonzero(heights(self.targets, planes, 0.0) <= 0))

    def add(self, cell: ConvexCell) -> None:
        self.cells.append(cell)
        self.counts[cell.held] += 1

    def remove(self, cell: ConvexCell) -> None:
        self.cells.remove(cell)
        self.counts[cell.held] -= 1

    def needed(self, cell: ConvexCell) -> Ints:
        return cell.held[self.counts[cell.held] == 1]

    def uncovered(self) -> Floats32:
        return np.compress(self.counts == 0, self.targets, axis=1)

    def grown(
        self, targets: Floats32, planes: Floats, restarts: int, passes: int = 1, margin: float = MARGIN
    ) -> tuple[Floats, float]:
        phase = 100 * self._random.random()
        return grow(targets, self._witnesses, self._normals, planes, margin * self.spacing, restarts, passes, phase)

    def grown_from_seed(self, targets: Floats32, seed: Floats) -> tuple[Floats, float]:
        start = np.column_stack([BOX_NORMALS, BOX_NORMALS @ seed + SEED_CUBE])
        return self.grown(targets, start, RESTARTS, margin=SEED_MARGIN)

    def fill(self, most: int) -> bool:
        """Add cells until every target is held. False as soon as that will clearly take more than `most`."""
        waiting: list[Floats] = []
        left: list[int] = []
        while (uncovered := self.uncovered()).size:
            left.append(uncovered.shape[1])
            rate = (left[-TREND] - left[-1]) / (TREND - 1) if len(left) >= TREND else np.inf
            if len(self.cells) + left[-1] / (2 * rate) >= most:
                return False
            seeds = self._random.choice(
                uncovered.shape[1], min(SEEDS, 1 + uncovered.shape[1] // TARGETS_PER_SEED), replace=False
            )
            options = [self.grown_from_seed(uncovered, uncovered[:3, seed].astype(np.float64)) for seed in seeds]
            options += [(planes, float((heights(uncovered, planes, 0.0) <= 0).sum())) for planes in waiting]
            options.sort(key=lambda option: -option[1])
            refined = self.grown(uncovered, options[0][0], restarts=0, passes=3)
            planes, weight = max(options[0], refined, key=lambda option: option[1])
            waiting = [planes for planes, _ in options[1 : 1 + WAITING_CELLS]]
            if weight < 0.5:
                # No cell holds these seeds. They are set aside, and the proof of cover will come back to them.
                self.set_aside(np.flatnonzero(self.counts == 0)[seeds])
            else:
                self.add(self.cell(planes))
        return True

    def thin_out(self) -> None:
        """Take out the least needed cell and let its neighbours take over its targets, for as long as that works."""
        failures = 0
        tried = set()
        while len(self.cells) > FEWEST and failures < FAILURES:
            cells = list(self.cells)
            counts = self.counts.copy()
            spare = min(self.cells, key=lambda cell: (cell in tried, len(self.needed(cell))))
            self.remove(spare)
            if not self._take_over():
                self.cells = cells
                self.counts = counts
                failures += 1
                tried.add(spare)
        self.targets[3] = 1

    def meet_without_more_cells(self, targets: Floats, witnesses: Floats) -> bool:
        """Add targets and witnesses if the present cells can be regrown to suit them. Otherwise change nothing."""
        before = {**vars(self), "cells": list(self.cells), "counts": self.counts.copy()}
        self.add_targets(targets)
        self.add_witnesses(witnesses)
        added = cloud(witnesses[:, :3], 0.0, witnesses[:, 3])
        for cell in [cell for cell in self.cells if (heights(added, cell.planes, 0.0) <= 0).any()]:
            self.remove(cell)
            self.add(self.cell(self.grown(self.uncovered(), cell.planes, restarts=0, passes=0)[0]))
        met = self._take_over(PATIENCE // 2)
        self.targets[3] = 1
        if not met:
            vars(self).update(before)
        return met

    def _take_over(self, patience: int = PATIENCE) -> bool:
        """Regrow cells near the uncovered targets, each of which gains weight until some cell prefers it."""
        fewest = len(self.counts)
        idle = 0
        self.targets[3] = 1 + (self.targets[3] - 1) * WEIGHT_MEMORY
        while len(uncovered := np.flatnonzero(self.counts == 0)):
            idle += 1
            if len(uncovered) < PROGRESS * fewest:
                fewest = len(uncovered)
                idle = 0
            if idle > patience:
                return False
            self.targets[3, uncovered] += 1.0
            point = np.append(self.targets[:3, self._random.choice(uncovered)], -1.0)
            starts = np.cumsum([0] + [len(cell.planes) for cell in self.cells[:-1]])
            apart = np.maximum.reduceat(np.concatenate([cell.planes for cell in self.cells]) @ point, starts)
            jitter = self._random.random(len(apart)) * SEARCH_MARGIN * self.spacing
            self._improve(self.cells[np.argmin(apart + jitter)])
        return True

    def _improve(self, cell: ConvexCell) -> None:
        self.remove(cell)
        before = self.targets[3, cell.held[self.counts[cell.held] == 0]].sum()
        restarts = int(self._random.random() < RESTART_CHANCE)
        planes, weight = self.grown(self.uncovered(), cell.planes, restarts, passes=2, margin=SEARCH_MARGIN)
        self.add(self.cell(planes) if weight >= before else cell)
