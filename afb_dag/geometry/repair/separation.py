"""Takes a surface apart where it is not a manifold."""

import numpy as np

from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.topology import Edges
from afb_dag.geometry.triangles import normalised
from afb_dag.geometry.welding import split_edges
from afb_dag.model.arrays import Ints, Mesh

_COINCIDENT_RAD = 1e-5
_SKEW = (0.5377, 0.3188, 0.7806)
"""Any direction that no modelled edge has."""


def separate(mesh: Mesh) -> Mesh:
    """An oriented manifold, perhaps with boundary, made of the same faces. No point moves.

    Faces stay joined across an edge where they run it in opposite directions and have material between them. Each
    fan of joined faces then gets a vertex of its own.
    """
    edges = Edges(mesh.faces)
    if edges.is_manifold and edges.opposed.all():
        return mesh
    crowded = _pair_around_edges(mesh, edges)
    first, second = (np.r_[twin[edges.opposed], more] for twin, more in zip(edges.twins, crowded, strict=True))
    parted = split_fans(mesh, edges, first, second)
    vertices = parted.vertices
    faces = parted.faces

    # Two pairs still share an edge if the surface joins up around both of its ends. A midpoint each parts them.
    split = Edges(faces)
    doubled = split.uses[split.of_half[first]] > 2
    first = first[doubled]
    second = second[doubled]
    cuts = {int(half): [len(vertices) + k] for k, pair in enumerate(zip(first, second, strict=True)) for half in pair}
    midpoints = (vertices[split.starts[first]] + vertices[split.ends[first]]) / 2
    return Mesh(np.vstack([vertices, midpoints]), split_edges(faces, cuts))


def pull_apart(mesh: Mesh, distance: float) -> Mesh:
    """Separate a closed surface, and draw each copy of a pinched vertex back into its own fan, so that none touch."""
    parted = separate(mesh)
    if parted is mesh:
        return mesh
    _, position, copies = np.unique(parted.vertices, axis=0, return_inverse=True, return_counts=True)
    face, corner = np.nonzero((copies[position] > 1)[parted.faces])
    tips = parted.faces[face, corner]
    spokes = parted.vertices[parted.faces[face, corner - 1]] - parted.vertices[tips]
    directions = np.zeros_like(parted.vertices)
    steps = np.full(len(parted.vertices), distance)
    np.add.at(directions, tips, normalised(spokes))
    np.minimum.at(steps, tips, np.linalg.norm(spokes, axis=1) / 10)
    return Mesh(parted.vertices + steps[:, None] * normalised(directions), parted.faces)


def split_fans(mesh: Mesh, edges: Edges, first: Ints, second: Ints) -> Mesh:
    """The same faces, sharing vertices only as far as these pairs of half-edges join them."""
    fans = edges.fans(first, second)
    origins = np.zeros(fans.max() + 1, dtype=np.int64)
    origins[fans] = edges.starts
    return Mesh(mesh.vertices[origins], fans.reshape(-1, 3))


def _pair_around_edges(mesh: Mesh, edges: Edges) -> tuple[Ints, Ints]:
    """Pair the half-edges of each edge with more than two faces, as brackets around wedges of material."""
    halves = np.flatnonzero(edges.uses[edges.of_half] > 2)
    edge = edges.of_half[halves]
    start, end = mesh.vertices[edges.vertices[edge].T]
    axis = normalised(end - start)
    across = normalised(np.cross(axis, _SKEW))
    forward = edges.starts[halves] == edges.vertices[edge, 0]
    sense = np.where(forward, 1.0, -1.0)
    wing = np.cross(area_vectors(Mesh(mesh.vertices, mesh.faces[halves // 3])), axis * sense[:, None])
    angle = np.arctan2(np.einsum("nd,nd->n", wing, np.cross(axis, across)), np.einsum("nd,nd->n", wing, across))
    # A forward face looks towards larger angles. Leaning each face back leaves air between two that coincide.
    order = np.lexsort((angle - sense * _COINCIDENT_RAD, edge))

    pairs = []
    for around in np.split(order, np.flatnonzero(np.diff(edge[order])) + 1):
        opened: list[int] = []
        unopened: list[int] = []
        for index in around.tolist():
            if not forward[index]:
                opened.append(index)
            elif opened:
                pairs.append((opened.pop(), index))
            else:
                unopened.append(index)
        pairs += zip(reversed(opened), unopened, strict=False)
    first, second = halves[np.array(pairs, dtype=np.int64).reshape(-1, 2).T]
    return first, second
