"""Carries a source's joints, and the constraints between them, into the item's frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from afb_dag.formats.units import Z_UP_FROM
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.scene import Body, Conversion, Scene


def convert_mechanism(
    stored: Scene, bodies: Sequence[Body], item_from_stored: Floats, conversion: Conversion
) -> Mechanism:
    """Travel follows both unit and scale. Forces and gains follow only the unit: a scale says nothing about them."""
    mechanism = stored.mechanism
    if np.array_equal(item_from_stored, np.eye(4)) and conversion.metres_per_unit == 1:
        return mechanism
    old_poses = reference_poses(stored.bodies)
    new_poses = reference_poses(bodies)
    joints = []
    travel = {}
    for joint in mechanism.joints:
        old = old_poses[joint.child] @ joint.child_from_joint
        rotation = Z_UP_FROM[conversion.stored_up_axis] @ old[:3, :3]
        item_from_joint = frame(rotation, transform_points(item_from_stored, old[:3, 3]))
        # Where the source's two frames disagree, they still must afterwards, or no check could report it.
        other = old_poses[joint.parent] @ joint.parent_from_joint
        seen_by_parent = frame(
            rotation @ old[:3, :3].T @ other[:3, :3], transform_points(item_from_stored, other[:3, 3])
        )
        axis = rotation.T @ item_from_stored[:3, :3] @ old[:3, :3] @ joint.axis
        length = float(np.linalg.norm(axis)) or 1.0
        travel[joint.name] = length if joint.kind == "prismatic" else 1.0
        moved = replace(
            joint,
            parent_from_joint=np.linalg.inv(new_poses[joint.parent]) @ seen_by_parent,
            child_from_joint=np.linalg.inv(new_poses[joint.child]) @ item_from_joint,
            axis=np.round(axis / length, 15) + 0.0,
        )
        joints.append(moved)
    return replace(
        mechanism,
        joints=tuple(_convert_values(joint, travel, conversion.metres_per_unit) for joint in joints),
        loops=tuple(
            replace(loop, anchor_m=transform_points(item_from_stored, loop.anchor_m)) for loop in mechanism.loops
        ),
        tendons=tuple(
            replace(tendon, joints=tuple((name, weight / travel.get(name, 1.0)) for name, weight in tendon.joints))
            for tendon in mechanism.tendons
        ),
        latches=tuple(replace(latch, position=latch.position * travel[latch.joint]) for latch in mechanism.latches),
    )


def reference_poses(bodies: Sequence[Body]) -> dict[str | None, Floats]:
    """None is the world."""
    return {None: np.eye(4), **{body.name: body.item_from_body for body in bodies}}


def _convert_values(joint: Joint, travel: Mapping[str, float], metres_per_unit: float) -> Joint:
    """A force holds one length and a torque two; a gain is that effort per unit of the joint's coordinate."""
    effort, gain = (metres_per_unit, 1.0) if joint.kind == "prismatic" else (metres_per_unit**2, metres_per_unit**2)
    own = travel[joint.name]
    mimic = joint.mimic
    if mimic:
        mimic = replace(
            mimic, multiplier=mimic.multiplier * own / travel.get(mimic.joint, 1.0), offset=mimic.offset * own
        )
    return replace(
        joint,
        limits=joint.limits and (joint.limits[0] * own, joint.limits[1] * own),
        friction=joint.friction * effort,
        damping=joint.damping * gain,
        armature=joint.armature * gain,
        drive=_convert_drive(joint.drive, own, effort, gain) if joint.drive else None,
        mimic=mimic,
        max_effort=joint.max_effort and joint.max_effort * effort,
        max_velocity=joint.max_velocity and joint.max_velocity * own,
    )


def _convert_drive(drive: Drive, travel: float, effort: float, gain: float) -> Drive:
    factor = gain if drive.mode == "force" else 1.0
    return replace(
        drive,
        stiffness=drive.stiffness * factor,
        damping=drive.damping * factor,
        target=drive.target * travel,
        target_velocity=drive.target_velocity * travel,
        max_force=drive.max_force and drive.max_force * effort,
    )
