"""The holes of an oriented manifold, and the caps that would close them."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import TINY, rotation_with_z
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.topology import cycles
from afb_dag.geometry.triangles import normalised, spread, triangulate_loops
from afb_dag.model.arrays import Floats, Ints, Mesh

_STEEPEST_CAP = 1.3
"""A flat triangulation is used while its area is at most this many times that of its projection."""
_RING_OFFSET = 0.15
"""How far a ring's inner loop may lie from the outer one's plane, as a share of the outer one's radius."""
_CHORD_ENDS = 200
"""A chord is sought among so many points of a rim, since the cost grows with their square."""
_OPPOSED_COSINE = -0.9
"""The two loops of a ring run in opposite directions, in planes within 25 degrees of each other."""
_STEEPEST_RING = 4.0
"""A ring is narrow, so a little unevenness of its rims makes it much steeper than a cap."""
_FOLDED = 1e-9
"""A face that looks backwards with more than this share of the cap's area is a fold, and not rounding."""


@dataclass(frozen=True, eq=False)
class Hole:
    """A cap, the vertices of its outer `rim` in order, and the shells that it joins: several where it is a ring."""

    rim: Ints
    cap: Ints
    shells: Ints


def find_holes(shells: Shells) -> list[Hole]:
    """A hole per boundary loop, except that loops nested in one plane bound a ring, as at a cup's missing rim."""
    edges = shells.edges
    vertices = shells.mesh.vertices
    halves = np.flatnonzero(edges.uses[edges.of_half] == 1)
    # A cap runs each open edge backwards.
    backwards = dict(zip(edges.ends[halves].tolist(), edges.starts[halves].tolist(), strict=True))
    loops = [np.array(loop) for loop in cycles(backwards) if len(loop) > 2]
    shell_of_vertex = np.zeros(len(vertices), dtype=np.int64)
    shell_of_vertex[shells.mesh.faces] = shells.labels[:, None]

    normals = np.reshape([_area_vector(vertices[loop]) for loop in loops], (-1, 3))
    middles = np.reshape([vertices[loop].mean(axis=0) for loop in loops], (-1, 3))
    areas = np.linalg.norm(normals, axis=1)
    directions = normalised(normals)
    free = np.ones(len(loops), dtype=bool)
    holes = []
    for outer in np.argsort(-areas, kind="stable"):
        if not free[outer]:
            continue
        free[outer] = False
        offsets = middles - middles[outer]
        radius = np.linalg.norm(np.ptp(vertices[loops[outer]], axis=0)) / 2
        facing = (
            free
            & (directions @ directions[outer] < _OPPOSED_COSINE)
            & (np.einsum("nd,nd->n", offsets, offsets) < radius**2)
        )
        facing &= np.abs(offsets @ directions[outer]) < _RING_OFFSET * np.sqrt(areas[outer] / np.pi)
        ring = [loops[outer]]
        cap = None
        for inner in np.flatnonzero(facing)[np.argsort(-areas[facing], kind="stable")]:
            with_inner = _flat_cap(vertices, [*ring, loops[inner]], steepest=_STEEPEST_RING)
            if with_inner is not None:
                ring = [*ring, loops[inner]]
                cap = with_inner
                free[inner] = False
        cap = _cap(vertices, ring[0]) if cap is None else cap
        holes.append(Hole(ring[0], cap, np.unique(shell_of_vertex[[loop[0] for loop in ring]])))
    return holes


def _area_vector(points: Floats) -> Floats:
    arms = points - points[0]
    products = arms[:-1].T @ arms[1:]
    return np.asarray((products - products.T)[[1, 2, 0], [2, 0, 1]] / 2)


def _flat_cap(vertices: Floats, loops: list[Ints], steepest: float = _STEEPEST_CAP) -> Ints | None:
    """The triangulation of the loops' projection on the first one's plane, unless it folds or is too steep."""
    normal = _area_vector(vertices[loops[0]])
    if not normal.any():
        return None
    axes = rotation_with_z(normal)
    cap = triangulate_loops([vertices[loop] @ axes[:, :2] for loop in loops], loops)
    areas = area_vectors(Mesh(vertices, cap))
    projected = areas @ axes[:, 2]
    folded = projected.min() < -_FOLDED * projected.sum()
    return None if folded or np.linalg.norm(areas, axis=1).sum() > steepest * projected.sum() else cap


def _cap(vertices: Floats, loop: Ints) -> Ints:
    """Faces that span one loop. One that is far from flat is cut in two at its narrowest, as often as it takes."""
    pending = [loop]
    faces = []
    while pending:
        loop = pending.pop()
        cap = loop[None] if len(loop) == 3 else _flat_cap(vertices, [loop])
        if cap is None:
            start, end = _narrowest_chord(vertices[loop])
            pending += [loop[start : end + 1], np.r_[loop[end:], loop[: start + 1]]]
        else:
            faces.append(cap)
    return np.vstack(faces)


def _narrowest_chord(points: Floats) -> tuple[int, int]:
    """The two points that are nearest for the length of rim between them."""
    travelled = np.r_[0.0, np.cumsum(np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=1))]
    ends = spread(len(points), _CHORD_ENDS)
    start, end = ends[np.array(np.triu_indices(len(ends), 1))]
    chords = (end - start > 1) & (end - start < len(points) - 1)
    start = start[chords]
    end = end[chords]
    arcs = np.minimum(travelled[end] - travelled[start], travelled[-1] - travelled[end] + travelled[start])
    best = np.argmin(np.linalg.norm(points[end] - points[start], axis=1) / (arcs + TINY))
    return int(start[best]), int(end[best])
