"""Why two visual parts collide: each likely slip is undone in turn, and the first that clears the sweep is named."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from afb_dag.articulation.kinematics import joint_frames, joint_line
from afb_dag.articulation.linkage import Leg, Linkage
from afb_dag.articulation.pair_sweep import SurfacePair
from afb_dag.articulation.sweep import Collision, Sweeper
from afb_dag.articulation.wording import limits_line, millimetres, vector_text
from afb_dag.geometry.frames import frame, rotation_with_z, transform_points
from afb_dag.model.arrays import Floats

EARLY = 0.5
"""A collision in this first share of a leg is blamed on the joint's frame before its limit."""
SHIFTS_M = 1e-3 * np.array([2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0])


def diagnose(sweeper: Sweeper, collision: Collision) -> tuple[str, str]:
    """The likely cause as a sentence, and its remedy as keys of item.yaml."""
    linkage, pair, leg = sweeper.linkage, collision.bodies, collision.leg
    joint, rest = linkage.joints[leg.joint], linkage.rest[leg.joint]
    surfaces = SurfacePair(*(sweeper.surfaces[name] for name in pair), sweeper.at_rest(pair), collision.allowed_m)
    anchor, axis = joint_line(linkage.scene, joint)
    authored_from_item = np.linalg.inv(linkage.scene.item_from_authored)
    where = f"under `joints.{joint.name}`"

    def clear_to(end: float) -> bool:
        return not surfaces.collides(sweeper.path(pair, Leg(joint.name, end)))

    lower, upper = joint.limits or linkage.ranges[joint.name]
    if (
        joint.limits
        and joint.kind == "revolute"
        and max(-lower, upper) > 2 * np.pi * 1.001
        and clear_to(np.radians(leg.end))
    ):
        return (
            "Its limits look like degrees written as radians.",
            f"Give {limits_line(joint, *np.radians([lower, upper]))} {where}.",
        )
    early = abs(collision.first - rest) < EARLY * abs(leg.end - rest)
    if early and joint.limits and all(clear_to(2 * rest - other.end) for other in linkage.legs(joint.name)):
        flipped = authored_from_item[:3, :3] @ -axis
        remedy = f"Give `axis: {vector_text(flipped / np.linalg.norm(flipped))}` {where}."
        return "The opposite direction is clear, so the axis is probably flipped.", remedy
    scale = 1.0 if joint.kind == "revolute" else float(np.linalg.norm(authored_from_item[:3, :3] @ axis))
    clear_range = (lower, collision.first) if leg.end > rest else (collision.first, upper)
    limit = limits_line(joint, *(scale * np.array(clear_range)))
    if joint.kind == "revolute" and early:
        for shift in _shifts(axis, collision.depth_m):
            moved = Sweeper(
                _with_hinge_moved(linkage, joint.name, shift), sweeper.surfaces, sweeper.limits, sweeper.memo
            )
            if not any(surfaces.collides(moved.path(pair, other)) for other in linkage.legs(joint.name)):
                cause = f"The hinge is probably displaced: moved by {millimetres(float(np.linalg.norm(shift)))}, it runs clear."
                return (
                    cause,
                    f"Give `anchor_m: {vector_text(transform_points(authored_from_item, anchor + shift))}` {where}.",
                )
    if early and joint.limits:
        return (
            "Neither the opposite direction nor a nearby axis is clear.",
            f"Check the axis and the parts, or give {limit} {where}.",
        )
    return "Its range runs past where the parts meet.", f"Give {limit} {where}."


def _shifts(axis: Floats, depth_m: float) -> Iterator[Floats]:
    """Across the axis, shortest first. A turn moves nothing by more than twice the shift, so shorter ones are futile."""
    x, y, _ = rotation_with_z(axis).T
    for length in SHIFTS_M[SHIFTS_M >= 0.25 * depth_m]:
        for angle in np.pi / 4 * np.array([0, 2, 4, 6, 1, 3, 5, 7]):
            yield length * (np.cos(angle) * x + np.sin(angle) * y)


def _with_hinge_moved(linkage: Linkage, name: str, shift: Floats) -> Linkage:
    joint = linkage.joints[name]
    local = frame(position=joint_frames(linkage.scene, joint)[0][:3, :3].T @ shift)
    moved = replace(
        joint, parent_from_joint=joint.parent_from_joint @ local, child_from_joint=joint.child_from_joint @ local
    )
    joints = tuple(moved if other is joint else other for other in linkage.mechanism.joints)
    return Linkage(linkage.scene, replace(linkage.mechanism, joints=joints))
