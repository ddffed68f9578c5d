"""What a body has inside a convex piece of its collider. The surface need not be closed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import Manifold

from afb_dag.geometry.integrals import cone_volumes
from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.spatial.clipping import clip_triangles, triangles_within
from afb_dag.geometry.spatial.polytope import distinct_planes, polytope_of
from afb_dag.model.arrays import Floats
from afb_dag.physics.articulation.body_queries import BodyQueries

INSIDE = 0.5
"""The winding number above which a collider may hold a point."""
SHRINK = 1e-5
"""A piece is shrunk by this share, so that surface on which one of its faces lies is clearly outside it."""
PROBES = 256
"""They find a share of a volume to within about 0.03."""


@dataclass(frozen=True, eq=False)
class Material:
    """The `triangles` of a body's surface that lie in a convex `room`."""

    body: BodyQueries
    room: Manifold
    triangles: Floats

    @classmethod
    def within(cls, body: BodyQueries, corners: Floats) -> "Material":
        room = hull_of(corners + SHRINK * (corners.mean(axis=0) - corners))
        if room.volume() <= 0:
            return cls(body, room, np.empty((0, 3, 3)))
        return cls(body, room, triangles_within(body.tree, distinct_planes(polytope_of(from_manifold(room)).planes)))

    @cached_property
    def hull(self) -> Manifold:
        """Each of its corners is on the surface, or is a corner of the room that the body holds."""
        corners = corners_of(self.room)
        points = np.vstack([self.triangles.reshape(-1, 3), corners[self.body.winding(corners) > INSIDE]])
        return hull_of(points) if len(points) > 3 else Manifold()

    def halves(self, normal: Floats, offset: float) -> list["Material"]:
        planes = -np.append(normal, offset), np.append(normal, offset)
        return [
            Material(self.body, room, clip_triangles(self.triangles, [plane]))
            for room, plane in zip(self.room.split_by_plane(normal.tolist(), offset), planes, strict=True)
        ]


def empty_share(body: BodyQueries, space: Manifold) -> float:
    """How much of a convex space is free of the body, going by seeded samples."""
    mesh = from_manifold(space)
    centre = mesh.vertices.mean(axis=0)
    volumes = np.cumsum(np.abs(cone_volumes(mesh, centre)))
    random = np.random.default_rng(0)
    faces = mesh.faces[np.searchsorted(volumes, volumes[-1] * random.random(PROBES))]
    weights = random.dirichlet(np.ones(4), PROBES)
    points = weights[:, :1] * centre + np.einsum("nk,nkd->nd", weights[:, 1:], mesh.vertices[faces])
    return float((body.winding(points) <= INSIDE).mean())


def hull_of(points: Floats) -> Manifold:
    return Manifold.hull_points(np.array(points, order="C"))


def corners_of(solid: Manifold) -> Floats:
    return from_manifold(solid).vertices
