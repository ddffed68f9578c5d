"""Closest points, rays and winding numbers against any set of triangles."""

from functools import cached_property

import igl
import numpy as np
from numpy.typing import ArrayLike

from afb_dag.model.arrays import Bools, Floats, Ints, Mesh


class MeshQueries:
    """Answers many queries about one mesh, closed or not. Each search tree is built once, when first needed."""

    def __init__(self, mesh: Mesh) -> None:
        # libigl sums winding numbers in float32, so the mesh is held at the origin and at about unit size.
        # The scale is a power of two, which rounds nothing.
        low = mesh.vertices.min(axis=0)
        high = mesh.vertices.max(axis=0)
        self._centre = (low + high) / 2
        self._scale = float(np.ldexp(1.0, np.frexp((high - low).max())[1]))
        self._vertices = self._local(mesh.vertices)
        self._faces = np.ascontiguousarray(mesh.faces, dtype=np.int64)

    def closest(self, points: ArrayLike) -> tuple[Floats, Ints, Floats]:
        """For each point: its distance to the surface, the nearest face, and the nearest point on that face."""
        local = self._local(points)
        if not len(local):
            return np.empty(0), np.empty(0, dtype=np.int64), local
        squared, faces, nearest = self._tree.squared_distance(self._vertices, self._faces, local)
        return np.sqrt(squared) * self._scale, faces, nearest * self._scale + self._centre

    def distance(self, points: ArrayLike) -> Floats:
        return self.closest(points)[0]

    def winding_number(self, points: ArrayLike) -> Floats:
        """About 1 inside an outward shell, 0 outside, 2 where two overlap, and a fraction near an opening."""
        local = self._local(points)
        return np.asarray(self._hierarchy.winding_number(local)) if len(local) else np.empty(0)

    def contains(self, points: ArrayLike) -> Bools:
        """Whether each point is enclosed, whichever way the surface faces."""
        return np.abs(self.winding_number(points)) >= 0.5

    def outside_by(self, points: ArrayLike) -> Floats:
        """Each point's distance to the surface, or zero where it is enclosed."""
        outside = ~self.contains(points)
        distances = np.zeros(len(outside))
        distances[outside] = self.distance(np.reshape(points, (-1, 3))[outside])
        return distances

    def first_hit(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Ints]:
        """For each ray with a unit direction: the distance to its first face and that face, or infinity and -1."""
        local = self._local(origins)
        if not len(local):
            return np.empty(0), np.empty(0, dtype=np.int64)
        along = np.array(np.broadcast_to(directions, local.shape), dtype=np.float64, order="C")
        faces, lengths, _ = self._tree.intersect_ray_first(self._vertices, self._faces, local, along)
        return np.where(faces >= 0, lengths * self._scale, np.inf), faces

    def _local(self, points: ArrayLike) -> Floats:
        return np.ascontiguousarray((np.reshape(points, (-1, 3)) - self._centre) / self._scale, dtype=np.float64)

    @cached_property
    def _tree(self) -> igl.AABB:
        tree = igl.AABB()
        tree.init(self._vertices, self._faces)
        return tree

    @cached_property
    def _hierarchy(self) -> igl.FastWindingNumberBVH:
        hierarchy = igl.FastWindingNumberBVH()
        hierarchy.init(self._vertices, self._faces)
        return hierarchy
