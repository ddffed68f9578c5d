"""Building blocks that the mesh readers share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.meshes.polygons import check_indices
from afb_dag.geometry import canonical
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Floats, Floats32, Ints, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, linear
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.scene import Body, Part, Scene

SHARED_VERTICES = 16
"""With this many times more vertices than corners, a part is one of many that share a list."""
BRIGHTEST_FRACTION = 1.5
"""A colour above this counts to 255. Exporters round a little past 1."""


def rigid_scene(parts: Iterable[Part], surfaces: Iterable[Surface] = (), findings: Iterable[Finding] = ()) -> Scene:
    return Scene((Body(SOLE_BODY, tuple(parts)),), tuple(surfaces), findings=tuple(findings))


def compact(vertices: NDArray[Any], faces: Ints) -> Mesh:
    """A mesh from a file's arrays, checked, and without unused vertices. The rest are neither merged nor reordered."""
    check_indices(faces, len(vertices), "vertices")
    if len(vertices) > SHARED_VERTICES * faces.size:
        # Many small parts may share one long list of vertices, and none should scan all of it.
        kept, renumbered = np.unique(faces, return_inverse=True)
        vertices = vertices[kept]
        faces = renumbered.reshape(faces.shape)
    mesh = canonical.compact(Mesh(vertices, faces.astype(np.int64, copy=False)))
    return Mesh(np.ascontiguousarray(mesh.vertices, dtype=np.float64), mesh.faces)


def at_corners(values: NDArray[Any] | None, indices: Ints) -> Floats32 | None:
    """A row of `values` for each face corner."""
    if values is None:
        return None
    check_indices(indices, len(values), "normals, colours or texture coordinates")
    return np.ascontiguousarray(values, dtype=np.float32).take(indices, axis=0, mode="clip")


def linear_rgba(encoded: NDArray[Any]) -> Floats:
    """Rows of sRGB, with or without alpha, as linear RGBA. Files count either to 1 or to 255."""
    full = 255.0 if encoded.dtype.kind != "f" or (encoded[:, :3] > BRIGHTEST_FRACTION).any() else 1.0
    rgba = np.ones((len(encoded), 4))
    rgba[:, :3] = linear(encoded[:, :3] / full)
    # Some scanners fill the alpha column with zeros, and mean nothing by it.
    if encoded.shape[1] > 3 and encoded[:, 3].any():
        rgba[:, 3] = np.clip(encoded[:, 3] / full, 0.0, 1.0)
    return rgba


def join_parts(name: str, pieces: Sequence[Part], surfaces: Sequence[Surface]) -> Part:
    """One part from several. A piece without vertex colours gets its surface's, where other pieces have them."""
    if len(pieces) == 1 and pieces[0].colours is None:
        own = pieces[0].face_surfaces
        mesh = compact(pieces[0].mesh.vertices, pieces[0].mesh.faces)
        return replace(
            pieces[0], name=name, mesh=mesh, face_surfaces=None if own is None or own.max(initial=-1) < 0 else own
        )
    if all(piece.mesh.vertices is pieces[0].mesh.vertices for piece in pieces):
        mesh = compact(pieces[0].mesh.vertices, np.concatenate([piece.mesh.faces for piece in pieces]))
    else:
        mesh = concatenate(piece.mesh for piece in pieces)
    counts = [len(piece.mesh.faces) for piece in pieces]
    used = [np.full(n, -1) if p.face_surfaces is None else p.face_surfaces for p, n in zip(pieces, counts, strict=True)]

    def joined(values: Sequence[Floats32 | None], fillers: Iterable[Any], width: int) -> Floats32 | None:
        if all(rows is None for rows in values):
            return None
        filled = [
            np.broadcast_to(filler, (count, 3, width)) if rows is None else rows
            for rows, filler, count in zip(values, fillers, counts, strict=True)
        ]
        return filled[0] if len(filled) == 1 else np.concatenate(filled, dtype=np.float32)

    palette = np.array([(*surface.base_colour, surface.opacity) for surface in (*surfaces, Surface(""))])
    zeros = [0.0] * len(pieces)
    return Part(
        name,
        mesh,
        uvs=joined([piece.uvs for piece in pieces], zeros, 2),
        normals=joined([piece.normals for piece in pieces], zeros, 3),
        colours=joined([piece.colours for piece in pieces], (palette[rows, None] for rows in used), 4),
        face_surfaces=np.concatenate(used) if any((rows >= 0).any() for rows in used) else None,
    )
