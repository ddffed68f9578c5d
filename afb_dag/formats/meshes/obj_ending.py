"""OBJ has no closing line and no counts, so whether a file was cut short among its faces shows only indirectly."""

import re

import numpy as np

from afb_dag.formats.faults import perhaps_incomplete
from afb_dag.model.arrays import Bools, Ints, Mesh
from afb_dag.model.findings import Finding

COUNTED_FACES = re.compile(rb"^#[ \t]*Faces: *(\d+)[ \t]*$", re.MULTILINE)
"""MeshLab's header."""
HEADER_BYTES = 4096
LAST_FACES = 4
"""A cut leaves a neighbour missing from one of the last few faces."""
STRANDED_VERTICES = 3
"""Deleting a cap in an editor strands its centre. A cut strands many vertices."""


def signs_of_a_cut(text: bytes, mesh: Mesh, uses_all: bool) -> list[Finding]:
    """For a file whose last line is a face. `uses_all` says that only faces could use its vertices."""
    counted = COUNTED_FACES.search(text[:HEADER_BYTES])
    if counted and int(counted[1]) > len(mesh.faces):
        held = f"{len(mesh.faces):,}"
        return [perhaps_incomplete(f"The file's header counts {int(counted[1]):,} faces, but it ends after {held}.")]
    uses = np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices))
    stranded = int(np.count_nonzero(uses == 0)) if uses_all else 0
    ends_in_a_line = not text.endswith((b"\n", b" "))
    if stranded < STRANDED_VERTICES and not ends_in_a_line:
        return []
    unshared = _unshared_edges(mesh.faces)
    # A number that lost its last digits names a vertex elsewhere, which has faces of its own.
    if ends_in_a_line and unshared[-1, 1:].all() and uses[mesh.faces[-1, 2]] > 2:
        return [perhaps_incomplete("The file seems to end in the middle of a face.")]
    if stranded >= STRANDED_VERTICES and unshared.any():
        return [perhaps_incomplete(f"The file's faces end at an open edge, and {stranded:,} vertices have no face.")]
    return []


def _unshared_edges(faces: Ints) -> Bools:
    """For each of the last faces, whether no other face has the edge from each corner to the next."""
    last = faces[-LAST_FACES:]
    near = faces[np.isin(faces, last).any(axis=1)]
    has_corner = (near[:, None, None, :] == last[None, :, :, None]).any(axis=3)
    return np.asarray((has_corner & np.roll(has_corner, -1, axis=2)).sum(axis=0) == 1)
