"""The curves along which a closed surface in general position crosses itself."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import TINY
from afb_dag.geometry.intersections import piercings
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.topology import Edges
from afb_dag.model.arrays import Floats, Ints, Mesh


class NotGenericError(Exception):
    """The surface touches itself, or so nearly that rounding made its cuts inconsistent. A nudge will cure it."""


@dataclass(frozen=True, eq=False)
class Cuts:
    """The edges and the crossing segments of a mesh, in pieces between neighbouring `points`.

    Each row of `edge_pieces` is start, end and edge, in the direction of `Edges.vertices`. Each row of
    `segment_pieces` is start, end and the pair of faces. Seen from the front of the pair's first face, a segment has
    the back of the second face on its left.
    """

    points: Floats
    edge_pieces: Ints
    segment_pieces: Ints


def find_cuts(mesh: Mesh, edges: Edges, pairs: Ints) -> Cuts:
    """`pairs` are all the faces that cross. New points are named by what meets there, never by their coordinates."""
    contact = piercings(mesh, pairs)
    if contact.grazing.any():
        raise NotGenericError
    planes = _Planes(area_vectors(mesh), mesh.vertices[mesh.faces[:, 0]])
    pair, slot = np.nonzero(contact.hits)
    side = slot // 3
    keys = edges.of_half[3 * pairs[pair, side] + slot % 3] * len(mesh.faces) + pairs[pair, 1 - side]
    crossings, crossing = np.unique(keys, return_inverse=True)
    edge, pierced = np.divmod(crossings, len(mesh.faces))
    shares, pierce_points = planes.cut(mesh.vertices[edges.vertices[edge]], pierced)
    points = np.vstack([mesh.vertices, pierce_points])
    edge_pieces = _pieces(edges.vertices, edge, shares, len(mesh.vertices) + np.arange(len(edge)))

    # A segment ends where an edge of the first face enters the second, and starts where one of the second enters
    # the first. An end at which no edge crosses is the vertex that the faces share.
    first = mesh.faces[pairs[:, 0]]
    second = mesh.faces[pairs[:, 1]]
    shared = np.where((first[:, :, None] == second[:, None, :]).any(axis=2), first, -1).max(axis=1)
    segments = np.column_stack([shared, shared])
    segments[pair, contact.entering[pair, slot] ^ side] = len(mesh.vertices) + crossing
    if (segments < 0).any():
        raise NotGenericError

    meeting, third = _triple_points(points, segments, pairs, planes)
    shares, triples = planes.cut(points[segments[meeting.ravel()]], third.ravel())
    nodes = np.tile(len(points) + np.arange(meeting.shape[1]), 3)
    segment_pieces = _pieces(segments, meeting.ravel(), shares, nodes)
    return Cuts(np.vstack([points, triples[: meeting.shape[1]]]), edge_pieces, segment_pieces)


@dataclass(frozen=True, eq=False)
class _Planes:
    normals: Floats
    origins: Floats

    def heights(self, segments: Floats, faces: Ints) -> Floats:
        """Of both ends of each segment over a face's plane, as (2, n), to scale."""
        return np.asarray(np.einsum("nkd,nd->kn", segments - self.origins[faces, None], self.normals[faces]))

    def cut(self, segments: Floats, faces: Ints) -> tuple[Floats, Floats]:
        """How far along each segment a face's plane cuts it, and the point."""
        start, end = np.abs(self.heights(segments, faces))
        shares = start / (start + end + TINY)
        return shares, segments[:, 0] + shares[:, None] * (segments[:, 1] - segments[:, 0])


def _triple_points(points: Floats, segments: Ints, pairs: Ints, planes: _Planes) -> tuple[Ints, Ints]:
    """Where three faces meet: the three segments through each point, and the face that cuts each, both (3, n)."""
    # Each pair is listed under its less crossed face, which keeps the search small when one face cuts thousands.
    count = len(planes.normals)
    busier = np.bincount(pairs.ravel(), minlength=count)[pairs] * count + pairs
    hub, spoke = np.take_along_axis(pairs, np.argsort(busier, axis=1), axis=1).T
    order = np.argsort(hub, kind="stable")
    later = np.searchsorted(hub[order], hub[order], side="right") - np.arange(len(order)) - 1
    rank = np.repeat(np.arange(len(order)), later)
    one = order[rank]
    other = order[rank + 1 + np.arange(len(rank)) - (np.cumsum(later) - later)[rank]]

    keys = pairs[:, 0] * count + pairs[:, 1]
    wanted = np.minimum(spoke[one], spoke[other]) * count + np.maximum(spoke[one], spoke[other])
    closing = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    mutual = keys[closing] == wanted
    one = one[mutual]
    other = other[mutual]
    closing = closing[mutual]
    meets = (segments[one][:, :, None] != segments[other][:, None, :]).all(axis=(1, 2))
    for segment, face in ((one, spoke[other]), (other, spoke[one])):
        meets &= np.not_equal(*(planes.heights(points[segments[segment]], face) > 0))
    return np.array([one, other, closing])[:, meets], np.array([spoke[other], spoke[one], hub[one]])[:, meets]


def _pieces(lines: Ints, line: Ints, shares: Floats, nodes: Ints) -> Ints:
    """Cut `lines` at `nodes`, each on one `line` at a share of its length. Rows are start, end and line."""
    whole = np.arange(len(lines))
    order = np.lexsort((shares, line))
    starts = np.insert(lines[:, 0], line[order] + 1, nodes[order])
    ends = np.insert(lines[:, 1], line[order], nodes[order])
    return np.column_stack([starts, ends, np.insert(whole, line[order], line[order])])
