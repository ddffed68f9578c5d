"""Measures the six geometric conditions of a mesh, each by itself."""

import numpy as np

from afb_dag.geometry.cleaning import BURIED, first_copies, without_duplicates
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.intersections import self_intersections
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.spatial.connectivity import components
from afb_dag.geometry.topology import Edges, best_of_each, collapsed
from afb_dag.geometry.triangles import centres, longest_side, normalised, places, shape_measures
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.solids import Defect, DefectKind, MeshReport

_FEW_PROBES = 16
"""Up to this many exact winding numbers cost less than the tree for fast ones."""
_PROBE_DEPTH = 1e-4
"""How far a fast winding number is taken off its face, as a share of the size. It is unreliable nearer."""
_NOT_FREE = 0.25
"""The winding number is 0 on the free side of a face."""


def verify(mesh: Mesh) -> MeshReport:
    """Measure a mesh as it is indexed. Make it canonical first, so that its seams are not taken for holes.

    Collapsed and duplicate faces are counted and then set aside. Otherwise each would be reported a second time, as
    non-manifold edges that only merging its equal points has made.
    """
    areas, quality, degenerate = shape_measures(mesh)
    proper = Mesh(mesh.vertices, mesh.faces[~collapsed(mesh.faces)])
    repeated = first_copies(proper.faces) != np.arange(len(proper.faces))
    shells = Shells(without_duplicates(proper) if repeated.any() else proper)
    untouched = len(shells.mesh.faces) == len(mesh.faces) and not repeated.any()
    surface_areas, _, flat = (areas, quality, degenerate) if untouched else shape_measures(shells.mesh)

    found = _surface_defects(shells, surface_areas, flat)
    found["degenerate_faces"] = centres(mesh, degenerate)
    found["duplicate_faces"] = centres(proper, repeated)
    edges = shells.edges
    vertex_count = int(np.count_nonzero(np.bincount(edges.starts)))
    euler = vertex_count - len(edges.uses) + len(edges.faces)
    has_genus = edges.is_manifold and edges.opposed.all()
    by_size = best_of_each(shells.labels, surface_areas)[np.argsort(shells.areas, kind="stable")]
    return MeshReport(
        faces=len(mesh.faces),
        vertices=vertex_count,
        components=shells.count,
        boundary_edges=int((edges.uses == 1).sum()),
        euler_characteristic=euler,
        genus=(2 * shells.count - euler - len(found["boundary_loops"])) // 2 if has_genus else None,
        area_m2=float(areas.sum()),
        volume_m3=float(shells.volumes.sum()) if shells.count and shells.closed.all() else None,
        min_quality=float(quality.min()),
        median_quality=float(np.median(quality)),
        worst_face_m=places(centres(mesh, np.array([quality.argmin()])))[0],
        loose_points_m=places(centres(shells.mesh, by_size[:-1])),
        defects={kind: Defect(len(points), places(points)) for kind, points in found.items() if len(points)},
    )


def interior_faces(mesh: Mesh) -> Bools:
    """The faces that verification counts as buried, in a mesh without collapsed or duplicate faces."""
    areas, _, degenerate = shape_measures(mesh)
    return _interior(Shells(mesh), areas, self_intersections(mesh, degenerate))


def _surface_defects(shells: Shells, areas: Floats, degenerate: Bools) -> dict[DefectKind, Floats]:
    """A point for each occurrence of each defect."""
    mesh = shells.mesh
    edges = shells.edges
    pairs = self_intersections(mesh, degenerate)
    against = edges.of_half[edges.twins[0][~edges.opposed]]
    smaller = np.where(areas[pairs[:, 0]] <= areas[pairs[:, 1]], pairs[:, 0], pairs[:, 1])
    return {
        "non_manifold_edges": mesh.vertices[edges.vertices[edges.uses > 2]].mean(axis=1),
        "non_manifold_vertices": mesh.vertices[edges.pinched_vertices],
        "boundary_loops": _boundary_loops(mesh, edges),
        "inconsistent_edges": mesh.vertices[edges.vertices[against]].mean(axis=1),
        "inverted_shells": centres(mesh, best_of_each(shells.labels, areas)[shells.inverted()]),
        "self_intersections": centres(mesh, smaller),
        "interior_faces": centres(mesh, _interior(shells, areas, pairs)),
    }


def _boundary_loops(mesh: Mesh, edges: Edges) -> Floats:
    """The middle of one edge of each boundary. Loops that touch at a vertex count separately."""
    rim = edges.vertices[edges.uses == 1]
    if not len(rim):
        return np.empty((0, 3))
    ends, links = np.unique(rim, return_inverse=True)
    chain = components(len(ends), *links.T)
    chain_of_edge = chain[links[:, 0]]
    loops = np.maximum(np.bincount(chain_of_edge) - np.bincount(chain) + 1, 1)
    first = np.unique(chain_of_edge, return_index=True)[1]
    return np.repeat(mesh.vertices[rim[first]].mean(axis=1), loops, axis=0)


def _interior(shells: Shells, areas: Floats, pairs: Ints) -> Bools:
    """The faces that nothing cuts and that have enclosed space on both sides. One face answers for its patch."""
    mesh = shells.mesh
    edges = shells.edges
    simple = not len(pairs) and (edges.uses <= 2).all()
    if not shells.count or (simple and shells.count == 1):
        return np.zeros(len(mesh.faces), dtype=bool)
    whole = np.ones(len(mesh.faces), dtype=bool)
    whole[pairs] = False
    one = edges.twins[0] // 3
    other = edges.twins[1] // 3
    joined = whole[one] & whole[other]
    patches = components(len(mesh.faces), one[joined], other[joined])
    probes = best_of_each(patches, areas)
    probes = probes[whole[probes] & (areas[probes] > 0)]
    points = centres(mesh, probes)
    if len(probes) <= _FEW_PROBES or (simple and shells.closed.all()):
        numbers = shells.winding_on(probes, points)
    else:
        step = _PROBE_DEPTH * longest_side(mesh) * normalised(area_vectors(Mesh(mesh.vertices, mesh.faces[probes])))
        sides = MeshQueries(mesh).winding_number(np.vstack([points + step, points - step])).reshape(2, -1)
        numbers = sides.mean(axis=0) * (np.abs(sides).min(axis=0) > _NOT_FREE)
    return np.isin(patches, patches[probes[np.abs(numbers) > BURIED]])
