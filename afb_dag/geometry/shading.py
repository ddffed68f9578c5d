"""Shading normals for surfaces whose source gives none, and per-corner attributes as indexed arrays."""

import numpy as np

from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Floats, Floats32, Ints, Mesh
from afb_dag.model.scene import Part

CREASE_COSINE = np.cos(np.radians(25))
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def face_normals(mesh: Mesh) -> Floats32:
    return _unit_or_up(area_vectors(mesh))


def corner_normals(part: Part) -> Floats32:
    """Unit normals, (m, 3, 3). Without the source's, a vertex is smooth unless a face at it leans by over 25°."""
    if part.normals is not None:
        return _unit_or_up(part.normals)
    faces = part.mesh.faces
    count = len(part.mesh.vertices)
    areas = area_vectors(part.mesh)
    sums = [np.bincount(faces.ravel(), np.repeat(areas[:, axis], 3), count) for axis in range(3)]
    smooth = _unit_or_up(np.stack(sums, axis=1, dtype=np.float64))[faces]
    flat = _unit_or_up(areas)
    creased = np.zeros(count, dtype=bool)
    creased[faces[np.einsum("fcd,fd->fc", smooth, flat) < CREASE_COSINE]] = True
    return np.where(creased[faces][..., None], flat[:, None], smooth)


def indexed(values: Floats32) -> tuple[Floats32, Ints]:
    """The distinct rows along the last axis, in order of first use, and each row's index among them."""
    rows = np.add(values.reshape(-1, values.shape[-1]), 0, dtype=np.float32)  # Adding zero makes the two zeros one.
    first, indices = distinct_rows(rows)
    return rows[first], indices


def distinct_rows(*blocks: Floats32) -> tuple[Ints, Ints]:
    """For float32 columns given side by side: where each distinct row first is, and each row's index among those."""
    # Sorting one hash per row is ten times quicker than sorting rows. A row that differs from the first of its hash
    # is kept apart, so a collision costs space and never a wrong value.
    columns = [np.ascontiguousarray(column).view(np.uint32) for block in blocks for column in block.T]
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes += column
        hashes *= _HASH_FACTOR
    order = np.argsort(hashes)
    starts = np.flatnonzero(np.diff(hashes[order], prepend=~hashes[order[:1]]))
    own = np.arange(len(order))
    first = np.empty(len(order), dtype=np.int64)
    first[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    first = np.where(np.logical_and.reduce([column == column[first] for column in columns]), first, own)
    return np.flatnonzero(first == own), (np.cumsum(first == own) - 1)[first]


def _unit_or_up(vectors: Floats | Floats32) -> Floats32:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    units = np.zeros(vectors.shape, dtype=np.float32)
    units[..., 2] = 1.0
    return np.asarray(np.divide(vectors, lengths, out=units, where=lengths > 0, casting="same_kind"))
