"""One body's surface, closed or not, as a sweep needs it: triangles to cross, and points whose depth can be asked."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from afb_dag.articulation.crossing import TriangleTree, triangle_tree
from afb_dag.articulation.rest_overlap import RestZone, thinned
from afb_dag.geometry.distance import MeshQueries
from afb_dag.model.arrays import Floats, Mesh

ENCLOSED = 0.9
"""The winding number from which a point is in material. The inside of a box without a lid stays below it."""
SMALL = 8.0
"""A triangle narrower than this many allowances may be buried deeply without crossing anything deeply."""
SPARSE_PROBES, LOCAL_PROBES = 200, 400

_searches: WeakKeyDictionary[Mesh, tuple[TriangleTree, MeshQueries]] = WeakKeyDictionary()
"""A body is in many pairs, and its search trees are the same in each."""


class SweptSurface:
    """The surface without its `zone` of overlap at rest. Everything is in the body's frame."""

    def __init__(self, mesh: Mesh, allowance_m: float, zone: RestZone | None = None) -> None:
        self.mesh, self._zone, self._allowance = mesh, zone, allowance_m
        if mesh not in _searches:
            _searches[mesh] = triangle_tree(mesh.vertices[mesh.faces]), MeshQueries(mesh)
        self.tree, self._queries = _searches[mesh]
        if zone:
            self.tree = triangle_tree(zone.outside(self.tree.triangles))
        self._bounds = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)

    def depths(self, points: Floats) -> Floats:
        """How far each point lies in the material; zero outside it, or in the zone."""
        inside = np.flatnonzero(((points > self._bounds[0]) & (points < self._bounds[1])).all(axis=1))
        depths = np.zeros(len(points))
        if len(inside):
            inside = inside[np.abs(self._queries.winding_number(points[inside])) > ENCLOSED]
            distances, _, nearest = self._queries.closest(points[inside])
            depths[inside] = np.where(self._zone.holds(nearest), 0.0, distances) if self._zone else distances
        return depths

    def probes(self, places: Floats) -> Floats:
        """Corners of small triangles, whose depth stands in for theirs: many around `places`, a few everywhere."""
        corners = self._small_corners
        if not corners.n or not len(places):
            return self._sparse
        near = corners.query_ball_point(spread(places, 50), SMALL * self._allowance)
        local = corners.data[np.unique(np.concatenate([*near, []])).astype(np.int64)]
        return np.vstack([self._sparse, spread(local, LOCAL_PROBES)])

    @property
    def is_coarse(self) -> bool:
        return not self._small_corners.n

    @cached_property
    def _sparse(self) -> Floats:
        return spread(self._small_corners.data, SPARSE_PROBES)

    @cached_property
    def _small_corners(self) -> KDTree:
        triangles = self.mesh.vertices[self.mesh.faces]
        edges = np.roll(triangles, -1, axis=1) - triangles
        doubled_areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
        small = doubled_areas < SMALL * self._allowance * np.linalg.norm(edges, axis=2).max(axis=1)
        points = thinned(self.mesh.vertices[np.unique(self.mesh.faces[small])], self._allowance)
        return KDTree(points[~self._zone.holds(points)] if self._zone else points)


def spread(points: Floats, most: int) -> Floats:
    """At most so many of the points, about evenly spaced, so that a dense detail does not crowd out the rest."""
    spacing = float(np.ptp(points, axis=0).max()) / most + 1e-9 if len(points) > most else 0.0
    while len(points) > most:
        points, spacing = thinned(points, spacing), 1.5 * spacing
    return points
