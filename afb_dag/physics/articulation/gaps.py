"""Gaps that open between the two sides of a joint as it moves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.meshes import concatenate, extent, sample_surface, transform_mesh
from afb_dag.geometry.spatial.queries import clearances
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.results import Memo
from afb_dag.model.scene import Body
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.body_queries import BodyQueries, body_queries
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

    def carried(side: int, points: Floats) -> Floats:
        """`points` are (n, 3) or (pose, n, 3) in the other side's frame, and come back in this side's."""
        carry = inverses if side else poses
        return np.asarray(points @ carry[:, :3, :3].swapaxes(1, 2) + carry[:, None, :3, 3])

    least = np.full(len(poses), np.inf)
    for side, mesh in ((0, moving), (1, still)):
        samples = np.vstack([mesh.vertices[:: 1 + len(mesh.vertices) // SAMPLES], sample_surface(mesh, SAMPLES)[0]])
        points = np.array([_nearest_few(queries[side], placed) for placed in carried(side, samples)])
        for turn in range(side, side + 1 + PROJECTIONS):
            distances, feet = queries[turn % 2].closest(points.reshape(-1, 3))
            points = carried(1 - turn % 2, feet.reshape(points.shape))
        least = np.minimum(least, distances.reshape(len(poses), -1).min(axis=1))
    return least


def _nearest_few(body: BodyQueries, points: Floats) -> Floats:
    """Those nearest to its box bound the search, which spares the many that are far away."""
    low, high = body.tree.boxes[0].reshape(2, 3)
    likely = np.argsort(np.linalg.norm(points - points.clip(low, high), axis=1), kind="stable")[:NEAREST_SAMPLES]
    limit = np.nextafter(body.closest(points[likely])[0].max(), np.inf)
    distances = clearances(body.tree, np.ascontiguousarray(points), np.full(len(points), limit))
    return points[np.argsort(distances, kind="stable")[:NEAREST_SAMPLES]]
