"""Turns a cell into a proven convex shape: the hull, with few corners, of the part of the body that it holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.spatial.clipping import ALL, surface_within
from afb_dag.geometry.spatial.halfspaces import polytope_corners
from afb_dag.geometry.spatial.polytope import Polytope, plane_heights, touching_planes
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex, Hull, Primitive
from afb_dag.physics.collision.proof.reference import Reference, Scaling
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.proof.shapes import enclosed, enclosing, support
from afb_dag.physics.collision.search.fitting import fit_box, fit_round, is_boxy, looseness
from afb_dag.physics.collision.search.reduced_hull import MAX_CORNERS, NO_POINTS, few_corner_hull
from afb_dag.physics.collision.search.supports import Supports

CORNER_ERROR = 0.25
"""The share of the tolerance that is spent on having fewer corners."""
FIRST_CORNERS = MAX_CORNERS - 3
"""The others are kept for closing gaps."""
FIT = 0.25
"""A primitive fits where it stands off the hull by no more than this share of the tolerance."""
LOCAL = Scaling(np.zeros(3), 1.0)
SURELY_INSIDE = 0.54
"""A cell's corner counts as part of the body above this winding number, a little more than the proof asks."""
ON_PLANE = 1e-6
"""A support that float32 has put this far outside a cell is still the cell's."""
PRIMITIVE_CORNERS = 256
"""A primitive is fitted to a hull so fine that a round body looks round."""
LYING_COSINE = 0.1
"""A cylinder whose axis is this near to level lies on its side, and rolls."""


@dataclass(frozen=True, eq=False)
class ConvexPiece:
    """A shape that is proven to take no free space too deep, and a polytope inside it. Both are in the local frame."""

    shape: Convex
    polytope: Polytope

    @property
    def is_hull(self) -> bool:
        return isinstance(self.shape, Hull)

    @property
    def is_round(self) -> bool:
        return isinstance(self.shape, Primitive) and self.shape.kind != "box"


@dataclass(frozen=True, eq=False)
class PieceBuilder:
    """Makes the pieces of one body, whose convex hull is nearly `outline`.

    `solid` is given where the source is open. `rounded` allows round primitives. `envelope` moves the corners of
    a cell's hull within the round shapes that carry the body, so that it makes no bump. With `fits`, corners leave
    the surface to lessen the contact error, which features and regions do not allow. Without `prunes`, a piece stays
    although its neighbours could stretch over its part, which would take time and add to that error.
    """

    requirements: Requirements
    outline: Polytope
    supports: Supports
    solid: Reference | None
    rounded: bool
    fits: bool = False
    prunes: bool = True
    envelope: Callable[[Floats], Floats] = np.asarray

    def held_points(self, planes: Floats) -> Floats:
        """Points whose hull is that of the part of the body inside the planes."""
        reference = self.requirements.reference
        whole, parts = surface_within(reference.tree, planes, ALL)
        used = np.zeros(len(reference.mesh.vertices), dtype=bool)
        used[np.take(reference.mesh.faces, whole, axis=0)] = True
        corners = polytope_corners(planes)
        corners = corners[np.abs(corners).max(axis=1) < 0.5]
        for body in filter(None, (reference, self.solid)):
            corners = corners[body.winding(corners) > SURELY_INSIDE]
        return np.concatenate([np.compress(used, reference.mesh.vertices, axis=0), parts.reshape(-1, 3), corners])

    def supports_in(self, planes: Floats, all_poses: bool) -> Floats:
        points = np.vstack([self.supports.required, self.supports.wanted if all_poses else NO_POINTS])
        return points[plane_heights(planes, points) <= ON_PLANE]

    def hull(
        self,
        points: Floats,
        pins: Floats = NO_POINTS,
        share: float = CORNER_ERROR,
        most: int = FIRST_CORNERS,
        holds: Floats = NO_POINTS,
    ) -> Polytope:
        zones = self.requirements.binding
        tolerance = self.requirements.tolerance_near(points)
        thickness = min(self.requirements.tolerance / 20, *(zone.tolerance / 2 for zone in zones))
        thickness = min(thickness, self.requirements.demands.slack)
        return few_corner_hull(points, pins, share * tolerance, thickness, most, holds)

    def piece(self, hull: Polytope, points: Floats) -> ConvexPiece:
        """The proven hull of the points as a piece, or a box where one fits."""
        box = self.primitive(hull, [fit_box(hull, np.vstack([points, hull.corners]))]) if is_boxy(hull) else None
        return box or ConvexPiece(Hull(hull.corners), hull)

    def whole_primitive(self, points: Floats) -> ConvexPiece | None:
        """A primitive for a whole shell of the source, where one fits."""
        hull = self.hull(points, share=FIT / 8, most=PRIMITIVE_CORNERS)
        points = np.vstack([points, hull.corners])
        hull = hull._replace(planes=touching_planes(hull.planes, points))
        return self.primitive(hull, [fit_box(hull, points), *(fit_round(hull, points) if self.rounded else ())])

    def primitive(self, hull: Polytope, shapes: list[Primitive]) -> ConvexPiece | None:
        """The tightest of the shapes around the hull, if it fits, is proven, and leaves the body's stand as it is."""
        shape = min(shapes, key=lambda one: looseness(one, hull))
        tolerance = self.requirements.tolerance_near(hull.corners)
        # However small it is, a bar with a few flat sides must not become one that rolls.
        own_limit = min(shape.size_m) / (5 if shape.kind == "box" else 30)
        if looseness(shape, hull) > min(FIT * tolerance, own_limit):
            return None
        floor = self.supports.floors[0]
        lies = abs(shape.body_from_shape[:3, 2] @ floor[:3]) < LYING_COSINE
        rolls = shape.kind in ("sphere", "capsule") or (shape.kind == "cylinder" and lies)
        if not rolls and support(shape, floor[None, :3])[0] > floor[3] + tolerance / 1000:
            return None
        return self.proven(shape)

    def proven(self, shape: Primitive) -> ConvexPiece | None:
        inner = enclosed(shape, LOCAL)
        outer = enclosing(shape, LOCAL, inner)
        allowed = self.requirements.allows(inner._replace(corners=polytope_corners(outer)), outer)
        return ConvexPiece(shape, inner) if allowed else None
