"""The points on which a body rests. A collider that has them, inside the body's own hull, rests as the body does."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.geometry.integrals import surface_moments, volume_moments
from afb_dag.geometry.spatial.polytope import Polytope
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.proof.reference import Reference

OTHER_POSES = 5
_TURNS = np.radians(np.arange(8) * 45.0 + 11.0)[[0, 4, 2, 6, 1, 5, 3, 7]]
LEAST_VOLUME = 1e-7
"""A body of size one that encloses less than this is a sheet."""


@dataclass(frozen=True, eq=False)
class Supports:
    """`required` carry the body as it stands in the source, on the `floor` plane. `wanted` carry its other poses."""

    required: Floats
    wanted: Floats
    floor: Floats


def find_supports(reference: Reference, outline: Polytope, tolerance: float) -> Supports:
    """`outline` is the body's convex hull, or nearly so."""
    vertices = reference.mesh.vertices
    centre = _centre(reference)
    normals = outline.planes[:, :3]
    clearances = np.maximum(outline.planes[:, 3] - outline.planes[:, :3] @ centre, 1e-12)
    # From any face the body tips onto the one under its centre, until that is the same face.
    onto = (normals @ normals.T / clearances).argmax(axis=1)
    standing = int((-normals[:, 2] / clearances).argmax())
    for _ in range(8):
        onto = onto[onto]
    standing = onto[standing]
    areas = np.linalg.norm(np.cross(*(outline.triangles[:, 1:] - outline.triangles[:, :1]).swapaxes(0, 1)), axis=1)
    basins = np.bincount(onto, areas, len(onto))
    poses = [standing]
    for face in np.argsort(-basins, kind="stable")[: 4 * OTHER_POSES]:
        if (
            len(poses) <= OTHER_POSES
            and basins[face] > 0.03 * areas.sum()
            and (normals[poses] @ normals[face]).max() < 0.99
        ):
            poses.append(face)

    def footprint(face: int, corners: int) -> Floats:
        heights = vertices @ normals[face]
        touching = vertices[heights > heights.max() - tolerance / 50]
        ring = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])[:corners] @ rotation_with_z(normals[face]).T[:2]
        # The weight on the normal prefers the lowest of the points near the outline.
        return np.asarray(touching[(touching @ (ring + 10 * normals[face]).T).argmax(axis=0)])

    lowest = vertices[[vertices[:, 2].argmin()]]
    required = np.vstack([outline.triangles[standing], lowest, footprint(standing, 4)])
    wanted = [np.vstack([outline.triangles[face], footprint(face, 4)]) for face in poses[1:]]
    return Supports(
        _distinct(required), _distinct(np.vstack([footprint(standing, 8), *wanted])), outline.planes[standing]
    )


def _distinct(points: Floats) -> Floats:
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


def _centre(reference: Reference) -> Floats:
    """The centre of the enclosed volume, or of the surface where that encloses next to nothing."""
    if not reference.is_open:
        solid = volume_moments(reference.mesh)
        if abs(solid.size) >= LEAST_VOLUME:
            return solid.centre
    return surface_moments(reference.mesh).centre
