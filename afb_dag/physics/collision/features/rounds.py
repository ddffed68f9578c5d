"""Finds whether a body is round, and the spheres, capsules or cylinders that can carry it as it rolls."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.geometry.integrals import volume_moments
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.geometry.spatial.polytope import Polytope
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.features.chords import spread_directions
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.growth import GOLDEN_ANGLE
from afb_dag.physics.collision.search.supports import body_centre

ROUNDNESS = 1 / 30
"""An outline is round where it stays within this share of its radius. One of 12 sides just fails, and does not roll."""
BALANCE = 0.03
"""The centre may lie this share of the radius off the axis. At 0.05, the body would stay put on a 3 degree slope."""
HEADINGS = 90
VIEWS = 200


@dataclass(frozen=True, eq=False)
class Roller:
    """A body whose outline is a circle of `radius` about `axis` through `centre`. A ball has no axis.

    It touches the floor between the two `ends`, which are distances along the axis.
    """

    centre: Floats
    radius: float
    axis: Floats | None
    ends: tuple[float, float] = (0.0, 0.0)


def find_roller(reference: Reference, outline: Polytope) -> Roller | None:
    """`outline` is the body's convex hull, or nearly so."""
    centre = body_centre(reference)
    if ball := _ball(reference, outline, centre):
        return ball
    moments = volume_moments(loose_mesh(outline.triangles))
    principal = np.linalg.eigh(moments.spread)[1].T
    flattest = outline.planes[outline.areas.argmax(), :3]
    sides = np.linalg.eigh((outline.planes[:, :3].T * outline.areas) @ outline.planes[:, :3])[1].T
    axes = [flattest, principal[0], principal[2], sides[0], sides[2]]
    errors = [_circle(outline.corners, axis)[2] for axis in axes]
    if min(errors) > 3 * ROUNDNESS:
        return None
    return _wheel(reference.mesh.vertices, axes[int(np.argmin(errors))], centre)


def _fitted(points: Floats, directions: Floats) -> tuple[Floats, float, float]:
    """The middle and the largest radius of an outline, and by what share of that it falls short elsewhere."""
    reaches = np.array([(points @ direction).max() for direction in directions])
    design = np.column_stack([directions, np.ones(len(directions))])
    middle = np.linalg.lstsq(design, reaches, rcond=1e-6)[0][:3]
    radii = reaches - directions @ middle
    return middle, float(radii.max()), float(np.ptp(radii) / radii.max())


def _circle(points: Floats, axis: Floats) -> tuple[Floats, float, float]:
    turns = np.arange(HEADINGS) * GOLDEN_ANGLE
    return _fitted(points, np.column_stack([np.cos(turns), np.sin(turns)]) @ rotation_with_z(axis).T[:2])


def _ball(reference: Reference, outline: Polytope, centre: Floats) -> Roller | None:
    directions = spread_directions(VIEWS)
    if _fitted(outline.corners, directions)[2] > 4 * ROUNDNESS:
        return None
    vertices = reference.mesh.vertices
    middle, radius, error = _fitted(vertices, directions)
    # A scanned ball is as rough in every direction as a can is in two, and its extremes are that much farther apart.
    if error > 2 * ROUNDNESS or np.linalg.norm(middle - centre) > BALANCE * radius:
        return None
    return Roller(middle, float(np.linalg.norm(vertices - middle, axis=1).max()), None)


def _wheel(vertices: Floats, axis: Floats, centre: Floats) -> Roller | None:
    """The outline must be round on both sides of the centre, or the body would tip, and roll in a circle."""
    middle, radius, error = _circle(vertices, axis)
    middle = middle + axis * (axis @ (centre - middle))
    if error > ROUNDNESS or np.linalg.norm(middle - centre) > BALANCE * radius:
        return None
    along = (vertices - middle) @ axis
    radii = np.linalg.norm(vertices - middle - np.outer(along, axis), axis=1)
    touching = along[radii > (1 - ROUNDNESS) * radius]
    if not touching.min() < 0 < touching.max():
        return None
    return Roller(middle, float(radii.max()), axis, (float(touching.min()), float(touching.max())))
