"""What a collider has to pass, and the proof that two colliders keep their share of the clearance.

One collider keeps most of the clearance from the other item's surface. The other item's collider then keeps the
promised share from the first one's hulls, which its own surface is sure to do.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from manifold3d import Manifold, OpType

from afb_dag.geometry.convex import convex_mesh, transform_convex
from afb_dag.geometry.manifolds import from_manifold, to_manifold
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.mates import KEPT_SHARE, MatedSurface, MatePath
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.mating.way import Obstacle, placed_triangles

FROM_SURFACE = (0.9, 1.4)
FROM_HULLS = (0.82, 1.8)
PROMISED = (KEPT_SHARE, 2.0)
"""The share of the clearance that is kept, and how many slacks above the seat that starts."""
SEGMENTS = {"cylinder": 192, "sphere": 64, "capsule": 64}
"""Sides of the polytope around a round shape, which then stands off it by a few micrometres."""


@dataclass(frozen=True, eq=False)
class MatePassage:
    """A body keeps `gap_m` sideways from `other` once it has gone `lift_m`. `other` is in the way's frame.

    The body's own surface keeps `room_m` more than that.
    """

    way_from_body: Floats
    other: Mesh
    pitch_m: float
    sense: float
    gap_m: float
    lift_m: float
    room_m: float

    def obstacle(self) -> Obstacle:
        return Obstacle(self.other.vertices[self.other.faces], self.pitch_m, self.sense)


def passage_of(
    path: MatePath, is_plug: bool, body: str, colliders: Mapping[str, Collider] | None = None
) -> MatePassage:
    """For one body of the plug or the socket: past the other's `colliders`, or else past its surface."""
    sides = [(path.plug, path.way_from_plug), (path.socket, path.way_from_socket)]
    (own, way_from_own), (other, way_from_other) = sides if is_plug else sides[::-1]
    share, slacks = FROM_SURFACE if colliders is None else FROM_HULLS
    return MatePassage(
        way_from_own @ own.item_from_body[body],
        transform_mesh(way_from_other, other.mesh if colliders is None else collider_mesh(other, colliders)),
        path.pitch_m,
        1.0 if is_plug else -1.0,
        share * path.clearance_m,
        slacks * path.slack_m,
        min((FROM_SURFACE[0] - FROM_HULLS[0]) * path.clearance_m, (FROM_HULLS[1] - FROM_SURFACE[1]) * path.slack_m),
    )


def kept_clearance(
    path: MatePath, plug: Mapping[str, Collider], socket: Mapping[str, Collider]
) -> tuple[float, Floats]:
    """A lower bound on the colliders' clearance, up to the true one, and where on the plug that is."""
    passage = replace(passage_of(path, True, next(iter(plug)), socket), lift_m=PROMISED[1] * path.slack_m)
    hulls = collider_mesh(path.plug, plug)
    triangles = placed_triangles(path.way_from_plug, hulls.vertices, hulls.faces)
    gap_m, place = passage.obstacle().least_gap(triangles, passage.lift_m, path.clearance_m)
    return gap_m, np.linalg.solve(path.way_from_plug, np.append(place, 1.0))[:3]


def collider_mesh(surface: MatedSurface, colliders: Mapping[str, Collider]) -> Mesh:
    """Polytopes around all shapes, in the item's frame."""
    return mesh_around(
        transform_convex(surface.item_from_body[body], shape) for body in colliders for shape in colliders[body].shapes
    )


def mesh_around(shapes: Iterable[Convex]) -> Mesh:
    """Their union, since buried faces would only slow a sweep down."""
    meshes = []
    for shape in shapes:
        if isinstance(shape, Hull) or shape.kind == "box":
            meshes.append(convex_mesh(shape))
            continue
        segments = SEGMENTS[shape.kind]
        radius = shape.size_m[0] / np.cos(np.pi / segments) ** (1 if shape.kind == "cylinder" else 2)
        meshes.append(convex_mesh(replace(shape, size_m=(radius, *shape.size_m[1:])), segments))
    if len(meshes) == 1:
        return meshes[0]
    return from_manifold(Manifold.batch_boolean([to_manifold(mesh) for mesh in meshes], OpType.Add))
