"""One body's surface, closed or not, as a sweep needs it: triangles to cross, and points whose depth can be asked."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.meshes import area_vectors, face_areas, first_in_each_cell, loose_mesh
from afb_dag.geometry.spatial.tree import TriangleTree, triangle_tree
from afb_dag.geometry.triangles import centres, edge_lengths, normalised
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.physics.articulation.body_queries import ENCLOSED, BodyQueries, body_queries
from afb_dag.physics.articulation.rest_overlap import RestZone, one_per_cell

SMALL = 8.0
"""A triangle narrower than this many allowances may be buried deeply without crossing anything deeply."""
PROBES = 300
REST_PROBES = 200
"""So many vertices of each body are tested for lying inside the other at rest."""
THIN = 2.0
"""No point of a part that is thinner than this many allowed overlaps lies deeper in it than one."""
PROBE_CELL = 0.5
"""As a share of a probe's distance from its face. Such a cell never reaches back across that face."""
PROBED_PLACES = 50
LEAST_SPACING_M = 1e-9
COARSENING = 1.5


_whole: WeakKeyDictionary[Mesh, dict[float, "SweptSurface"]] = WeakKeyDictionary()
_thin_trees: WeakKeyDictionary[BodyQueries, dict[float, TriangleTree]] = WeakKeyDictionary()


def swept_surface(mesh: Mesh, allowance_m: float) -> "SweptSurface":
    """The whole surface. A body is in many pairs, and those with the same allowance share its probes."""
    known = _whole.setdefault(mesh, {})
    if allowance_m not in known:
        known[allowance_m] = SweptSurface(body_queries(mesh), allowance_m)
    return known[allowance_m]


class SweptSurface:
    """A surface without its `zone` of overlap at rest. Everything is in the body's frame."""

    def __init__(self, body: BodyQueries, allowance_m: float, zone: RestZone | None = None) -> None:
        self.mesh = body.mesh
        self.tree = triangle_tree(zone.outside(body.tree.triangles)) if zone else body.tree
        self._body = body
        self._zone = zone
        self._allowance = allowance_m

    def without(self, zone: RestZone) -> "SweptSurface":
        return SweptSurface(self._body, self._allowance, zone)

    def depths(self, points: Floats) -> Floats:
        """How far each point lies in the material; zero outside it, or in the zone."""
        which, _, found = self._buried(points, points)
        depths = np.zeros(len(points))
        depths[which] = found
        return depths

    def deepest_on_way(self, starts: Floats, ends: Floats) -> tuple[float, float, int]:
        """The greatest depth of points that move on straight lines, the share of the way, and which point it is."""
        which, shares, depths = self._buried(starts, ends)
        if not len(which):
            return 0.0, 0.0, 0
        best = int(np.argmax(depths))
        return float(depths[best]), float(shares[best]), int(which[best])

    def _buried(self, starts: Floats, ends: Floats) -> tuple[Ints, Floats, Floats]:
        which, shares, depths, feet = self._body.buried(starts, ends, self._allowance)
        return which, shares, np.where(self._zone.holds(feet), 0.0, depths) if self._zone and len(feet) else depths

    @cached_property
    def rest_probes(self) -> Floats:
        return evenly_spaced(self.mesh.vertices, REST_PROBES)

    def probes(self, places: Floats) -> Floats:
        """Points of the surface: some all over it, and many on small triangles around `places`."""
        if not len(places) or self.is_coarse:
            return self._sparse
        near = self._small_points.query_ball_point(evenly_spaced(places, PROBED_PLACES), SMALL * self._allowance)
        local = self._small_points.data[np.unique(np.concatenate([*near, []])).astype(np.int64)]
        return np.vstack([self._sparse, evenly_spaced(local, PROBES)])

    def thin_faces(self, allowed_m: float) -> TriangleTree:
        """The faces of sheets, and of walls and wires that are too thin for an overlap to get deeper than allowed."""
        # Rounding up only makes more faces thin, and lets the pairs that share this body share the answer.
        step = float(2 ** (np.ceil(2 * np.log2(THIN * allowed_m)) / 2))
        known = _thin_trees.setdefault(self._body, {})
        if step not in known:
            known[step] = triangle_tree(self._body.tree.triangles[self._thinner_than(step)])
        return triangle_tree(self._zone.outside(known[step].triangles)) if self._zone else known[step]

    def _thinner_than(self, step_m: float) -> Bools:
        """Fine faces are many, so those whose probes share a small cell are decided together."""
        surface = loose_mesh(self._body.tree.triangles)
        middles = centres(surface)
        steps = step_m * normalised(area_vectors(surface))
        thin = np.ones(len(middles), dtype=bool)
        for probes in (middles - steps, middles + steps):
            cells = np.floor(probes[thin] / (PROBE_CELL * step_m)).astype(np.int64) @ [1 << 42, 1 << 21, 1]
            _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
            thin[thin] = self._body.winding(probes[thin][first])[cell] <= ENCLOSED
        return thin

    @property
    def is_coarse(self) -> bool:
        return not self._small_points.n

    @cached_property
    def _sparse(self) -> Floats:
        large = self.mesh.vertices[self.mesh.faces[~self._small]].mean(axis=1)
        return self._outside_zone(
            np.vstack([evenly_spaced(large, PROBES), evenly_spaced(self._small_points.data, PROBES // 2)])
        )

    @cached_property
    def _small(self) -> Bools:
        triangles = self.mesh.vertices[self.mesh.faces]
        longest = edge_lengths(triangles).max(axis=1)
        return 2 * face_areas(self.mesh) < SMALL * self._allowance * longest

    @cached_property
    def _small_points(self) -> KDTree:
        """The corners of the small triangles, and their middles, since a narrow face has all its corners on its rim."""
        faces = self.mesh.faces[self._small]
        points = np.vstack([self.mesh.vertices[faces].mean(axis=1), self.mesh.vertices[np.unique(faces)]])
        return KDTree(self._outside_zone(one_per_cell(points, self._allowance)))

    def _outside_zone(self, points: Floats) -> Floats:
        return points[~self._zone.holds(points)] if self._zone else points


def evenly_spaced(points: Floats, most: int) -> Floats:
    """At most so many of the points, about evenly spaced, so that a dense detail does not crowd out the rest."""
    return points[spaced_indices(points, most)]


def spaced_indices(points: Floats, most: int) -> Ints:
    """The indices of those points."""
    kept = np.arange(len(points))
    spacing = float(np.ptp(points, axis=0).max()) / most + LEAST_SPACING_M if len(points) > most else 0.0
    while len(kept) > most:
        kept = kept[first_in_each_cell(points[kept], spacing)]
        spacing = COARSENING * spacing
    return kept
