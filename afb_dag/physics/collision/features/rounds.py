"""Finds whether a body is round, and the spheres, capsules or cylinders that can carry it as it rolls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import rotation_with_z
from afb_dag.geometry.integrals import volume_moments
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.geometry.spatial.polytope import Polytope
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Convex
from afb_dag.physics.collision.features.chords import spread_directions
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.proof.shapes import support
from afb_dag.physics.collision.search.supports import body_centre, body_outline

ROUNDNESS = 1 / 30
"""An outline is round where it stays within this share of its radius. One of 12 sides just fails, and does not roll."""
BALANCE = 0.03
"""The centre may lie this share of the radius off the axis. At 0.05, the body would stay put on a 3 degree slope."""
HOLDING_SLOPE_RAD = np.radians(2.0)
"""A collider that can rest on a steeper slope than this hardly rolls down one of 3 degrees."""
HEADINGS = 89
VIEWS = 200
"""An outline is sampled in so many directions around an axis, and in so many around a ball."""
FINE_HEADINGS = 1440
"""So many show the corners of an outline that nearly rolls."""
NO_SPREAD = 1e-6
"""The directions around an axis do not spread along it, so the fit leaves that coordinate alone."""
ON_RING = 70
RING_GAP = 1.5 * ROUNDNESS
"""A ring lies on the surface where this percentage of it is within this share of the radius. The rest may be dents."""
RINGS = 33
"""At so many places along the axis, the surface is compared with the circle. A gear's outline is round, but not it."""


@dataclass(frozen=True, eq=False)
class Roller:
    """A body whose outline is a circle of `radius` about `axis` through `centre`. The axis of a ball is zero.

    It touches the floor between the two `ends`, which are distances along the axis.
    """

    centre: Floats
    radius: float
    axis: Floats
    ends: tuple[float, float] = (0.0, 0.0)

    @property
    def is_ball(self) -> bool:
        return not self.axis.any()

    def drawn_in(self, points: Floats) -> Floats:
        """The points, with those beyond the radius moved in to it."""
        arms = points - self.centre
        arms -= np.outer(arms @ self.axis, self.axis)
        return np.asarray(
            points - arms * (1 - self.radius / np.linalg.norm(arms, axis=1, keepdims=True).clip(self.radius))
        )


def find_roller(reference: Reference, outline: Polytope | None = None) -> Roller | None:
    """`outline` is the body's convex hull, or nearly so, where that is at hand."""
    outline = outline or body_outline(reference, ROUNDNESS)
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
    return _wheel(reference, axes[int(np.argmin(errors))], centre)


def holding_slope_rad(roller: Roller, shapes: Sequence[Convex]) -> float:
    """The steepest slope on which the shapes can rest: the fastest that their middle rises as they turn."""
    slopes = []
    for axis in np.eye(3) if roller.is_ball else [roller.axis]:
        directions = spokes(axis, FINE_HEADINGS)
        reaches = np.max([support(shape, directions) for shape in shapes], axis=0)
        radii = reaches - directions @ (2 * directions.T @ reaches / FINE_HEADINGS)
        slopes.append(np.abs(np.diff(radii)).max() / radii.mean() * FINE_HEADINGS / (2 * np.pi))
    return float(np.arctan(max(slopes)))


def spokes(axis: Floats, count: int) -> Floats:
    """Unit vectors, evenly around the axis."""
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.asarray(np.column_stack([np.cos(turns), np.sin(turns)]) @ rotation_with_z(axis).T[:2])


def _fitted(points: Floats, directions: Floats) -> tuple[Floats, float, float]:
    """The middle and the largest radius of an outline, and by what share of that it falls short elsewhere."""
    reaches = np.array([(points @ direction).max() for direction in directions])
    design = np.column_stack([directions, np.ones(len(directions))])
    middle = np.linalg.lstsq(design, reaches, rcond=NO_SPREAD)[0][:3]
    radii = reaches - directions @ middle
    return middle, float(radii.max()), float(np.ptp(radii) / radii.max())


def _circle(points: Floats, axis: Floats) -> tuple[Floats, float, float]:
    return _fitted(points, spokes(axis, HEADINGS))


def _ball(reference: Reference, outline: Polytope, centre: Floats) -> Roller | None:
    directions = spread_directions(VIEWS)
    if _fitted(outline.corners, directions)[2] > 4 * ROUNDNESS:
        return None
    vertices = reference.mesh.vertices
    middle, radius, error = _fitted(vertices, directions)
    # A scanned ball is as rough in every direction as a can is in two, and its extremes are that much farther apart.
    if error > 2 * ROUNDNESS or np.linalg.norm(middle - centre) > BALANCE * radius:
        return None
    return Roller(middle, float(np.linalg.norm(vertices - middle, axis=1).max()), np.zeros(3))


def _wheel(reference: Reference, axis: Floats, centre: Floats) -> Roller | None:
    """The outline must be round on both sides of the centre, or the body would tip, and roll in a circle."""
    vertices = reference.mesh.vertices
    middle, radius, error = _circle(vertices, axis)
    middle = middle + axis * (axis @ (centre - middle))
    if error > ROUNDNESS or np.linalg.norm(middle - centre) > BALANCE * radius:
        return None
    along = (vertices - middle) @ axis
    radii = np.linalg.norm(vertices - middle - np.outer(along, axis), axis=1)
    touching = along[radii > (1 - ROUNDNESS) * radius]
    places = np.linspace(touching.min(), touching.max(), RINGS)
    rings = middle + places[:, None, None] * axis + radius * spokes(axis, HEADINGS)
    gaps = reference.clearances(rings.reshape(-1, 3), 2 * ROUNDNESS * radius).reshape(RINGS, -1)
    places = places[np.percentile(gaps, ON_RING, axis=1) < RING_GAP * radius]
    if not places.min(initial=0) < 0 < places.max(initial=0):
        return None
    return Roller(middle, float(radii.max()), axis, (float(places.min()), float(places.max())))
