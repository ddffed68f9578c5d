"""Turns sheets into walls."""

import numpy as np

from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.repair.separation import split_fans
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.topology import Edges
from afb_dag.geometry.triangles import normalised, vertex_normals
from afb_dag.model.arrays import Mesh

SHEET_THICKNESS = 0.01
"""The default wall, as a share of its sheet's longest side."""
_FOLD_COSINE = -0.8
"""Neighbours whose normals differ by more than 143 degrees are a sheet that doubles back."""
_SHARPEST_MITRE = 0.55
"""A mitre makes up no smaller cosine than this, so that a sharp crease grows no spike."""


def thicken(sheets: Mesh, thickness_m: float | None) -> Mesh:
    """A closed wall centred on each sheet of an oriented manifold. It may cross itself in tight bends."""
    shells = Shells(sheets)
    per_shell = SHEET_THICKNESS * shells.sizes if thickness_m is None else np.full(shells.count, thickness_m)
    sheets = _cut_at_folds(sheets, shells.edges)
    thickness = np.zeros(len(sheets.vertices))
    thickness[sheets.faces] = per_shell[shells.labels, None]
    # The mean normal is short at a crease by the cosine that a mitre must make up.
    normals = vertex_normals(sheets)
    offsets = (
        normalised(normals) * (thickness / 2 / np.maximum(np.linalg.norm(normals, axis=1), _SHARPEST_MITRE))[:, None]
    )

    edges = Edges(sheets.faces)
    back = len(sheets.vertices)
    rim = edges.uses[edges.of_half] == 1
    start = edges.starts[rim]
    end = edges.ends[rim]
    sides = [np.column_stack([end, start, start + back]), np.column_stack([end, start + back, end + back])]
    return Mesh(
        np.vstack([sheets.vertices + offsets, sheets.vertices - offsets]),
        np.vstack([sheets.faces, sheets.faces[:, ::-1] + back, *sides]),
    )


def _cut_at_folds(sheets: Mesh, edges: Edges) -> Mesh:
    """Part the faces where a sheet doubles back, since their normals cancel there."""
    normals = normalised(area_vectors(sheets))
    first, second = edges.twins
    smooth = np.einsum("nd,nd->n", normals[first // 3], normals[second // 3]) > _FOLD_COSINE
    return split_fans(sheets, edges, first[smooth], second[smooth])
