"""Cuts off the parts of cells that other cells hold too. Where hulls overlap, an engine makes each contact twice."""

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS, GRID_DIRECTIONS
from afb_dag.model.arrays import Floats, Floats32
from afb_dag.physics.collision.search.cells import Cell, Cover
from afb_dag.physics.collision.search.sampling import Samples, interior_step

MARGIN = 1.0
"""What is kept around a needed target, in sample spacings."""
WORTH = 0.05
"""A cut adds corners, so it must take off at least this share of the cell's targets."""


def trim(cover: Cover, samples: Samples) -> None:
    """The smallest cells go first, so that the large ones stay whole."""
    margins = np.full(len(cover.counts), MARGIN * cover.spacing)
    margins[len(samples.surface) : len(samples.targets)] = 0.7 * interior_step(cover.spacing)
    for cell in sorted(cover.cells, key=lambda cell: 1 * len(cover.needed(cell))):
        if len(cuts := _cuts(cover, cell, margins)):
            cover.remove(cell)
            cover.add(cover.cell(np.vstack([cell.planes, cuts])))


def _cuts(cover: Cover, cell: Cell, margins: Floats) -> list[Floats]:
    points = cover.targets[:3, cell.held]
    needed = cover.counts[cell.held] == 1
    if not needed.any():
        return []
    normals = _directions(cell.planes[:, :3], points[:, needed])
    along = normals @ points
    offsets = (along[:, needed] + margins[cell.held[needed]]).max(axis=1)
    beyond = along > offsets[:, None]
    cuts = []
    while (counts := beyond.sum(axis=1)).max() > WORTH * len(needed):
        best = counts.argmax()
        cuts.append(np.append(normals[best], offsets[best]))
        beyond = beyond[:, ~beyond[best]]
        if not beyond.size:
            break
    return cuts


def _directions(normals: Floats, points: Floats32) -> Floats:
    """A panel is cut only square, so that it stays a box."""
    cosines = normals @ normals.T
    for face in np.flatnonzero(cosines.min(axis=1, initial=1.0) < -1 + 1e-9):
        if len(square := np.flatnonzero(np.abs(cosines[face]) < 1e-5)):
            first = normals[face]
            second = normals[square[0]]
            return BOX_NORMALS @ np.array([first, second, np.cross(first, second)])
    arms = points - points.mean(axis=1, keepdims=True)
    return np.vstack([-normals, GRID_DIRECTIONS @ np.linalg.eigh(arms @ arms.T)[1].T])
