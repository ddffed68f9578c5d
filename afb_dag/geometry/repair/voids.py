"""Hidden voids: space inside a body that is sealed, or that only a pinhole joins to the outside."""

from dataclasses import replace

import numpy as np

from afb_dag.geometry.canonical import canonical, compact
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.integrals import cone_volumes
from afb_dag.geometry.meshes import area_vectors, body_surface, extent, face_areas, sample_surface
from afb_dag.geometry.spatial.connectivity import vertex_components
from afb_dag.geometry.triangles import centres, normalised
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.scene import Body, Part

CELLS = 64
"""Along the longest side. An opening narrower than about two cells is a pinhole, and a bottle's neck is wider."""
SAMPLES_PER_CELL = 40
"""On each cell's area of surface: enough that the cells which it marks leave no gap."""
MOST_SAMPLES = 2_000_000
STEPS = np.array([1.0, 2.0, 3.0])
"""How many cells in front of a face are looked at, to get past those that the face itself marks."""
PROBES = 256
LEAST_VOID = 0.5
"""A void that the probes find to be smaller than this share of the solid is not measured."""
RAY_START = 1e-5
"""As a share of the longest side: above the noise of the ray caster."""
_OUTSIDE = 1


def void_share(solid: Mesh) -> float:
    """The share of all that a solid encloses which is hidden void."""
    if not _may_have_void(solid):
        return 0.0
    inner = _inner_faces(solid)
    if not inner.any():
        return 0.0
    volumes = cone_volumes(solid, centres(solid, inner).mean(axis=0))
    return float(np.clip(-volumes[inner].sum() / volumes[~inner].sum(), 0.0, 1.0))


def without_inner_skin(body: Body) -> Body:
    """The body without the faces that line its hidden voids."""
    if not body.parts:
        return body
    kept = ~_inner_faces(body_surface(body))
    by_part = np.split(kept, np.cumsum([len(part.mesh.faces) for part in body.parts])[:-1])
    parts = [_with_faces(part, faces) for part, faces in zip(body.parts, by_part, strict=True) if faces.any()]
    return replace(body, parts=tuple(parts))


def _with_faces(part: Part, kept: Bools) -> Part:
    if kept.all():
        return part
    by_face = {name: getattr(part, name) for name in ("uvs", "normals", "colours", "face_surfaces")}
    attributes = {name: values[kept] for name, values in by_face.items() if values is not None}
    return replace(part, mesh=compact(Mesh(part.mesh.vertices, part.mesh.faces[kept])), primitive=None, **attributes)


def _may_have_void(solid: Mesh) -> bool:
    """Whether much free space is walled in along all six axes. Most bodies are cleared by these few rays."""
    points = solid.vertices.min(axis=0) + extent(solid.vertices) * np.random.default_rng(0).random((PROBES, 3))
    queries = MeshQueries(solid)
    normals = area_vectors(solid)
    directions = np.vstack([np.eye(3), -np.eye(3)])
    hits = [queries.first_hit(points, direction)[1] for direction in directions]
    is_walled_in = np.all([faces >= 0 for faces in hits], axis=0)
    is_free = normals[hits[0]] @ directions[0] < 0
    return bool((is_walled_in & is_free).sum() > LEAST_VOID * (is_walled_in & ~is_free).sum())


def _inner_faces(surface: Mesh) -> Bools:
    """Those that face a void and not the outside, and the islands that they leave behind."""
    spaces = _SpaceGrid(surface)
    queries = MeshQueries(surface)
    normals = normalised(area_vectors(surface))
    middles = centres(surface)
    start = RAY_START * extent(surface.vertices).max()
    seen = []
    for direction in (normals, -normals):
        room = queries.first_hit(middles + start * direction, direction)[0]
        seen += [spaces.at(middles + np.minimum(step * spaces.cell, room / 2)[:, None] * direction) for step in STEPS]
    is_outer = np.any(np.equal(seen, _OUTSIDE), axis=0)
    is_inner = np.any(np.greater(seen, _OUTSIDE), axis=0) & ~is_outer
    vertices, merged = np.unique(surface.vertices, axis=0, return_inverse=True)
    faces = merged.reshape(-1)[surface.faces]
    labels = vertex_components(Mesh(vertices, faces[~is_inner]))
    islands = labels[faces[:, 0]]
    touches_void = np.isin(islands, labels[faces[is_inner]])
    return np.asarray(is_inner | (touches_void & ~np.isin(islands, islands[is_outer])))


class _SpaceGrid:
    """Labels each cell as surface, as outside, or with a higher number for each space that the surface shuts off."""

    def __init__(self, surface: Mesh) -> None:
        from scipy import ndimage

        self.cell = float(extent(surface.vertices).max()) / CELLS
        margin = (STEPS.max() + 1) * self.cell
        self._low = surface.vertices.min(axis=0) - margin
        count = min(int(SAMPLES_PER_CELL * face_areas(surface).sum() / self.cell**2), MOST_SAMPLES)
        free = np.ones(np.ceil((extent(surface.vertices) + 2 * margin) / self.cell).astype(int), dtype=bool)
        free[self._cells(sample_surface(canonical(surface), count + 1)[0])] = False
        # Labels count from the first cell, which is a corner of the margin.
        self._labels = ndimage.label(free)[0]

    def at(self, points: Floats) -> Ints:
        return np.asarray(self._labels[self._cells(points)])

    def _cells(self, points: Floats) -> tuple[Ints, ...]:
        return tuple(((points - self._low) / self.cell).astype(np.int64).T)
