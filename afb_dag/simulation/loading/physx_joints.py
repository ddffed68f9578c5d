"""Joints in SAPIEN, whose own joint has one drive, and a friction that is a coefficient and not a force."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sapien import physx

from afb_dag.formats.mimics import with_direct_mimics
from afb_dag.model.joints import Drive, Joint, Mechanism

UNLIMITED = float(np.finfo(np.float32).max)
STICKING_S_M = 1e6
"""Dry friction is a damper that saturates. It does so at the inverse of this speed, in metres or radians a second."""
MIMIC_STIFFNESS = 1e6
"""PhysX 5.3 has no mimic joint, so a stiff tendon stands for one."""


def set_motion(native: Any, joint: Joint, in_parent: Any, in_child: Any) -> None:
    native.name = joint.name
    native.type = "revolute_unwrapped" if joint.kind == "revolute" else joint.kind
    native.pose_in_parent = in_parent
    native.pose_in_child = in_child
    if joint.kind == "fixed":
        return
    native.limit = joint.limits or (-np.inf, np.inf)
    native.friction = 0.0
    native.armature = [joint.armature]
    if joint.max_velocity:
        native.max_velocity = joint.max_velocity
    drive = joint.drive or Drive(0.0, 0.0)
    most = min(drive.max_force or UNLIMITED, joint.max_effort or UNLIMITED)
    native.set_drive_properties(drive.stiffness, drive.damping, most, drive.mode)
    native.set_drive_target(drive.target)
    native.set_drive_velocity_target(drive.target_velocity)


def add_passive(parent: Any, child: Any, joint: Joint, timestep_s: float) -> None:
    """Damping is a constraint beside the joint, and so is the friction of one whose own drive is for its motor."""
    dampers = [(joint.damping, UNLIMITED)]
    if joint.drive or joint.max_effort:
        # Such a constraint's limit is an impulse.
        dampers.append((STICKING_S_M * joint.friction, joint.friction * timestep_s))
    elif joint.friction:
        child.joint.set_drive_properties(0.0, STICKING_S_M * joint.friction, joint.friction)
    for damping, most in dampers:
        if damping:
            damper = _constraint([parent, child], [child.joint.pose_in_parent, child.joint.pose_in_child])
            along = damper.set_drive_property_twist if joint.kind == "revolute" else damper.set_drive_property_x
            along(0.0, damping, most)


def add_loop(bodies: Sequence[Any], anchors: Sequence[Any]) -> None:
    ball = _constraint(bodies, anchors)
    for lock in (ball.set_limit_x, ball.set_limit_y, ball.set_limit_z):
        lock(0.0, 0.0)


def add_couplings(links: Mapping[str | None, Any], mechanism: Mechanism) -> None:
    """Mimic joints and driven tendons. A tendon in PhysX has no force limit."""
    for joint in with_direct_mimics(mechanism).joints:
        if mimic := joint.mimic:
            weights = {joint.name: 1.0, mimic.joint: -mimic.multiplier}
            _add_tendon(links, mechanism, weights, Drive(MIMIC_STIFFNESS, 0.0, mimic.offset))
    for tendon in mechanism.tendons:
        if tendon.drive:
            _add_tendon(links, mechanism, dict(tendon.joints), tendon.drive)


def _add_tendon(
    links: Mapping[str | None, Any], mechanism: Mechanism, weights: Mapping[str, float], drive: Drive
) -> None:
    """It runs through every link from the root to its joints."""
    above = {joint.child: joint for joint in mechanism.joints}
    needed = set()
    for joint in (joint for joint in mechanism.joints if joint.name in weights):
        body: str | None = joint.child
        while body in above:
            needed.add(body)
            body = above[body].parent
    path = [joint for joint in mechanism.joints if joint.child in needed]
    chain = [links[path[0].parent], *(links[joint.child] for joint in path)]
    shares = [0.0, *(weights.get(joint.name, 0.0) for joint in path)]
    chain[0].articulation.create_fixed_tendon(
        chain, shares, shares, rest_length=drive.target, stiffness=drive.stiffness, damping=drive.damping
    )


def _constraint(bodies: Sequence[Any], poses: Sequence[Any]) -> Any:
    """A six-axis joint that is free until it is given limits or drives."""
    constraint = physx.PhysxDriveComponent(bodies[1])
    constraint.parent = bodies[0]
    constraint.pose_in_parent, constraint.pose_in_child = poses
    bodies[1].entity.add_component(constraint)
    return constraint
