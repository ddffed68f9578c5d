"""Why two visual parts collide: each likely slip is undone in turn, and the first that clears the sweep is named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z, transform_points, unit
from afb_dag.model.arrays import Floats
from afb_dag.model.wording import millimetres, vector_text
from afb_dag.physics.articulation.kinematics import inverse, joint_frames, joint_line
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.pair_sweep import SurfacePair
from afb_dag.physics.articulation.sweep import Collision, Sweeper
from afb_dag.physics.articulation.wording import limits_line

USABLE_SHARE = 0.5
USABLE_TURN = np.pi / 2
"""A joint that runs clear through this share of its range, or this angle, has limits that are only too wide."""
BLOCKED_SHARE = 0.25
"""With less of its range than this, a joint is wrong even where no slip explains it.

A robot's links often meet early, so no slip is sought in one that has more, and one that has less needs a slip to fail.
"""
LEAST_SWING = np.pi / 4
"""A hinge without limits that swings clear through this angle only lacks them, as does a pole on its cart."""
SHIFTS_M = 1e-3 * np.array([2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0])
"""The displacements of a hinge that are tried: what a slip of the hand or a forgotten wall thickness gives."""
ROBOT_SHIFT = 1.5
"""A link comes free if it is moved far enough. A slip is blamed only up to this many times the overlap's depth."""
FULL_TURN = 2.001 * np.pi
"""With room for a limit that was rounded up."""


@dataclass(frozen=True)
class Diagnosis:
    """The likely `cause` as a sentence, and the `key` of item.yaml that would put it right.

    A joint that `overruns` is sound, but for limits that lie beyond where its parts meet.
    """

    cause: str
    key: str
    overruns: bool = False


def diagnose(sweeper: Sweeper, hit: Collision, clear_range: tuple[float, float]) -> Diagnosis:
    linkage = sweeper.linkage
    leg = hit.leg
    joint = linkage.joints[leg.joint]
    rest = linkage.rest[leg.joint]
    still, moving = (sweeper.surfaces[name] for name in hit.bodies)
    anchor, axis = joint_line(linkage.scene, joint)
    authored_from_item = inverse(linkage.scene.item_from_authored)
    authored_axis = authored_from_item[:3, :3] @ axis
    turns = joint.kind == "revolute"
    limits = limits_line(joint, *np.multiply(clear_range, 1.0 if turns else np.linalg.norm(authored_axis)))
    surfaces = cache(lambda: SurfacePair(still, moving, linkage.at_rest(*hit.bodies), sweeper.leeway(hit.bodies)))

    def is_clear(ends: list[float], using: Sweeper = sweeper) -> bool:
        likely = (hit.deepest - rest) / (leg.end - rest)
        return not any(surfaces().collides(using.path(hit.bodies, Leg(joint.name, end)), likely) for end in ends)

    # A robot's limits of several turns stand for none.
    in_degrees = np.radians(joint.limits or 0.0).tolist()
    if turns and not sweeper.is_robot and np.abs(joint.limits or 0.0).max() > FULL_TURN and is_clear(in_degrees):
        return Diagnosis("Its limits look like degrees written as radians.", limits_line(joint, *in_degrees))
    share = np.ptp(clear_range) / np.ptp(linkage.ranges[joint.name])
    overrun = "Its range runs past where the parts meet." if joint.limits else "It has no limits to stop it there."
    stock = sweeper.is_robot and joint.origin == "source"
    if share >= (BLOCKED_SHARE if stock else USABLE_SHARE) or (turns and np.ptp(clear_range) >= USABLE_TURN):
        return Diagnosis(overrun, limits, overruns=True)
    ends = [leg.end, *(other.end for other in linkage.legs(joint.name) if other != leg)]
    if is_clear([2 * rest - end for end in ends]):
        cause = "The opposite direction is clear, so the axis is probably flipped."
        return Diagnosis(cause, f"`axis: {vector_text(unit(-authored_axis))}`")
    farthest = ROBOT_SHIFT * hit.depth_m if stock else np.inf
    for shift in _shifts(axis, hit.depth_m, farthest) if turns else ():
        if is_clear(ends, Sweeper(_with_hinge_moved(linkage, joint.name, shift), sweeper.surfaces, sweeper.thresholds)):
            cause = f"The hinge is probably displaced: moved by {millimetres(np.linalg.norm(shift))}, it runs clear."
            return Diagnosis(cause, f"`anchor_m: {vector_text(transform_points(authored_from_item, anchor + shift))}`")
    cause = "Neither the opposite direction nor a nearby axis is clear, so check the range and the parts."
    swings = turns and joint.limits is None and np.ptp(clear_range) >= LEAST_SWING
    return Diagnosis(cause, limits, overruns=bool(sweeper.is_robot or swings or share >= BLOCKED_SHARE))


def _shifts(axis: Floats, depth_m: float, farthest_m: float) -> Iterator[Floats]:
    """Across the axis, shortest first. One far shorter than the overlap cannot clear it."""
    x, y, _ = rotation_with_z(axis).T
    for length in (length for length in SHIFTS_M if depth_m / 4 <= length <= farthest_m):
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
