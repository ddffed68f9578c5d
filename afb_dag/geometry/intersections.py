"""Self-intersection, decided with exact predicates.

libigl's own search is exact only for faces that share no vertex: for neighbours it uses absolute tolerances, so its
answer changes with the unit of length.
"""

from dataclasses import dataclass

import igl.predicates
import numpy as np

from afb_dag.model.arrays import Bools, Floats, Ints, Mesh

_FEW_FACES = 64
_PAIRS_PER_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class Piercings:
    """For each pair of faces, the three edges of the first against the second, and then the reverse: (n, 6).

    `hits` marks the edges that meet the other face and end at none of its vertices, and `entering` those that start
    in front of it. `grazing`, one per pair, marks contact that is no clean crossing.
    """

    hits: Bools
    entering: Bools
    grazing: Bools


def self_intersections(mesh: Mesh, degenerate: Bools) -> Ints:
    """The sorted pairs of faces that meet anywhere but in their shared vertices and edge, `degenerate` ones aside."""
    with_area = np.flatnonzero(~degenerate)
    mesh = Mesh(mesh.vertices, mesh.faces[with_area])
    if len(mesh.faces) <= _FEW_FACES:
        pairs = np.column_stack(np.triu_indices(len(mesh.faces), 1))
    else:
        from afb_dag.geometry.near_pairs import near_pairs  # Loading numba takes longer than a small mesh does.

        pairs = np.sort(near_pairs(mesh), axis=1)
    found = []
    for batch in np.array_split(pairs, len(pairs) // _PAIRS_PER_BATCH + 1):
        contact = piercings(mesh, batch)
        found.append(batch[contact.hits.any(axis=1) | contact.grazing])
    meeting = with_area[np.vstack(found)]
    return meeting[np.lexsort(meeting.T[::-1])]


def piercings(mesh: Mesh, pairs: Ints) -> Piercings:
    """How the faces of each pair meet. Where two triangles meet, an edge of one of them meets the other."""
    own, other = mesh.faces[pairs].reshape(-1, 3), mesh.faces[pairs[:, ::-1]].reshape(-1, 3)
    points, targets = mesh.vertices[own], mesh.vertices[other]
    shared = (own[:, :, None] == other[:, None, :]).any(axis=2)
    sides = np.zeros(own.shape, dtype=np.int64)
    row, corner = np.nonzero(~shared)
    sides[row, corner] = _side(*targets[row].transpose(1, 0, 2), points[row, corner])

    next_sides = np.roll(sides, -1, axis=1)
    free = ~shared & ~np.roll(shared, -1, axis=1)
    in_plane = (sides == 0) & (next_sides == 0)
    hits, grazing = np.zeros(own.shape, dtype=bool), np.zeros(own.shape, dtype=bool)

    row, edge = np.nonzero(free & (sides != next_sides))
    start, end, target = points[row, edge], points[row, (edge + 1) % 3], targets[row]
    turns = np.array([_side(start, end, target[:, k], target[:, k - 2]) for k in range(3)])
    hits[row, edge] = (turns >= 0).all(axis=0) | (turns <= 0).all(axis=0)
    grazing[row, edge] = hits[row, edge] & (turns.prod(axis=0) * sides[row, edge] * next_sides[row, edge] == 0)

    row, edge = np.nonzero(free & in_plane)
    grazing[row, edge] = _meets_in_plane(points[row, edge], points[row, (edge + 1) % 3], targets[row])

    row, corner = np.nonzero(~shared & (sides == 0) & (shared.sum(axis=1) == 2)[:, None])
    grazing[row, corner] = _folded(points[row], corner, targets[row])
    return Piercings(hits.reshape(-1, 6), sides.reshape(-1, 6) > 0, grazing.reshape(-1, 6).any(axis=1))


def _side(a: Floats, b: Floats, c: Floats, point: Floats) -> Ints:
    """1 where the point is in front of the triangle, -1 behind it, and 0 exactly in its plane."""
    if not len(a):
        return np.empty(0, dtype=np.int64)
    return -np.asarray(igl.predicates.orient3d(*map(np.ascontiguousarray, (a, b, c, point))), dtype=np.int64)


def _turn(a: Floats, b: Floats, c: Floats, plane: Floats) -> Ints:
    """The exact sense of a, b, c, seen along the axis that is nearest to the normal of the triangle `plane`."""
    normals = np.cross(plane[:, 1] - plane[:, 0], plane[:, 2] - plane[:, 0])
    axis = np.eye(3)[np.abs(normals).argmax(axis=1)]
    return _side(a * (1 - axis), b * (1 - axis), c * (1 - axis), axis)


def _meets_in_plane(start: Floats, end: Floats, triangle: Floats) -> Bools:
    """Whether a segment meets a triangle in its plane: neither its own line nor an edge's parts them."""
    a, b, c = triangle.transpose(1, 0, 2)
    apart = np.abs(sum(_turn(start, end, corner, triangle) for corner in (a, b, c))) == 3
    outside = -_turn(a, b, c, triangle)
    for p, q in ((a, b), (b, c), (c, a)):
        apart |= (_turn(p, q, start, triangle) == outside) & (_turn(p, q, end, triangle) == outside)
    return np.asarray(~apart)


def _folded(triangle: Floats, apex: Ints, other: Floats) -> Bools:
    """Whether two triangles in one plane lie on the same side of their shared edge, which is opposite `apex`."""
    tip, p, q = (triangle[np.arange(len(apex)), (apex + k) % 3] for k in range(3))
    return np.asarray(_turn(p, q, tip, other) == sum(_turn(p, q, other[:, k], other) for k in range(3)))
