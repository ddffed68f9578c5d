"""Cuts cells back where other cells hold the same targets.

A panel's hull is then the panel and no thicker, and hulls overlap little, so an engine makes few contacts twice.
"""

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS, GRID_DIRECTIONS
from afb_dag.model.arrays import Floats, Floats32, Ints
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.cells import ConvexCell, Cover
from afb_dag.physics.collision.search.growth import heights
from afb_dag.physics.collision.search.sampling import Samples, interior_step
from afb_dag.physics.collision.search.witnesses import CLEARLY_OUTSIDE

MARGIN = 1.0
"""What is kept around a needed target, in sample spacings."""
WORTH = 0.05
"""A cut adds corners, so it must take off at least this share of the cell's targets."""
FEWEST_SAMPLES = 10
"""A plane counts as a face of a cell where this many of the cell's targets lie under it."""
INTERIOR_MARGIN = 0.7
"""What is kept around a needed inner target, in steps of their grid: about half the diagonal of a square of it."""
OPPOSITE_COSINE = -1 + 1e-9
SQUARE_COSINE = 1e-5
"""Planes that come from the faces of one panel are opposite or square to within these."""
PLANE_BINS = 7919.3
"""Planes are equal where they round alike at this scale, which puts no round coordinate on the edge of a bin."""
MOST_FLATS = 32
LARGE_FLAT = 25
"""So many flat faces are kept at most, each with at least so many samples."""
MOST_FAILURES = 4
"""The faces are tried all at once, and then in halves, until so many trials have failed."""
OFF_FLAT = 2e-5
"""A flat face's own targets and witnesses lie this far from it."""
FLAT_MARGIN = 3e-7
"""Keeps the targets on a face inside its plane despite float32 rounding."""


def trim(cover: Cover, samples: Samples) -> None:
    """The smallest cells go first, so that the large ones stay whole."""
    margins = np.full(len(cover.counts), MARGIN * cover.spacing)
    margins[len(samples.surface) : len(samples.targets)] = INTERIOR_MARGIN * interior_step(cover.spacing)
    for cell in sorted(cover.cells, key=lambda cell: len(cover.needed(cell))):
        if len(cuts := _cuts(cover, cell, margins)):
            cover.remove(cell)
            cover.add(cover.cell(np.vstack([cell.planes, cuts])))


def _cuts(cover: Cover, cell: ConvexCell, margins: Floats) -> list[Floats]:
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
    for face in np.flatnonzero(cosines.min(axis=1, initial=1.0) < OPPOSITE_COSINE):
        if len(square := np.flatnonzero(np.abs(cosines[face]) < SQUARE_COSINE)):
            first = normals[face]
            second = normals[square[0]]
            return BOX_NORMALS @ np.array([first, second, np.cross(first, second)])
    arms = points - points.mean(axis=1, keepdims=True)
    return np.vstack([-normals, GRID_DIRECTIONS @ np.linalg.eigh(arms @ arms.T)[1].T])


def keep_flats(cover: Cover, samples: Samples, reference: Reference) -> None:
    """Make the cells follow each large flat face exactly, wherever that takes no further cell."""
    flat_of = _flats(samples)[1]
    counts = np.bincount(flat_of)
    largest = np.argsort(-counts, kind="stable")[:MOST_FLATS]
    pending = [largest[counts[largest] >= LARGE_FLAT]]
    failures = 0
    while pending and len(pending[0]) and failures < MOST_FAILURES:
        chosen = pending.pop(0)
        on = np.isin(flat_of, chosen)
        on[on] = reference.winding(samples.surface[on] + OFF_FLAT * samples.normals[on]) < CLEARLY_OUTSIDE
        points = samples.surface[on]
        normals = samples.normals[on]
        witnesses = np.column_stack([points + OFF_FLAT * normals, np.zeros(len(points)), normals])
        if not cover.meet_without_more_cells(points - OFF_FLAT * normals, witnesses):
            failures += 1
            pending += np.array_split(chosen, 2) if len(chosen) > 1 else []


def snap_to_flats(cover: Cover, samples: Samples) -> None:
    """A face is taken as a plane of a cell wherever other cells hold the targets that it cuts off."""
    flats, flat_of = _flats(samples)
    for cell in sorted(cover.cells, key=lambda cell: -len(cell.held)):
        counts = np.bincount(flat_of[cell.held[cell.held < len(flat_of)]], minlength=len(flats))
        faces = flats[np.flatnonzero(counts >= FEWEST_SAMPLES)]
        if not len(faces):
            continue
        needed = np.take(cover.targets, cover.needed(cell), axis=1)
        faces = faces[(faces[:, :3] @ needed[:3] <= faces[:, 3:]).all(axis=1)]
        if len(faces):
            # Planes that were turned to hold a few more targets would cut the panel's corners, so try without them.
            planes = cover.grown(needed, faces, restarts=0, passes=0)[0]
            cover.remove(cell)
            cover.add(
                cover.cell(planes if (heights(needed, planes, 0.0) <= 0).all() else np.vstack([faces, cell.planes]))
            )


def _flats(samples: Samples) -> tuple[Floats, Ints]:
    """The distinct planes of the surface samples, and each sample's."""
    planes = np.column_stack([samples.normals, np.einsum("nd,nd->n", samples.normals, samples.surface)])
    keys = np.round(planes * PLANE_BINS).astype(np.int64) @ (1 << np.arange(4) * 15)
    _, first, flat_of = np.unique(keys, return_index=True, return_inverse=True)
    flats = planes[first]
    flats[:, 3] += FLAT_MARGIN
    return flats, flat_of
