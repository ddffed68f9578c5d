"""Unites closed shells that overlap, touch, contain each other or cross themselves."""

from collections.abc import Iterator

import manifold3d
import numpy as np

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.cleaning import net_copies
from afb_dag.geometry.intersections import self_intersections
from afb_dag.geometry.manifolds import from_manifold, to_manifold
from afb_dag.geometry.repair.arrangement import outer_boundary
from afb_dag.geometry.repair.cuts import NotGenericError
from afb_dag.geometry.repair.separation import pull_apart, separate
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.triangles import longest_side, normalised, shape_measures, vertex_normals
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Ints, Mesh
from afb_dag.model.solids import MeshReport

_NUDGES = (1e-7, 1e-6, 1e-5, 1e-4)
"""How far each attempt moves the vertices of the faces in conflict, as a share of the longest side."""
_ROUNDS = (1.0, 0.1, 0.1)
"""The share of its nudge that each round of an attempt uses. Later rounds must not upset the first one's slivers."""
_SEAM = 1e-6
_MAX_PAIRS = 100_000
"""Cutting more crossing faces than this takes longer than a rebuild."""
_SHORTEST_NUDGE = 0.6
_SIDEWAYS = 0.1
"""Nudges differ in length and direction, so that no two faces stay parallel, but all of them point outward."""


def unite(mesh: Mesh) -> tuple[Mesh, MeshReport] | None:
    """The verified boundary of the space that a closed surface winds around positively, or None if none was found.

    manifold3d is tried first, since it moves nothing. It cannot resolve a shell that crosses itself, and it leaves
    solids that touch along an edge touching. For those, the faces in conflict are nudged outward into general
    position and cut. Rounding can spoil a cut, so every result is verified, and what is left is nudged again.
    """
    for candidate in _candidates(_separated(mesh)):
        if not len(candidate.faces):
            break
        result = canonical(_without_seams(candidate))
        report = verify(result)
        if report.bounds_solid:
            return result, report
    return None


def _candidates(start: Mesh) -> Iterator[Mesh]:
    if not len(start.faces):
        return
    conflicts = _conflicts(start)
    yield from _boolean_union(start, conflicts[0])
    rng = np.random.default_rng(0)
    size = longest_side(start)
    for nudge in _NUDGES:
        mesh = start
        pairs, flawed = conflicts
        for share in _ROUNDS:
            if len(pairs) > _MAX_PAIRS:
                return
            nudged = _nudge(mesh, flawed, share * nudge * size, rng)
            try:
                mesh = _tidy(outer_boundary(nudged, _conflicts(nudged)[0] if len(flawed) else pairs), nudge)
            except (NotGenericError, manifold3d.ManifoldError):
                break
            yield mesh
            mesh = _separated(mesh)
            pairs, flawed = _conflicts(mesh)


def _separated(mesh: Mesh) -> Mesh:
    """The same winding numbers from a manifold. Faces that are back to back cancel, as no nudge could part them."""
    return separate(Mesh(mesh.vertices, np.repeat(*net_copies(mesh.faces), axis=0)))


def _tidy(mesh: Mesh, nudge: float) -> Mesh:
    """Remove what a cut leaves behind: lobes that share a vertex, and features as small as the nudge's square."""
    if not len(mesh.faces):
        return mesh
    mesh = pull_apart(mesh, nudge * longest_side(mesh))
    if shape_measures(mesh)[2].any():
        return from_manifold(to_manifold(mesh, nudge / 1000).remove_degenerates())
    return mesh


def _without_seams(mesh: Mesh) -> Mesh:
    """Without the sealed slivers of air that rounding leaves between faces that were meant to touch."""
    shells = Shells(mesh)
    thin = -shells.volumes < _SEAM * longest_side(mesh) * shells.areas
    return shells.select((shells.volumes > 0) | ~thin) if shells.count > 1 else mesh


def _conflicts(mesh: Mesh) -> tuple[Ints, Ints]:
    """The pairs of faces that meet, and the vertices of those and of degenerate faces."""
    degenerate = shape_measures(mesh)[2]
    pairs = self_intersections(mesh, degenerate)
    return pairs, np.unique(np.r_[mesh.faces[pairs.ravel()], mesh.faces[degenerate]])


def _nudge(mesh: Mesh, chosen: Ints, distance: float, rng: np.random.Generator) -> Mesh:
    """Move vertices outward by random amounts, so that faces which only touched now overlap."""
    around = Mesh(mesh.vertices, mesh.faces[np.isin(mesh.faces, chosen).any(axis=1)])
    outward = normalised(vertex_normals(around)[chosen]) * rng.uniform(_SHORTEST_NUDGE, 1.0, (len(chosen), 1))
    vertices = mesh.vertices.copy()
    vertices[chosen] += distance * (outward + rng.uniform(-_SIDEWAYS, _SIDEWAYS, outward.shape))
    return Mesh(vertices, mesh.faces)


def _boolean_union(mesh: Mesh, pairs: Ints) -> list[Mesh]:
    """The union by manifold3d, where it applies: to several outward shells, each sound by itself."""
    shells = Shells(mesh)
    if not len(pairs) or (shells.volumes <= 0).any() or np.equal(*shells.labels[pairs.T]).any():
        return []
    indexed = (np.unique(mesh.faces[members], return_inverse=True) for members in shells.members)
    try:
        solids = [to_manifold(Mesh(mesh.vertices[used], faces)) for used, faces in indexed]
    except manifold3d.ManifoldError:
        return []
    return [from_manifold(manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add))]
