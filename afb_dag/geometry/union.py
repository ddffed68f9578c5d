"""Unites closed shells that overlap, touch, contain each other or cross themselves."""

import manifold3d
import numpy as np

from afb_dag.geometry.arrangement import outer_boundary
from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.cuts import NotGenericError
from afb_dag.geometry.intersections import self_intersections
from afb_dag.geometry.separation import separate
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.triangles import longest_side, normalised, shape_measures, vertex_normals
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Ints, Mesh
from afb_dag.model.solids import MeshReport

_NUDGES = (1e-7, 1e-7, 1e-6, 1e-6, 1e-5, 1e-5, 1e-4, 1e-4)
"""How far each attempt moves the vertices of the faces in conflict, as a share of the longest side."""


def unite(mesh: Mesh) -> tuple[Mesh, MeshReport] | None:
    """The verified boundary of all that a closed, oriented surface encloses, or None if none was found.

    manifold3d is tried first, since it moves nothing. It cannot resolve a shell that crosses itself, and it leaves
    solids that touch along an edge touching. For those, the faces in conflict are nudged outward into general
    position and cut. Rounding can spoil a cut, so every result is verified, and what is left is nudged again.
    """
    rng = np.random.default_rng(0)
    for attempt, nudge in enumerate(_NUDGES):
        mesh = separate(mesh)
        pairs, flawed = _conflicts(mesh)
        united = _boolean_union(mesh, pairs) if attempt == 0 else None
        if united is None:
            try:
                nudged = _nudge(mesh, flawed, nudge * longest_side(mesh), rng)
                united = outer_boundary(nudged, _conflicts(nudged)[0] if len(flawed) else pairs)
            except NotGenericError:
                continue
        if not len(united.faces):
            return None
        result = canonical(united)
        report = verify(result)
        if report.bounds_solid:
            return result, report
        mesh = united
    return None


def _conflicts(mesh: Mesh) -> tuple[Ints, Ints]:
    """The pairs of faces that meet, and the vertices of those and of degenerate faces."""
    degenerate = shape_measures(mesh)[2]
    with_area = np.flatnonzero(~degenerate)
    pairs = with_area[self_intersections(Mesh(mesh.vertices, mesh.faces[with_area]))]
    return pairs, np.unique(np.r_[mesh.faces[pairs.ravel()], mesh.faces[degenerate]])


def _nudge(mesh: Mesh, chosen: Ints, distance: float, rng: np.random.Generator) -> Mesh:
    """Move vertices outward by random amounts, so that faces which only touched now overlap."""
    outward = normalised(vertex_normals(mesh)[chosen]) * rng.uniform(0.6, 1.0, (len(chosen), 1))
    vertices = mesh.vertices.copy()
    vertices[chosen] += distance * (outward + rng.uniform(-0.1, 0.1, outward.shape))
    return Mesh(vertices, mesh.faces)


def _boolean_union(mesh: Mesh, pairs: Ints) -> Mesh | None:
    """The union by manifold3d, where it applies: to several outward shells, each sound by itself."""
    shells = Shells(mesh)
    if not len(pairs) or (shells.volumes <= 0).any() or np.equal(*shells.labels[pairs.T]).any():
        return None
    solids = []
    try:
        for members in shells.members:
            used, faces = np.unique(mesh.faces[members], return_inverse=True)
            solid = manifold3d.Manifold(manifold3d.Mesh64(mesh.vertices[used], faces.astype(np.uint64)))
            solids.append(solid.with_precision(1e-10))
    except manifold3d.ManifoldError:
        return None
    united = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add).to_mesh64()
    return Mesh(np.array(united.vert_properties[:, :3]), np.array(united.tri_verts, dtype=np.int64))
