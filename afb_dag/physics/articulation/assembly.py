"""An item's mechanism: the source's, with the joints, latches and base of item.yaml laid over it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Latch, Mechanism
from afb_dag.model.names import identifier, unique_identifiers
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointSettings, LatchSettings
from afb_dag.physics.articulation.authoring import author_joint, known_name, values_in_si
from afb_dag.physics.articulation.contract import structure_faults
from afb_dag.physics.articulation.kinematics import all_coordinates, ancestry, inverse, joint_frames, moving_joints
from afb_dag.physics.articulation.wording import coordinate_text, range_text

FOLLOWER_LAG_S = 0.002
"""A massless follower's armature over its damping: one timestep, which no motion shows."""
LEAST_TRAVEL = 0.05
"""A follower whose limits leave less than this share of its leader's range contradicts its own mimic."""


def with_joints(scene: Scene, settings: Mapping[str, JointSettings]) -> Mechanism:
    """The source's mechanism with joints added and changed, parents first."""
    joints = {identifier(joint.name): joint for joint in scene.mechanism.joints}
    for name, keys in settings.items():
        joints[identifier(name)] = author_joint(scene, identifier(name), keys, joints.get(identifier(name)))
    # A new joint takes the place of the weld that held its child in the source.
    freed = {joint.child for joint in joints.values() if joint.origin == "authored"}
    kept = [
        joint
        for joint in joints.values()
        if not (joint.kind == "fixed" and joint.origin == "source" and joint.child in freed)
    ]
    names = [joint.name for joint in kept]
    for index, joint in enumerate(kept):
        if joint.mimic and joint.origin != "source":
            leader = known_name(joint.mimic.joint, names, "joint", f"joints.{joint.name}.mimic.joint")
            kept[index] = replace(joint, mimic=replace(joint.mimic, joint=leader))
    mechanism = replace(scene.mechanism, joints=tuple(kept))
    if fault := next(structure_faults(scene, mechanism), None):
        raise CheckError(fault.code, fault.message, fault.remedy)
    return _parents_first(mechanism)


def with_base(scene: Scene, mechanism: Mechanism, base: str | None) -> Mechanism:
    """Weld every floating tree to the world, or let the first welded body carry all that the world carried."""
    joints = list(mechanism.joints)
    if base == "fixed":
        children = {joint.child for joint in joints}
        floating = [body for body in scene.bodies if body.name not in children]
        names = unique_identifiers(["base_weld"] * len(floating), reserved=[joint.name for joint in joints])
        joints += [
            Joint(name, "fixed", None, body.name, body.item_from_body, np.eye(4), np.eye(3)[2], origin="authored")
            for name, body in zip(names, floating, strict=True)
        ]
    elif base == "floating" and (held := [joint for joint in joints if joint.parent is None]):
        weld = next((joint for joint in held if joint.kind == "fixed"), None)
        if weld is None:
            message = f"The base cannot float, because the joint {held[0].name} moves against the world itself."
            raise InputError("base_cannot_float", message, "Remove `base`, or give that joint a body as its `parent`.")
        item_from_base = next(body.item_from_body for body in scene.bodies if body.name == weld.child)
        joints = [
            replace(
                joint,
                parent=weld.child,
                parent_from_joint=inverse(item_from_base) @ joint_frames(scene, joint)[0],
            )
            if joint.parent is None
            else joint
            for joint in joints
            if joint is not weld
        ]
    return _parents_first(replace(mechanism, joints=tuple(joints)))


def with_latches(scene: Scene, mechanism: Mechanism, settings: Mapping[str, LatchSettings]) -> Mechanism:
    joints = {joint.name: joint for joint in moving_joints(mechanism)}
    latches = {latch.name: latch for latch in mechanism.latches}
    for name, keys in settings.items():
        joint = joints[known_name(keys.joint, joints, "joint", f"latches.{name}.joint")]
        values = values_in_si(keys, {"position": ("position_deg", "position_m")}, scene, joint, f"latches.{name}")
        position = values.get("position", 0.0)
        if joint.limits and not min(joint.limits) <= position <= max(joint.limits):
            message = f"The latch {name} holds {joint.name} at {coordinate_text(joint, position)}, outside its limits."
            raise InputError("latch_invalid", message, "Move it within them.")
        if identifier(name) in {other.name for other in mechanism.joints}:
            raise InputError("latch_invalid", f"The latch {name} has the name of a joint.", "Rename it.")
        latches[identifier(name)] = Latch(identifier(name), joint.name, position, keys.engaged)
        if keys.out_of_scope:
            del latches[identifier(name)]
    engaged = [latch.joint for latch in latches.values() if latch.engaged]
    if held_twice := [name for name in engaged if engaged.count(name) > 1]:
        message = f"Two engaged latches hold the joint {held_twice[0]}."
        raise InputError("latch_invalid", message, "Set `engaged: false` on one.")
    return replace(mechanism, latches=tuple(latches.values()))


def with_follower_armatures(scene: Scene, mechanism: Mechanism) -> tuple[Mechanism, list[Finding]]:
    """MuJoCo couples a joint only as firmly as it has inertia, so a damped one on bare frames would stay behind."""
    chains = ancestry(scene, mechanism)
    loaded = {joint.name for body in scene.bodies if body.parts for joint in chains[body.name]}
    light = {
        joint.name: replace(joint, armature=FOLLOWER_LAG_S * joint.damping)
        for joint in mechanism.joints
        if joint.mimic and joint.damping > 0 and not joint.armature and joint.name not in loaded
    }
    if not light:
        return mechanism, []
    message = (
        f"The joints {', '.join(light)} follow others and move only bare frames. "
        "Each is given a small armature, without which its damping would not be felt."
    )
    joints = tuple(light.get(joint.name, joint) for joint in mechanism.joints)
    return replace(mechanism, joints=joints), [Finding("follower_armature_added", "info", message)]


def with_free_followers(mechanism: Mechanism) -> tuple[Mechanism, list[Finding]]:
    """ROS ignores a mimic joint's own limits, so URDFs hold ones that would lock the mechanism in an engine."""
    joints = {joint.name: joint for joint in mechanism.joints}
    findings = []
    for joint in mechanism.joints:
        leader = joint
        while leader.mimic:
            leader = joints[leader.mimic.joint]
        if leader is joint or joint.limits is None or leader.limits is None:
            continue
        lower, upper = sorted(all_coordinates(mechanism, {leader.name: leader.limits})[joint.name].tolist())
        if min(upper, joint.limits[1]) - max(lower, joint.limits[0]) < LEAST_TRAVEL * (upper - lower):
            joints[joint.name] = replace(joint, limits=(lower + 0.0, upper + 0.0))
            was = range_text(joint, *joint.limits)
            now = range_text(joint, lower, upper)
            message = (
                f"The joint {joint.name} follows {leader.name} from {now}, but its own limits are {was}, "
                "which would lock both. It was given the range that it follows."
            )
            findings.append(
                Finding("mimic_limits_replaced", "warning", message, "Correct them in the source.", place=joint.name)
            )
    return replace(mechanism, joints=tuple(joints.values())), findings


def _parents_first(mechanism: Mechanism) -> Mechanism:
    by_child = {joint.child: joint for joint in mechanism.joints}
    ordered: dict[str, Joint] = {}

    def add(joint: Joint) -> None:
        if joint.parent in by_child and joint.parent not in ordered:
            add(by_child[joint.parent])
        ordered.setdefault(joint.child, joint)

    for joint in mechanism.joints:
        add(joint)
    return replace(mechanism, joints=tuple(ordered.values()))
