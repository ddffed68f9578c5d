"""Pulls cells back onto the body's flat faces, so that a panel's hull is the panel and no thicker."""

import numpy as np

from afb_dag.model.arrays import Floats, Ints
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.growth import heights
from afb_dag.physics.collision.search.sampling import Samples

FEWEST_SAMPLES = 10
"""A plane counts as a face of a cell where this many of the cell's targets lie under it."""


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
            planes = cover.grown(needed, faces, restarts=0, sweeps=0)[0]
            cover.remove(cell)
            cover.add(cover.cell(planes if (heights(needed, planes) <= 0).all() else np.vstack([faces, cell.planes])))


def _flats(samples: Samples) -> tuple[Floats, Ints]:
    """The distinct planes of the surface samples, and each sample's."""
    planes = np.column_stack([samples.normals, np.einsum("nd,nd->n", samples.normals, samples.surface)])
    keys = np.round(planes * 7919.3).astype(np.int64) @ (1 << np.arange(4) * 15)
    _, first, flat_of = np.unique(keys, return_index=True, return_inverse=True)
    flats = planes[first]
    flats[:, 3] += 3e-7
    return flats, flat_of
