"""The points on which a body rests. A collider that has them, inside the body's own hull, rests as the body does."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.geometry.integrals import surface_moments, volume_moments
from afb_dag.geometry.spatial.polytope import Polytope, touching_planes
from afb_dag.geometry.spatial.stable_poses import ROCKING_RAD, Resting, StablePose
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.reduced_hull import NO_POINTS, few_corner_hull

OUTLINE_CORNERS = 128
"""With these, the body's convex hull shows every face that it can stand on."""
OTHER_POSES = 5
"""With the upright one, as many as a box has."""
LEAST_PROBABILITY = 0.03
"""A pose that is rarer than this is not worth a hull's corners."""
LEAST_VOLUME = 1e-7
"""A body of size one that encloses less than this is a sheet."""
TOUCHING = 1 / 50
"""Vertices within this share of the tolerance from the floor are the body's footprint."""
DOWNWARD_PULL = 10
"""Of the vertices near the edge of a footprint, this weight on their depth picks the lowest."""
_HEADINGS = np.radians(np.arange(8) * 45.0 + 11.0)[[0, 4, 2, 6, 1, 5, 3, 7]]
"""The first four are square to each other. All are askew, so that each finds a corner of a box and not its edge."""


@dataclass(frozen=True, eq=False)
class Supports:
    """`required` carry the body as it stands in the source, and `wanted` in its other poses. Each pose has a floor."""

    required: Floats
    wanted: Floats
    floors: Floats


def body_outline(reference: Reference, tolerance: float) -> Polytope:
    """The body's convex hull, or nearly so."""
    thickness = min(tolerance, 1.0) / 1000
    return few_corner_hull(reference.mesh.vertices, NO_POINTS, tolerance / 100, thickness, OUTLINE_CORNERS)


def find_supports(reference: Reference, outline: Polytope, tolerance: float) -> Supports:
    """`outline` is the body's convex hull, or nearly so."""
    vertices = reference.mesh.vertices
    resting = Resting(outline.corners, body_centre(reference))
    upright = resting.upright
    footprint = _footprint(vertices, upright, tolerance)
    lowest = vertices[[vertices[:, 2].argmin()]]
    required = np.vstack([_base(outline, upright), lowest, footprint[:4]])
    wanted = [footprint]
    others = _other_poses(resting)
    for pose in others:
        wanted += [_base(outline, pose), _footprint(vertices, pose, tolerance)[:4]]
    floors = touching_planes(np.array([pose.down for pose in (upright, *others)]), outline.corners)
    return Supports(_distinct(required), _distinct(np.vstack(wanted)), floors)


def _other_poses(resting: Resting) -> list[StablePose]:
    likely = [pose for pose in resting.poses if pose.probability > LEAST_PROBABILITY]
    return [pose for pose in likely if pose.down @ resting.upright.down < np.cos(ROCKING_RAD)][:OTHER_POSES]


def _base(outline: Polytope, pose: StablePose) -> Floats:
    """The outline's own three corners that carry the pose, free of the rounding in the pose's copy of them."""
    distances = np.linalg.norm(outline.corners - pose.base_m[:, None], axis=2)
    return np.asarray(outline.corners[distances.argmin(axis=1)])


def _footprint(vertices: Floats, pose: StablePose, tolerance: float) -> Floats:
    """The outermost vertex on the floor towards each heading."""
    depths = vertices @ pose.down
    touching = vertices[depths > depths.max() - TOUCHING * tolerance]
    outward = np.column_stack([np.cos(_HEADINGS), np.sin(_HEADINGS)]) @ rotation_with_z(pose.down).T[:2]
    return np.asarray(touching[(touching @ (outward + DOWNWARD_PULL * pose.down).T).argmax(axis=0)])


def _distinct(points: Floats) -> Floats:
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


def body_centre(reference: Reference) -> Floats:
    """The centre of the enclosed volume, or of the surface where that encloses next to nothing."""
    if not reference.is_open:
        solid = volume_moments(reference.mesh)
        if abs(solid.size) >= LEAST_VOLUME:
            return solid.centre
    return surface_moments(reference.mesh).centre
