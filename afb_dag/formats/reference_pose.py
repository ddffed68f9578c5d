"""Moves the pose from which the joints' coordinates are counted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from afb_dag.formats.mimics import mimic_chain
from afb_dag.model.fittings import Fitting, Fittings
from afb_dag.model.joints import Joint, Tendon
from afb_dag.model.markup import numbers
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import all_coordinates, body_poses, joint_motion, moving_joints


def with_mimics_met(scene: Scene) -> Scene:
    """A follower with an offset is moved to where its leader holds it, so that the reference pose meets the mimic.

    Broken couplings are left for the contract to report, and a loop fixes the pose itself.
    """
    mechanism = scene.mechanism
    moving = {joint.name: joint for joint in moving_joints(mechanism)}
    followers = [joint for joint in moving.values() if joint.mimic and joint.mimic.offset]
    if not followers or mechanism.loops or any(mimic_chain(moving, joint)[-1].mimic for joint in moving.values()):
        return scene
    return counted_from(scene, {})


def counted_from(scene: Scene, leaders: Mapping[str, float]) -> Scene:
    """The same scene, with its reference pose where the `leaders` are at these coordinates and the rest follow."""
    mechanism = scene.mechanism
    starts = {name: float(value) for name, value in all_coordinates(mechanism, leaders).items() if value}
    poses = body_poses(scene, mechanism, leaders)
    moved = replace(
        mechanism,
        joints=tuple(_from(joint, starts.get(joint.name, 0.0)) for joint in mechanism.joints),
        tendons=tuple(_tendon_from(tendon, starts) for tendon in mechanism.tendons),
        latches=tuple(replace(one, position=one.position - starts.get(one.joint, 0.0)) for one in mechanism.latches),
        fittings=_with_references(mechanism.fittings or Fittings(()), starts),
    )
    bodies = tuple(replace(body, item_from_body=np.array(poses[body.name])) for body in scene.bodies)
    return replace(scene, bodies=bodies, mechanism=moved)


def _from(joint: Joint, start: float) -> Joint:
    """The same joint, with its coordinate counted from `start`."""
    return replace(
        joint,
        parent_from_joint=joint.parent_from_joint @ joint_motion(joint, start),
        limits=(joint.limits[0] - start, joint.limits[1] - start) if joint.limits else None,
        drive=replace(joint.drive, target=joint.drive.target - start) if joint.drive else None,
        mimic=replace(joint.mimic, offset=0.0) if joint.mimic else None,
    )


def _tendon_from(tendon: Tendon, starts: Mapping[str, float]) -> Tendon:
    start = sum(weight * starts.get(joint, 0.0) for joint, weight in tendon.joints)
    return replace(tendon, drive=replace(tendon.drive, target=tendon.drive.target - start)) if tendon.drive else tendon


def _with_references(fittings: Fittings, starts: dict[str, float]) -> Fittings:
    """MJCF's `ref` lets the coordinate keep the source's meaning."""
    joints = {one.joint: one for one in fittings.of("joint")}
    for name, start in starts.items():
        own = joints.get(name, Fitting("joint", "joint", {"joint": name}))
        joints[name] = own.setting(ref=numbers(float(own.attributes.get("ref", 0)) + start))
    others = [
        one.setting(polycoef=f"0 {one.attributes['polycoef'].partition(' ')[2]}")
        if one.section == "coupling" and "polycoef" in one.attributes and "joint2" in one.attributes
        else one
        for one in fittings.elements
        if one.section != "joint"
    ]
    return Fittings((*joints.values(), *others))
