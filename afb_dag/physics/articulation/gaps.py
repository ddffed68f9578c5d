"""Gaps that open between the two sides of a joint as it moves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.meshes import concatenate, extent, sample_surface, transform_mesh
from afb_dag.geometry.spatial.tree import triangle_tree
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.results import Memo
from afb_dag.model.scene import Body
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.body_queries import body_queries
from afb_dag.physics.articulation.kinematics import joint_line, static_bodies, welded_groups
from afb_dag.physics.articulation.linkage import Linkage

STEPS = 8
SAMPLES = 300
NEAREST_SAMPLES = 16
PROJECTIONS = 8
"""So many of the nearest samples are projected so often, which brings them to their local minima."""
AXIS_SAMPLES = 200
WIDE_SHARE = 1 / 6
"""Of the child's longest side. No door or lid is nearly as thick."""


@dataclass(frozen=True, eq=False)
class Gap:
    """The least distance between a joint's two sides: as it usually is, and where it is widest, at the coordinate `at`.

    The usual gap is that at rest. For a slide it is the median, since a drawer's front leaves the carcass at once.
    `axis_distances_m` says how far the joint's axis passes from the parent's surface and from the child's.
    """

    joint: str
    usual_m: float
    widest_m: float
    at: float
    axis_distances_m: tuple[float, float]
    child_size_m: float

    def is_wide(self, linkage: Linkage, thresholds: JointThresholds) -> bool:
        """Whether a hinge opens it far more than a concealed one would, which is by about the door's thickness."""
        widest = max(min(thresholds.wide_gap_mm * 1e-3, WIDE_SHARE * self.child_size_m), thresholds.gap_mm * 1e-3)
        return linkage.joints[self.joint].kind == "revolute" and self.widest_m - self.usual_m > widest


def joint_gaps(linkage: Linkage, surfaces: Mapping[str, Mesh], memo: Memo) -> list[Gap]:
    """A gap per moving joint that has a surface on both sides. Welded bodies count as one."""
    scene = linkage.scene
    static = static_bodies(scene, linkage.mechanism)
    groups: dict[str | None, list[Body]] = {None: static}
    groups |= welded_groups(scene, linkage.mechanism).items()
    groups |= {body.name: static for body in static}
    gaps = []
    for joint in linkage.joints.values():
        sides = [[body for body in groups[end] if body.name in surfaces] for end in (joint.parent, joint.child)]
        legs = [
            leg for driver in linkage.drivers if joint.name in linkage.moved[driver] for leg in linkage.legs(driver)
        ]
        if not all(sides) or not legs:
            continue
        parent, child = (
            concatenate(transform_mesh(body.item_from_body, surfaces[body.name]) for body in side) for side in sides
        )
        q = np.concatenate([linkage.coordinates(leg, STEPS)[joint.name] for leg in legs])
        moves = [
            np.concatenate([linkage.pose(leg, STEPS, side[0].name) for leg in legs])
            @ np.linalg.inv(side[0].item_from_body)
            for side in sides
        ]
        distances, axis_distances = memo(measure_gap, parent, child, np.linalg.solve(*moves), *joint_line(scene, joint))
        widest = int(np.argmax(distances))
        usual = distances[0] if joint.kind == "revolute" else np.median(distances)
        size = float(extent(child.vertices).max())
        gaps.append(Gap(joint.name, float(usual), float(distances[widest]), float(q[widest]), axis_distances, size))
    return gaps


def measure_gap(
    still: Mesh, moving: Mesh, poses: Floats, anchor: Floats, axis: Floats
) -> tuple[Floats, tuple[float, float]]:
    """The least distance at each of the moving mesh's `poses`, and that of a line from each mesh."""
    along = (moving.vertices - anchor) @ axis
    line = anchor + np.linspace(along.min(), along.max(), AXIS_SAMPLES)[:, None] * axis
    first, second = (float(body_queries(mesh).closest(line)[0].min()) for mesh in (still, moving))
    return least_distances(still, moving, poses), (first, second)


def least_distances(still: Mesh, moving: Mesh, poses: Floats) -> Floats:
    """Between two surfaces, at each of the moving one's `poses`.

    The nearest few of some surface points are carried to their local minima by projecting them back and forth.
    """
    queries = body_queries(still), body_queries(moving)
    inverses = np.linalg.inv(poses)

    def nearest(side: int, points: Floats) -> tuple[Floats, Floats]:
        """`points` are (pose, n, 3) in the other side's frame, and their projections come back in this side's."""
        carry = inverses if side else poses
        placed = points @ carry[:, :3, :3].swapaxes(1, 2) + carry[:, None, :3, 3]
        distances, projected = queries[side].closest(placed.reshape(-1, 3))
        return distances.reshape(points.shape[:2]), projected.reshape(points.shape)

    least = np.full(len(poses), np.inf)
    for side, mesh in ((0, moving), (1, still)):
        points = np.vstack([mesh.vertices[:: 1 + len(mesh.vertices) // SAMPLES], sample_surface(mesh, SAMPLES)[0]])
        # In the tree's order each point is near the one before, whose answer then bounds the search.
        points = triangle_tree(np.repeat(points[:, None], 3, axis=1)).triangles[:, 0]
        distances, projected = nearest(side, np.broadcast_to(points, (len(poses), *points.shape)))
        projected = np.take_along_axis(projected, np.argsort(distances, axis=1)[:, :NEAREST_SAMPLES, None], axis=1)
        for turn in range(1, 1 + PROJECTIONS):
            distances, projected = nearest((side + turn) % 2, projected)
        least = np.minimum(least, distances.min(axis=1))
    return least
