"""The outer boundary of a closed surface that crosses itself.

Faces are cut along their crossings into cells. The winding number in front of a cell changes by one across each
cut, so one measurement fixes it for all connected cells. The cells with nothing in front of them are kept.

No library that afb may use does this: manifold3d unites only shells that are sound by themselves, and the mesh
arrangements of libigl and MeshLab are under the GPL.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.repair.cuts import Cuts, NotGenericError, find_cuts
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.spatial.connectivity import components
from afb_dag.geometry.topology import Edges, best_of_each, cycles
from afb_dag.geometry.triangles import longest_side, normalised, triangulate_loops
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh

_PROBE_INSET = 1e-10
"""How far a probe lies inside its cell, as a share of the longest side: less than any cell that a nudge makes."""
_GOLDEN_SECTION = 0.618
"""A place along a dart where no modelled feature lies."""
_WHOLE_NUMBER = 0.05
"""A winding number that is farther than this from a whole one was measured on another face."""


@dataclass(frozen=True, eq=False)
class _Darts:
    """The directed sides of all cells, each with its cell on the left.

    Darts along edges come first, as twins in two equal blocks. Four equal blocks follow for the segments: in the
    first face and then in the second, the side behind the other face and then the side in front of it.
    """

    starts: Ints
    ends: Ints
    faces: Ints
    directions: Floats
    on_edges: int


def outer_boundary(mesh: Mesh, pairs: Ints) -> Mesh:
    """The boundary of the space with a positive winding number, given a closed manifold and its crossing faces."""
    shells = Shells(mesh)
    normals = area_vectors(mesh)
    cuts = find_cuts(mesh, shells.edges, pairs)
    darts = _darts(mesh, shells.edges, pairs, cuts, normals)
    axis = np.abs(normals).argmax(axis=1)
    plane_axes = (axis[:, None] + np.where(normals[np.arange(len(axis)), axis, None] > 0, [1, 2], [2, 1])) % 3
    cut = np.isin(np.arange(len(mesh.faces)), pairs)
    successors = _successors(darts, cut, plane_axes)
    kept = _winding_numbers(shells, cuts.points, darts, successors, normals) == 0

    whole = np.zeros(len(cut), dtype=bool)
    whole[darts.faces[kept]] = True
    faces = [mesh.faces[whole & ~cut]]
    outline = np.flatnonzero(kept & cut[darts.faces])
    loops = defaultdict(list)
    for loop in cycles(dict(zip(outline.tolist(), successors[outline].tolist(), strict=True))):
        loops[darts.faces[loop[0]]].append(darts.starts[loop])
    for face, rings in loops.items():
        if len(rings) == 1 and len(rings[0]) == 3:
            faces.append(rings[0][None])
        elif min(map(len, rings)) < 3:
            raise NotGenericError
        else:
            faces.append(triangulate_loops([cuts.points[ring[:, None], plane_axes[face]] for ring in rings], rings))
    return compact(Mesh(cuts.points, np.vstack(faces)))


def _darts(mesh: Mesh, edges: Edges, pairs: Ints, cuts: Cuts, normals: Floats) -> _Darts:
    if len(edges.opposed) != len(edges.uses) or not edges.opposed.all():
        raise NotGenericError
    # Directions come from whole edges and planes: a piece can be too short to have one of its own.
    a, b, edge = cuts.edge_pieces.T
    along = (mesh.vertices[edges.vertices[:, 1]] - mesh.vertices[edges.vertices[:, 0]])[edge]
    p, q, pair = cuts.segment_pieces.T
    first, second = pairs[pair].T
    across = np.cross(normals[first], normals[second])
    return _Darts(
        starts=np.r_[a, b, p, q, q, p],
        ends=np.r_[b, a, q, p, p, q],
        faces=np.r_[edges.twins[0][edge] // 3, edges.twins[1][edge] // 3, first, first, second, second],
        directions=np.vstack([along, -along, across, -across, -across, across]),
        on_edges=2 * len(edge),
    )


def _successors(darts: _Darts, cut: Bools, plane_axes: Ints) -> Ints:
    """The next dart around each cell. In a face that nothing cuts, any one dart of that face stands for it."""
    any_dart = np.zeros(len(cut), dtype=np.int64)
    any_dart[darts.faces] = np.arange(len(darts.faces))
    successors = any_dart[darts.faces]

    chosen = np.flatnonzero(cut[darts.faces])
    faces = np.tile(darts.faces[chosen], 2)
    rays = np.take_along_axis(np.vstack([-darts.directions[chosen], darts.directions[chosen]]), plane_axes[faces], 1)
    junctions = np.r_[darts.ends[chosen], darts.starts[chosen]] * len(cut) + faces
    order = np.lexsort((np.arctan2(rays[:, 1], rays[:, 0]), junctions))
    # Anticlockwise around a point, each leaving dart is followed by the arriving dart of the same cell.
    junctions = junctions[order]
    leaving = np.flatnonzero(order >= len(chosen))
    wraps = np.r_[junctions[1:], -1][leaving] != junctions[leaving]
    arriving = order[np.where(wraps, np.searchsorted(junctions, junctions[leaving]), leaving + 1)]
    if (arriving >= len(chosen)).any():
        raise NotGenericError
    successors[chosen[arriving]] = chosen[order[leaving] - len(chosen)]
    return successors


def _winding_numbers(shells: Shells, points: Floats, darts: _Darts, successors: Ints, normals: Floats) -> Ints:
    """The winding number in front of each dart's cell."""
    every = np.arange(len(successors))
    one, other = every[: darts.on_edges].reshape(2, -1)
    behind, before, behind_too, before_too = every[darts.on_edges :].reshape(4, -1)
    regions = components(
        len(every), np.r_[every, one, behind, before], np.r_[successors, other, behind_too, before_too]
    )
    numbers, clusters = _levels(int(regions.max()) + 1, regions[before], regions[behind])

    lengths = np.linalg.norm(points[darts.ends] - points[darts.starts], axis=1)
    probes = best_of_each(clusters[regions], lengths * np.linalg.norm(normals, axis=1)[darts.faces])
    inward = normalised(np.cross(normals[darts.faces[probes]], darts.directions[probes]))
    on_dart = (1 - _GOLDEN_SECTION) * points[darts.starts[probes]] + _GOLDEN_SECTION * points[darts.ends[probes]]
    in_cell = on_dart + _PROBE_INSET * longest_side(shells.mesh) * inward
    measured = shells.winding_on(darts.faces[probes], in_cell) - 0.5
    if not np.allclose(measured, np.round(measured), rtol=0, atol=_WHOLE_NUMBER):
        raise NotGenericError
    offsets = np.round(measured).astype(np.int64) - numbers[regions[probes]]
    return np.asarray((numbers + offsets[clusters])[regions])


def _levels(count: int, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """A number per region that is one more in each `upper` than in its `lower`, and the connected sets of regions."""
    clusters = components(count, lower, upper)
    lower, upper = np.divmod(np.unique(lower * count + upper), count)
    numbers = np.zeros(count, dtype=np.int64)
    known = np.zeros(count, dtype=bool)
    known[np.unique(clusters, return_index=True)[1]] = True
    while not known.all():
        for start, end, step in ((lower, upper, 1), (upper, lower, -1)):
            reached = known[start] & ~known[end]
            numbers[end[reached]] = numbers[start[reached]] + step
            known[end[reached]] = True
    if (numbers[upper] != numbers[lower] + 1).any():
        raise NotGenericError
    return numbers, clusters
