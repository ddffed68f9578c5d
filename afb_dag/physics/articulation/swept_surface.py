"""One body's surface, closed or not, as a sweep needs it: triangles to cross, and points whose depth can be asked."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, face_areas, first_in_each_cell, loose_mesh
from afb_dag.geometry.spatial.tree import TriangleTree, triangle_tree
from afb_dag.geometry.triangles import centres, edge_lengths, normalised
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.physics.articulation.rest_overlap import RestZone, one_per_cell
from afb_dag.physics.collision.proof.reference import Reference, build_reference, welded

ENCLOSED = 0.9
"""The winding number from which a point is in material. The inside of a box without a lid stays below it."""
SMALL = 8.0
"""A triangle narrower than this many allowances may be buried deeply without crossing anything deeply."""
PROBES = 300
THIN = 2.0
"""No point of a part that is thinner than this many allowed overlaps lies deeper in it than one."""

_searches: WeakKeyDictionary[Mesh, tuple[TriangleTree, MeshQueries, Reference]] = WeakKeyDictionary()
"""A body is in many pairs, and its search trees are the same in each."""
_thin_trees: WeakKeyDictionary[Mesh, dict[float, TriangleTree]] = WeakKeyDictionary()
PROBE_CELL = 0.5
"""As a share of a probe's distance from its face. Such a cell never reaches back across that face."""
PAST_SURFACE = (1.5, 4.0)
"""How far beyond the surface a moving point is tried, in allowances: just past the limit, and well past it."""
PROBED_PLACES = 50
LEAST_SPACING_M = 1e-9
COARSENING = 1.5


class SweptSurface:
    """The surface without its `zone` of overlap at rest. Everything is in the body's frame."""

    def __init__(self, mesh: Mesh, allowance_m: float, zone: RestZone | None = None) -> None:
        self.mesh = mesh
        self._zone = zone
        self._allowance = allowance_m
        if mesh not in _searches:
            reference = build_reference(welded(mesh), keep_voids=True)
            _searches[mesh] = triangle_tree(mesh.vertices[mesh.faces]), MeshQueries(mesh), reference
        self.tree, self._queries, self._reference = _searches[mesh]
        if zone:
            self.tree = triangle_tree(zone.outside(self.tree.triangles))
        self._bounds = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)

    def depths(self, points: Floats) -> Floats:
        """How far each point lies in the material; zero outside it, or in the zone."""
        inside = np.flatnonzero(((points > self._bounds[0]) & (points < self._bounds[1])).all(axis=1))
        depths = np.zeros(len(points))
        if len(inside):
            inside = inside[self._in_material(points[inside])]
            distances, _, nearest = self._queries.closest(points[inside])
            depths[inside] = np.where(self._zone.holds(nearest), 0.0, distances) if self._zone else distances
        return depths

    def deepest_on_way(self, starts: Floats, ends: Floats) -> tuple[float, float, int]:
        """The greatest depth of points that move on straight lines, the share of the way, and which point it is.

        Each is tried at its end, and on both sides of where its line first meets the surface.
        """
        which = np.flatnonzero(
            ((np.maximum(starts, ends) > self._bounds[0]) & (np.minimum(starts, ends) < self._bounds[1])).all(axis=1)
        )
        ways = ends - starts
        lengths = np.linalg.norm(ways, axis=1)
        far = which[lengths[which] > self._allowance]
        meets = self._queries.first_hit(starts[far], ways[far] / lengths[far, None])[0]
        on_the_way = meets < lengths[far]
        far = far[on_the_way]
        meets = meets[on_the_way]
        stops = np.array([meets / 2, *(meets + past * self._allowance for past in PAST_SURFACE)]) / lengths[far]
        shares = np.concatenate([np.ones(len(which)), np.minimum(stops, 1.0).ravel()])
        which = np.concatenate([which, np.tile(far, 3)])
        if not len(which):
            return 0.0, 0.0, 0
        depths = self.depths(starts[which] + shares[:, None] * ways[which])
        best = int(np.argmax(depths))
        return float(depths[best]), float(shares[best]), int(which[best])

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
        known = {} if self._zone else _thin_trees.setdefault(self.mesh, {})
        if step not in known:
            known[step] = triangle_tree(self.tree.triangles[self._thinner_than(step)])
        return known[step]

    def _thinner_than(self, step_m: float) -> Bools:
        """Fine faces are many, so those whose probes share a small cell are decided together."""
        surface = loose_mesh(self.tree.triangles)
        middles = centres(surface)
        steps = step_m * normalised(area_vectors(surface))
        thin = np.ones(len(middles), dtype=bool)
        for probes in (middles - steps, middles + steps):
            cells = np.floor(probes[thin] / (PROBE_CELL * step_m)).astype(np.int64)
            _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
            thin[thin] = ~self._in_material(probes[thin][first])[cell]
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

    def _in_material(self, points: Floats) -> Bools:
        return self._reference.winding(self._reference.scaling.local(points)) > ENCLOSED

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
