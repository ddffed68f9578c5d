"""Building blocks that the mesh readers share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Floats, Floats32, Ints, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, linear
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.sources.polygons import check_indices


def rigid_scene(parts: Iterable[Part], surfaces: Iterable[Surface] = (), findings: Iterable[Finding] = ()) -> Scene:
    return Scene((Body(SOLE_BODY, tuple(parts)),), tuple(surfaces), findings=tuple(findings))


def compact(vertices: NDArray[Any], faces: Ints) -> Mesh:
    """The mesh without its unused vertices. The rest keep their order, and are neither merged nor split."""
    check_indices(faces, len(vertices), "vertices")
    # Only the span in use is scanned, so that many small parts of one large vertex list stay cheap.
    low, high = (faces.min(), faces.max() + 1) if faces.size else (0, 0)
    local = (faces - low if low else faces).astype(np.int64, copy=False)
    used = np.zeros(high - low, dtype=bool)
    used[local] = True
    if used.all():
        return Mesh(np.ascontiguousarray(vertices[low:high], dtype=np.float64), local)
    return Mesh(vertices[low:high][used].astype(np.float64), (np.cumsum(used) - 1)[local])


def at_corners(values: NDArray[Any] | None, indices: Ints) -> Floats32 | None:
    """A row of `values` for each face corner."""
    if values is None:
        return None
    check_indices(indices, len(values), "normals, colours or texture coordinates")
    return values.astype(np.float32, copy=False).take(indices, axis=0)


def linear_rgba(encoded: NDArray[Any]) -> Floats:
    """Rows of sRGB, with or without alpha, as linear RGBA. Files count either to 1 or to 255."""
    full = 255.0 if encoded.dtype.kind != "f" or (encoded[:, :3] > 1.5).any() else 1.0
    rgba = np.ones((len(encoded), 4))
    rgba[:, :3] = linear(encoded[:, :3] / full)
    # Some scanners fill the alpha column with zeros, and mean nothing by it.
    if encoded.shape[1] > 3 and encoded[:, 3].any():
        rgba[:, 3] = np.clip(encoded[:, 3] / full, 0.0, 1.0)
    return rgba


def join_parts(name: str, pieces: Sequence[Part], surfaces: Sequence[Surface], shared_vertices: bool = False) -> Part:
    """One part from several. A piece without vertex colours gets its surface's, where other pieces have them."""
    if shared_vertices:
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
