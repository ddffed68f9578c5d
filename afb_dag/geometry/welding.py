"""Closes seams whose two sides nearly coincide. Only open edges take part, so a closed surface is never pinched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise, product

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.cleaning import without_duplicates
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.connectivity import components
from afb_dag.geometry.topology import Edges, best_of_each, collapsed
from afb_dag.geometry.triangles import longest_side
from afb_dag.model.arrays import Floats, Ints, Mesh

_EDGE_SHARE = 0.3
"""No vertex reaches farther than this share of its open edges' length, so that a small hole is not drawn shut."""
_SHORTER = 0.999
"""A step must leave less than this share of the open length, which rounding alone never does."""
_EQUALLY_NEAR = 1e-6
"""As a share of the tolerance."""


def weld(mesh: Mesh, shares: Sequence[float]) -> Mesh:
    """Merge near vertices of open edges, then split open edges at the T-junctions on them, at each tolerance in turn.

    Tolerances are shares of the longest side. A step is kept only if it shortens the boundary: two layers of one
    surface are near, but are no seam. Returns the mesh itself where there is nothing to weld.
    """
    original = mesh
    rim = _open_edges(mesh)
    for share, step in product(shares, (_merge_vertices, _split_at_junctions)):
        welded = step(mesh, rim, share * longest_side(mesh)) if len(rim) else mesh
        if welded is not mesh:
            remaining = _open_edges(welded)
            if len(welded.faces) and _lengths(welded, remaining).sum() < _SHORTER * _lengths(mesh, rim).sum():
                mesh = welded
                rim = remaining
    return mesh if mesh is original else without_duplicates(mesh)


def split_edges(faces: Ints, cuts: Mapping[int, list[int]]) -> Ints:
    """Insert vertices, in order, along half-edges. Each face that is cut becomes a fan."""
    pieces = {half // 3: [faces[half // 3].tolist()] for half in cuts}
    for half, inserted in cuts.items():
        face, corner = divmod(half, 3)
        start = int(faces[face, corner])
        end = int(faces[face, corner - 2])
        holder = next((piece for piece in pieces[face] if start in piece and end in piece), None)
        if holder is not None:
            pieces[face].remove(holder)
            apex = sum(holder) - start - end
            pieces[face] += [[a, b, apex] for a, b in pairwise([start, *inserted, end]) if apex not in (a, b)]
    fans = np.array(list(chain.from_iterable(pieces.values())), dtype=np.int64).reshape(-1, 3)
    return np.vstack([np.delete(faces, list(pieces), axis=0), fans])


def _open_edges(mesh: Mesh) -> Ints:
    """The half-edges of the edges with an odd number of faces, as rows of start, end and half-edge."""
    edges = Edges(mesh.faces)
    halves = np.flatnonzero(edges.uses[edges.of_half] % 2)
    return np.column_stack([edges.starts[halves], edges.ends[halves], halves])


def _lengths(mesh: Mesh, rim: Ints) -> Floats:
    return np.asarray(np.linalg.norm(mesh.vertices[rim[:, 1]] - mesh.vertices[rim[:, 0]], axis=1))


def _merge_vertices(mesh: Mesh, rim: Ints, tolerance: float) -> Mesh:
    ends, index = np.unique(rim[:, :2].ravel(), return_inverse=True)
    reach = _EDGE_SHARE * np.bincount(index, np.repeat(_lengths(mesh, rim), 2)) / np.bincount(index)
    points = mesh.vertices[ends]
    one, other = KDTree(points).query_pairs(tolerance, output_type="ndarray").T
    near = np.linalg.norm(points[one] - points[other], axis=1) <= np.minimum(reach[one], reach[other])
    if not near.any():
        return mesh
    cluster = components(len(ends), one[near], other[near])
    target = np.arange(len(mesh.vertices))
    target[ends] = ends[np.unique(cluster, return_index=True)[1]][cluster]
    faces = target[mesh.faces]
    return Mesh(mesh.vertices, faces[~collapsed(faces)])


def _split_at_junctions(mesh: Mesh, rim: Ints, tolerance: float) -> Mesh:
    ends = np.unique(rim[:, :2])
    lengths = _lengths(mesh, rim)
    start = mesh.vertices[rim[:, 0]]
    stop = mesh.vertices[rim[:, 1]]
    found = KDTree(mesh.vertices[ends]).query_ball_point((start + stop) / 2, lengths / 2, return_sorted=True)
    edge = np.repeat(np.arange(len(rim)), [len(near) for near in found])
    vertex = ends[np.fromiter(chain.from_iterable(found), dtype=np.int64)]

    offset = mesh.vertices[vertex] - start[edge]
    along = (stop - start)[edge]
    share = np.einsum("nd,nd->n", offset, along) / (lengths[edge] ** 2 + TINY)
    gap = np.linalg.norm(offset - share[:, None] * along, axis=1)
    reach = np.minimum(tolerance, _EDGE_SHARE * np.minimum(share, 1 - share) * lengths[edge])
    foreign = (mesh.faces[rim[edge, 2] // 3] != vertex[:, None]).all(axis=1)
    on_edge = np.flatnonzero((gap < reach) & foreign)
    if not len(on_edge):
        return mesh
    # Several open edges may pass through a vertex, as where a wall meets a floor. Those as near as the nearest split.
    nearest = np.zeros(len(mesh.vertices))
    best = on_edge[best_of_each(vertex[on_edge], -gap[on_edge])]
    nearest[vertex[best]] = gap[best]
    on_edge = on_edge[gap[on_edge] <= nearest[vertex[on_edge]] + _EQUALLY_NEAR * tolerance]
    cuts = defaultdict(list)
    for junction in on_edge[np.lexsort((share[on_edge], edge[on_edge]))]:
        cuts[int(rim[edge[junction], 2])].append(int(vertex[junction]))
    return Mesh(mesh.vertices, split_edges(mesh.faces, cuts))
