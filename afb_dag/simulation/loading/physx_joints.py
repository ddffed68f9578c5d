"""Joints in SAPIEN, whose own joint has one drive, and a friction that is a coefficient and not a force."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sapien import physx

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mimics import with_direct_mimics
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.simulation.loading.inertias import felt_inertias

UNLIMITED = float(np.finfo(np.float32).max)
STICKING_S_M = 1e7
"""Dry friction is a damper that saturates. It does so at the inverse of this speed, in metres or radians a second."""
MIMIC_STIFFNESS = 1e5
"""PhysX 5.3 has no mimic joint, so a stiff tendon stands for one."""
_LEAST_HINGE_STIFFNESS = 1e3
"""A follower then lags by a quarter of a degree under 4 N m, which is a hard squeeze for a light finger."""
_RESOLVED = 0.5
"""A spring drags on its joints where its stiffness times a substep's square is over this share of the inertia."""
_MOST_ITERATIONS = 64
"""A step's time grows with them."""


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


def with_tendon_paths(mechanism: Mechanism) -> Mechanism:
    """A tendon cannot cross a fixed joint, so one on its path becomes a slide with no travel."""
    crossed = {joint.name for weights, _ in _couplings(mechanism, {}) for joint in _path(mechanism, weights)}
    joints = [
        replace(joint, kind="prismatic", limits=(0.0, 0.0))
        if joint.kind == "fixed" and joint.name in crossed
        else joint
        for joint in mechanism.joints
    ]
    return replace(mechanism, joints=tuple(joints))


def add_couplings(links: Mapping[str | None, Any], piece: ExportedItem, timestep_s: float) -> None:
    """Mimic joints and driven tendons. A tendon in PhysX has no force limit."""
    scene = piece.scene
    mechanism = piece.mechanism
    articulation = next(iter(links.values())).articulation
    stiffnesses = _tune_mimics(articulation, piece, timestep_s)
    for weights, drive in _couplings(mechanism, stiffnesses):
        path = _path(mechanism, weights)
        chain = [links[path[0].parent], *(links[joint.child] for joint in path)]
        shares = [0.0, *(weights.get(joint.name, 0.0) for joint in path)]
        articulation.create_fixed_tendon(
            chain,
            shares,
            [0.0, *_torque_shares(scene, path, weights)],
            rest_length=drive.target,
            stiffness=drive.stiffness,
            damping=drive.damping,
        )


def _tune_mimics(articulation: Any, piece: ExportedItem, timestep_s: float) -> dict[str, float]:
    """Each follower's stiffness. A light one gets a softer spring, and then the substeps that resolve it.

    A pass over the velocities also drags on joints that are coupled, so such an articulation has none.
    """
    followers = [joint for joint in piece.mechanism.joints if joint.mimic]
    if followers or piece.mechanism.loops:
        articulation.solver_velocity_iterations = 0
    inertias = felt_inertias(piece) if followers else {}
    usual = articulation.solver_position_iterations
    stiffnesses = {}
    for joint in followers:
        resolved_in_one = _RESOLVED * (inertias[joint.name] + joint.armature) / timestep_s**2
        least = _LEAST_HINGE_STIFFNESS if joint.kind == "revolute" else MIMIC_STIFFNESS
        stiffnesses[joint.name] = float(np.clip(resolved_in_one * usual**2, least, MIMIC_STIFFNESS))
        needed = min(round((stiffnesses[joint.name] / resolved_in_one) ** 0.5), _MOST_ITERATIONS)
        articulation.solver_position_iterations = max(needed, articulation.solver_position_iterations)
    return stiffnesses


def _torque_shares(scene: Scene, path: Sequence[Joint], weights: Mapping[str, float]) -> list[float]:
    """PhysX puts a tendon's reaction on its root, so a joint also feels what acts below it. That is taken off here."""
    axes = {joint.name: joint_line(scene, joint)[1] for joint in path}
    below: dict[tuple[str | None, str], Floats] = defaultdict(lambda: np.zeros(3))
    shares = []
    for joint in reversed(path):
        shares.append(weights.get(joint.name, 0.0) - float(axes[joint.name] @ below[joint.child, joint.kind]))
        for kind in ("revolute", "prismatic"):
            below[joint.parent, kind] += below[joint.child, kind] + shares[-1] * axes[joint.name] * (kind == joint.kind)
    return shares[::-1]


def _couplings(mechanism: Mechanism, stiffnesses: Mapping[str, float]) -> Iterator[tuple[dict[str, float], Drive]]:
    """The weights of some joints' coordinates, and the drive on their sum."""
    for joint in with_direct_mimics(mechanism).joints:
        if mimic := joint.mimic:
            spring = Drive(stiffnesses.get(joint.name, MIMIC_STIFFNESS), 0.0, mimic.offset)
            yield {joint.name: 1.0, mimic.joint: -mimic.multiplier}, spring
    for tendon in mechanism.tendons:
        if tendon.drive:
            yield dict(tendon.joints), tendon.drive


def _path(mechanism: Mechanism, joints: Collection[str]) -> list[Joint]:
    """These joints, and those between them and the lowest link that they all hang on, parents first."""
    above = {joint.child: joint for joint in mechanism.joints}
    chains = []
    for joint in (joint for joint in mechanism.joints if joint.name in joints):
        chains.append([joint])
        while (parent := chains[-1][-1].parent) in above:
            chains[-1].append(above[parent])
    shared = set.intersection(*(set(chain[1:]) for chain in chains))
    return [joint for joint in mechanism.joints if joint not in shared and any(joint in chain for chain in chains)]


def _constraint(bodies: Sequence[Any], poses: Sequence[Any]) -> Any:
    """A six-axis joint that is free until it is given limits or drives."""
    constraint = physx.PhysxDriveComponent(bodies[1])
    constraint.parent = bodies[0]
    constraint.pose_in_parent, constraint.pose_in_child = poses
    bodies[1].entity.add_component(constraint)
    return constraint
