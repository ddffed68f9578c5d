"""Joints in Bullet, which has one motor for each, and no friction, armature or mimic."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pybullet

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mimics import with_direct_mimics, with_tendons_on_leaders
from afb_dag.model.exports import TOKEN_INERTIAL, exported_inertial
from afb_dag.model.joints import Joint
from afb_dag.model.mass import MassRecord
from afb_dag.model.scene import Body
from afb_dag.simulation.loading.inertias import felt_inertias

UNLIMITED = 1e9
"""A force that no item reaches."""
_STABLE = 1.0
"""An explicit damper may remove this share of a joint's speed in a step. At twice that it diverges."""
_SLOW = 1e-3
"""A spring with no damper is applied explicitly if it turns by under 0.03 rad in a step."""
_ROTOR = ".rotor"
_ROTOR_RADIUS_M = 0.05
"""Bullet holds a joint under 100 rad/s, which is then 5 m/s. A larger rotor would turn its parent more."""
_MIMIC_ERP = 0.5
"""The share of a mimic's error that is removed in a step."""


class Link(NamedTuple):
    """A link's number is also that of the joint above it. The base is -1."""

    handle: int
    number: int


def bullet_lacks(item: ExportedItem) -> list[str]:
    return [
        f"the driven tendon {tendon.name}" for tendon in with_tendons_on_leaders(item.mechanism).tendons if tendon.drive
    ]


def with_rotors(item: ExportedItem) -> ExportedItem:
    """A revolute joint's armature joins its link's inertia about the axis, which is exact while the parent is still.

    That of a slide is a further link, which `set_joints` gears to it.
    """
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in item.scene.bodies}
    bodies = list(item.scene.bodies)
    joints = list(item.mechanism.joints)
    masses = dict(item.mass.bodies)
    for joint in item.mechanism.joints:
        if joint.kind == "revolute" and joint.armature:
            axis = joint.child_from_joint[:3, :3] @ joint.axis
            own = exported_inertial(masses, joint.child)
            # Bullet drops a tensor that no body can have, so the rotor is a disc.
            disc = joint.armature * (np.eye(3) + np.outer(axis, axis)) / 2
            turning = replace(own, inertia_kg_m2=own.inertia_kg_m2 + disc)
            masses[joint.child] = replace(masses.get(joint.child) or next(iter(masses.values())), inertial=turning)
        elif joint.kind == "prismatic" and joint.armature:
            name = joint.name + _ROTOR
            bodies.append(Body(name, (), poses[joint.parent] @ joint.parent_from_joint))
            joints.append(Joint(name, "revolute", joint.parent, name, joint.parent_from_joint, np.eye(4), joint.axis))
            turning = replace(TOKEN_INERTIAL, inertia_kg_m2=joint.armature * _ROTOR_RADIUS_M**2 * np.eye(3))
            masses[name] = replace(next(iter(masses.values())), inertial=turning)
    scene = replace(item.scene, bodies=tuple(bodies))
    return replace(item, scene=scene, mechanism=replace(item.mechanism, joints=tuple(joints)), mass=MassRecord(masses))


def set_joints(client: Any, item: ExportedItem, links: Mapping[str, Link]) -> None:
    timestep_s = client.getPhysicsEngineParameters()["fixedTimeStep"]
    held = {latch.joint: latch.position for latch in item.mechanism.latches if latch.engaged}
    moving = [
        joint for joint in with_direct_mimics(with_tendons_on_leaders(item.mechanism)).joints if joint.kind != "fixed"
    ]
    inertias = felt_inertias(item)
    for joint in moving:
        link = links[joint.name]
        _set_drive(client, link, joint, inertias[joint.name], timestep_s)
        if rotor := links.get(joint.name + _ROTOR):
            _add_gear(client, rotor, link, gearRatio=-1 / _ROTOR_RADIUS_M, maxForce=UNLIMITED)
        if mimic := joint.mimic:
            line = {"gearRatio": -mimic.multiplier, "relativePositionTarget": mimic.offset}
            _add_gear(client, link, links[mimic.joint], **line, maxForce=UNLIMITED, erp=_MIMIC_ERP)
        if joint.name in held:
            ends = {"jointLowerLimit": held[joint.name], "jointUpperLimit": held[joint.name]}
            client.changeDynamics(*link, **ends)
        if joint.limits or joint.name in held:
            client.changeDynamics(*link, jointLimitForce=UNLIMITED)


def _set_drive(client: Any, link: Link, joint: Joint, inertia: float, timestep_s: float) -> None:
    """Bullet applies a damper or a spring explicitly, which diverges where it is stiff for the link and the step.

    Damping is then held to what is stable. The joint's motor is its dry friction, but such a drive takes the motor
    over, with the gains that make the velocity it sets that of one implicit step.
    """
    client.changeDynamics(*link, jointDamping=min(joint.damping, _STABLE * inertia / timestep_s))
    # A PD controller outlives `resetSimulation`, and would act on whichever body then gets its id.
    client.setJointMotorControl2(*link, pybullet.PD_CONTROL, positionGain=0.0, velocityGain=0.0, force=0.0)
    client.setJointMotorControl2(*link, pybullet.VELOCITY_CONTROL, targetVelocity=0.0, force=joint.friction)
    drive = joint.drive
    if drive is None or not (drive.stiffness or drive.damping):
        return
    scale = inertia if drive.mode == "acceleration" else 1.0
    spring = scale * drive.stiffness * timestep_s**2
    damper = scale * drive.damping * timestep_s
    law = {"targetPosition": drive.target, "force": min(drive.max_force or UNLIMITED, joint.max_effort or UNLIMITED)}
    if spring < damper + joint.damping * timestep_s < _STABLE * inertia or spring + damper < _SLOW * inertia:
        gains = {"positionGain": scale * drive.stiffness, "velocityGain": scale * drive.damping}
        client.setJointMotorControl2(*link, pybullet.PD_CONTROL, targetVelocity=drive.target_velocity, **law, **gains)
        return
    total = inertia + damper + spring
    gains = {"positionGain": spring / total, "velocityGain": (damper + spring) / total}
    speed = drive.target_velocity * damper / (damper + spring)
    client.setJointMotorControl2(*link, pybullet.POSITION_CONTROL, targetVelocity=speed, **law, **gains)


def _add_gear(client: Any, follower: Link, leader: Link, **values: float) -> None:
    """It holds the follower's speed, plus the ratio times the leader's, at zero."""
    gear = client.createConstraint(*follower, *leader, pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0))
    client.changeConstraint(gear, **values)
