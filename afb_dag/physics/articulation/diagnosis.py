"""Why two visual parts collide: each likely slip is undone in turn, and the first that clears the sweep is named."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z, transform_points, unit
from afb_dag.model.arrays import Floats
from afb_dag.model.wording import millimetres, vector_text
from afb_dag.physics.articulation.kinematics import inverse, joint_frames, joint_line
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.pair_sweep import SurfacePair
from afb_dag.physics.articulation.sweep import Collision, Sweeper
from afb_dag.physics.articulation.wording import limits_line

EARLY = 0.5
"""A collision in this first share of a leg is blamed on the joint's frame before its limit."""
SHIFTS_M = 1e-3 * np.array([2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0])
"""The displacements of a hinge that are tried: what a slip of the hand or a forgotten wall thickness gives."""
FULL_TURN = 2.001 * np.pi
"""With room for a limit that was rounded up."""


def diagnose(sweeper: Sweeper, hit: Collision, clear_range: tuple[float, float]) -> tuple[str, str]:
    """The likely cause as a sentence, and the key of item.yaml that would put it right."""
    linkage = sweeper.linkage
    leg = hit.leg
    joint = linkage.joints[leg.joint]
    rest = linkage.rest[leg.joint]
    still, moving = (sweeper.surfaces[name] for name in hit.bodies)
    surfaces = SurfacePair(still, moving, sweeper.at_rest(hit.bodies), hit.allowed_m)
    anchor, axis = joint_line(linkage.scene, joint)
    authored_from_item = inverse(linkage.scene.item_from_authored)
    authored_axis = authored_from_item[:3, :3] @ axis
    turns = joint.kind == "revolute"
    limits = limits_line(joint, *np.multiply(clear_range, 1.0 if turns else np.linalg.norm(authored_axis)))

    def is_clear(ends: list[float], using: Sweeper = sweeper) -> bool:
        likely = (hit.deepest - rest) / (leg.end - rest)
        return not any(surfaces.collides(using.path(hit.bodies, Leg(joint.name, end)), likely) for end in ends)

    if joint.limits is None:
        return "The joint has no limits, so nothing stops it there.", limits
    if turns and np.abs(joint.limits).max() > FULL_TURN and is_clear(np.radians(joint.limits).tolist()):
        return "Its limits look like degrees written as radians.", limits_line(joint, *np.radians(joint.limits))
    if abs(hit.first - rest) >= EARLY * abs(leg.end - rest):
        return "Its range runs past where the parts meet.", limits
    ends = [leg.end, *(other.end for other in linkage.legs(joint.name) if other != leg)]
    if is_clear([2 * rest - end for end in ends]):
        cause = "The opposite direction is clear, so the axis is probably flipped."
        return cause, f"`axis: {vector_text(unit(-authored_axis))}`"
    for shift in _shifts(axis, hit.depth_m) if turns else ():
        if is_clear(ends, Sweeper(_with_hinge_moved(linkage, joint.name, shift), sweeper.surfaces, sweeper.thresholds)):
            cause = f"The hinge is probably displaced: moved by {millimetres(np.linalg.norm(shift))}, it runs clear."
            return cause, f"`anchor_m: {vector_text(transform_points(authored_from_item, anchor + shift))}`"
    return "Neither the opposite direction nor a nearby axis is clear, so check the range and the parts.", limits


def _shifts(axis: Floats, depth_m: float) -> Iterator[Floats]:
    """Across the axis, shortest first. One far shorter than the overlap cannot clear it."""
    x, y, _ = rotation_with_z(axis).T
    for length in (length for length in SHIFTS_M if length >= depth_m / 4):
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
