"""Self-intersection, decided with exact predicates.

libigl's own search is exact only for faces that share no vertex: for neighbours it uses absolute tolerances, so its
answer changes with the unit of length.
"""

from dataclasses import dataclass

import igl.predicates
import numpy as np

from afb_dag.geometry.spatial.near_pairs import near_pairs
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh

_FEW_FACES = 64
"""Testing every pair of so few faces is quicker than loading the compiled search."""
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
    mesh = Mesh(mesh.vertices, mesh.faces.take(with_area, axis=0))
    if len(mesh.faces) <= _FEW_FACES:
        pairs = np.column_stack(np.triu_indices(len(mesh.faces), 1))
    else:
        pairs = np.sort(near_pairs(mesh), axis=1)
    found = [pairs[:0]]
    for start in range(0, len(pairs), _PAIRS_PER_BATCH):
        batch = pairs[start : start + _PAIRS_PER_BATCH]
        contact = piercings(mesh, batch)
        found.append(batch[contact.hits.any(axis=1) | contact.grazing])
    meeting = with_area[np.vstack(found)]
    return meeting[np.lexsort(meeting.T[::-1])]


def piercings(mesh: Mesh, pairs: Ints) -> Piercings:
    """How the faces of each pair meet. Where two triangles meet, an edge of one of them meets the other."""
    own, other = (mesh.faces.take(order.ravel(), axis=0) for order in (pairs, pairs[:, ::-1]))
    points = mesh.vertices.take(own, axis=0)
    targets = mesh.vertices.take(other, axis=0)
    shared = (own == other[:, :1]) | (own == other[:, 1:2]) | (own == other[:, 2:])
    sides = np.zeros(own.shape, dtype=np.int64)
    row, corner = np.nonzero(~shared)
    a, b, c = targets.transpose(1, 0, 2).take(row, axis=1)
    sides[row, corner] = _side(a, b, c, _corner(points, row, corner))

    next_sides = np.roll(sides, -1, axis=1)
    free = ~shared & ~np.roll(shared, -1, axis=1)
    in_plane = (sides == 0) & (next_sides == 0)
    hits = np.zeros(own.shape, dtype=bool)
    grazing = np.zeros(own.shape, dtype=bool)

    row, edge = np.nonzero(free & (sides != next_sides))
    start = _corner(points, row, edge)
    end = _corner(points, row, edge + 1)
    target = targets.transpose(1, 0, 2).take(row, axis=1)
    turns = np.array([_side(start, end, target[k], target[k - 2]) for k in range(3)])
    hits[row, edge] = (turns >= 0).all(axis=0) | (turns <= 0).all(axis=0)
    grazing[row, edge] = hits[row, edge] & (turns.prod(axis=0) * sides[row, edge] * next_sides[row, edge] == 0)

    row, edge = np.nonzero(free & in_plane)
    if len(row):
        grazing[row, edge] = _meets_in_plane(_corner(points, row, edge), _corner(points, row, edge + 1), targets[row])

    row, apex = np.nonzero(~shared & (sides == 0) & np.roll(shared, 1, axis=1) & np.roll(shared, -1, axis=1))
    if len(row):
        grazing[row, apex] = _folded([_corner(points, row, apex + k) for k in range(3)], targets[row])
    return Piercings(hits.reshape(-1, 6), sides.reshape(-1, 6) > 0, np.asarray(grazing.reshape(-1, 6).any(axis=1)))


def _side(a: Floats, b: Floats, c: Floats, point: Floats) -> Ints:
    """1 where the point is in front of the triangle, -1 behind it, and 0 exactly in its plane."""
    if not len(a):
        return np.empty(0, dtype=np.int64)
    return -np.asarray(igl.predicates.orient3d(*map(np.ascontiguousarray, (a, b, c, point))), dtype=np.int64)


def _corner(triangles: Floats, rows: Ints, corners: Ints) -> Floats:
    return triangles.reshape(-1, 3).take(3 * rows + corners % 3, axis=0)


def _flattened(points: list[Floats], plane: Floats) -> tuple[list[Floats], Floats]:
    """Points in a triangle's plane, and then its corners, pressed along one axis; and a point off that plane."""
    normals = np.cross(plane[:, 1] - plane[:, 0], plane[:, 2] - plane[:, 0])
    eye = np.eye(3).take(np.abs(normals).argmax(axis=1), axis=0)
    return [point * (1 - eye) for point in (*points, *plane.transpose(1, 0, 2))], eye


def _meets_in_plane(start: Floats, end: Floats, triangle: Floats) -> Bools:
    """Whether a segment meets a triangle in its plane: neither its own line nor an edge's parts them."""
    (start, end, a, b, c), eye = _flattened([start, end], triangle)
    apart = np.abs(sum(_side(start, end, corner, eye) for corner in (a, b, c))) == 3
    outside = -_side(a, b, c, eye)
    for p, q in ((a, b), (b, c), (c, a)):
        apart |= (_side(p, q, start, eye) == outside) & (_side(p, q, end, eye) == outside)
    return np.asarray(~apart)


def _folded(triangle: list[Floats], other: Floats) -> Bools:
    """Whether two triangles in one plane lie on the same side of their shared edge, the first one's last two points."""
    (tip, p, q, *corners), eye = _flattened(triangle, other)
    return np.asarray(_side(p, q, tip, eye) == sum(_side(p, q, corner, eye) for corner in corners))
