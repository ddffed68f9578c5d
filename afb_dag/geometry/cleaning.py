"""Repairs that move no point: dropping faces that add nothing, and winding the rest consistently."""

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import face_areas
from afb_dag.geometry.shells import Shells, reverse
from afb_dag.geometry.spatial.connectivity import components
from afb_dag.geometry.topology import Edges
from afb_dag.geometry.triangles import centres
from afb_dag.model.arrays import Bools, Ints, Mesh

_FLAP_AREA = 1e-3
"""The share of a surface's area below which a two-sided flap on it is an artefact of meshing, and not a fin."""
BURIED = 0.75
"""The winding number is 1/2 on a face that lies on the surface, and at least 1 on one inside the material."""


def first_copies(faces: Ints) -> Ints:
    """For each face, the first one with the same three vertices."""
    a, b, c = faces.T
    low = np.minimum(np.minimum(a, b), c)
    high = np.maximum(np.maximum(a, b), c)
    middle = a + b + c - low - high
    order = np.lexsort((high, low * (high.max(initial=0) + 1) + middle))
    new = (np.diff(np.array([low[order], middle[order], high[order]]), prepend=-1) != 0).any(axis=0)
    first = np.empty(len(faces), dtype=np.int64)
    first[order] = order[new][np.cumsum(new) - 1]
    return first


def net_copies(faces: Ints) -> tuple[Ints, Ints]:
    """Each distinct face, wound as most of its copies are, and how many more of them are wound that way than not."""
    first = first_copies(faces)
    senses = np.where((faces < faces[:, [1, 2, 0]]).sum(axis=1) == 2, 1, -1)
    single = first == np.arange(len(first))
    net = np.bincount(first, senses * senses[first], len(first)).astype(np.int64)[single]
    return np.where(net[:, None] < 0, faces[single, ::-1], faces[single]), np.abs(net)


def without_duplicates(mesh: Mesh) -> Mesh:
    """One face for each set that coincides, or none where they are back to back inside or on the rest.

    Copies stay where they close the surface, as the common floor of two boxes does.
    """
    distinct, net = net_copies(mesh.faces)
    if len(distinct) == len(mesh.faces):
        return mesh
    options = (distinct[net > 0], np.repeat(distinct, net, axis=0))
    rest = min(options, key=lambda faces: int((Edges(faces).uses % 2).sum()))
    sheets = _free_sheets(Mesh(mesh.vertices, distinct[net == 0]), Mesh(mesh.vertices, rest))
    return Mesh(mesh.vertices, np.vstack([rest, sheets]))


def wind_consistently(mesh: Mesh) -> Mesh:
    """Make neighbours agree, by turning over the smaller area of each patch. A one-sided patch stays as it is."""
    return reverse(mesh, _minority(mesh))


def _minority(mesh: Mesh) -> Bools:
    edges = Edges(mesh.faces)
    count = len(mesh.faces)
    if edges.opposed.all():
        return np.zeros(count, dtype=bool)
    # Node f is a face's front and node f + count its back, so the components are the sides of the patches.
    one = edges.twins[0] // 3
    other = edges.twins[1] // 3
    across = np.where(edges.opposed, 0, count)
    sides = components(2 * count, np.r_[one, one + count], np.r_[other + across, other + count - across])
    front = sides[:count]
    back = sides[count:]
    areas = np.bincount(front, face_areas(mesh), 2 * count)
    return np.asarray((areas[back] > areas[front]) | ((areas[back] == areas[front]) & (back < front)))


def _free_sheets(two_sided: Mesh, rest: Mesh) -> Ints:
    """One side of the two-sided faces that are surface in their own right: not inner walls, and not small flaps."""
    if not len(two_sided.faces):
        return two_sided.faces
    sheets = Shells(wind_consistently(two_sided))
    free = np.ones(sheets.count, dtype=bool)
    if len(rest.faces):
        attached = np.isin(sheets.mesh.faces, rest.faces).sum(axis=1) >= 2
        small = sheets.areas < _FLAP_AREA * face_areas(rest).sum()
        free = ~(small & (np.bincount(sheets.labels, attached) > 0))
        if free.any():
            outside = np.abs(MeshQueries(rest).winding_number(centres(sheets.mesh))) < BURIED
            free &= np.bincount(sheets.labels, outside) > 0
        # A piece that fills a gap in the rest is part of it, whatever else lies around.
        edges = Edges(np.vstack([sheets.mesh.faces, rest.faces]))
        count = sheets.mesh.faces.size
        is_open = np.bincount(edges.of_half[count:], minlength=len(edges.uses)) % 2
        free |= np.bincount(np.repeat(sheets.labels, 3), is_open[edges.of_half[:count]]) > 0
    return reverse(sheets.mesh, (sheets.volumes < 0)[sheets.labels]).faces[free[sheets.labels]]
