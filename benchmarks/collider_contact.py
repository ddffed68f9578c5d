"""The contact error of a set of hulls: where a point that comes in along the normal first touches them."""

from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, extent, sample_surface
from afb_dag.geometry.spatial.polytope import first_touches, pack, polytope_of
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Mesh

SAMPLES = 6000
APPROACH = 0.05
"""A point starts this share of the size off the surface, and an error counts as no more than that."""


class Approaches:
    """The lines along which the surface can be approached, which are those that start well clear of it."""

    def __init__(self, mesh: Mesh) -> None:
        points, faces = sample_surface(mesh, SAMPLES)
        self.length = APPROACH * float(extent(mesh.vertices).max())
        steps = self.length * normalised(area_vectors(mesh))[faces]
        queries = MeshQueries(mesh)
        clear = queries.outside_by(points + steps) > 0.9 * self.length
        self.starts = (points + steps)[clear]
        self.steps = -2 * steps[clear]

    def rms(self, hulls: Sequence[np.ndarray]) -> float:
        polytopes = [polytope for hull in hulls if len((polytope := polytope_of(hull_mesh(hull))).planes)]
        shares = first_touches(pack(polytopes), self.starts, self.steps, False).clip(max=1)
        return float(self.length * np.sqrt(np.mean((1 - 2 * shares) ** 2)))
