"""The values that the content of a file is listed in, beside text and `Numbers`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.checks.readback.quantities import PRECISION, Numbers, Table
from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.frames import rotation_from_quaternion
from afb_dag.geometry.meshes import face_areas
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.mass.integrate import enclosed


@dataclass(frozen=True, eq=False)
class HullPoints:
    """Points that stand for their convex hull, so that their order and those inside it do not count."""

    points: Floats
    reach_m: float

    def matches(self, other: object) -> bool:
        return isinstance(other, HullPoints) and self._holds(other.points) and other._holds(self.points)

    def _holds(self, points: Floats) -> bool:
        from scipy.spatial import ConvexHull, KDTree, QhullError

        if not (np.isfinite(points).all() and np.isfinite(self.points).all() and len(self.points)):
            return False
        slack_m = PRECISION * self.reach_m
        others = points[KDTree(self.points).query(points)[0] > slack_m]
        if not len(others):
            return True
        try:
            planes = ConvexHull(self.points).equations
        except QhullError:
            return False
        return bool((others @ planes[:, :3].T + planes[:, 3]).max() <= slack_m)

    def __str__(self) -> str:
        return f"the hull of {len(self.points)} points within {Numbers([self.points.min(0), self.points.max(0)])}"


def hull_content(label: str, mesh: Mesh, reach_m: float) -> Table:
    """Any triangulation of a convex hull gives the same entries, and no other mesh does."""
    edges = mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    closed = np.array_equal(np.unique(edges, axis=0), np.unique(edges[:, ::-1], axis=0))
    indexed = mesh.faces.size > 0 and mesh.faces.min() >= 0 and mesh.faces.max() < len(mesh.vertices)
    convex = False
    if closed and indexed and np.isfinite(mesh.vertices).all():
        hull = hull_mesh(mesh.vertices)
        slack_m3 = PRECISION * reach_m * face_areas(hull).sum()
        convex = len(hull.faces) > 0 and abs(enclosed(hull).mass_kg - enclosed(mesh).mass_kg) <= slack_m3
    return {
        f"the points of {label}": HullPoints(mesh.vertices, reach_m),
        f"the faces of {label}": "those of its convex hull" if convex else "not those of its convex hull",
    }


def rotation_content(quaternion: ArrayLike) -> Numbers:
    """A quaternion and its negative are the same rotation, and give the same products."""
    components = np.asarray(quaternion, float)
    return Numbers(np.outer(components, components), 1.0)


def inertia_content(moments: ArrayLike, quaternion: ArrayLike) -> Numbers:
    """The tensor, since equal moments leave the principal axes to chance. A quaternion's length scales it."""
    length = np.linalg.norm(quaternion)
    axes = length * rotation_from_quaternion(quaternion) if length else np.zeros((3, 3))
    return Numbers(axes @ np.diag(np.asarray(moments, float)) @ axes.T)
