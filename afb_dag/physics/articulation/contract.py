"""The contract that every mechanism must meet, whether it comes from a source, item.yaml or a saved stage."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.wording import millimetres, vector_text
from afb_dag.physics.articulation.kinematics import joint_frames, moving_joints
from afb_dag.physics.articulation.wording import limits_line, range_text

UNIT_ERROR = 1e-4
"""How far a rotation or an axis may be from unit length. USD stores both in single precision."""
FRAME_ANGLE_RAD = 1e-3
ROUNDED_UP = 1.001
"""Files write pi with as few as three decimals."""


def check_contract(scene: Scene, mechanism: Mechanism, thresholds: JointThresholds) -> list[Finding]:
    """Every breach. Kinematics and sweeps have a meaning only where none is an error."""
    findings = list(structure_faults(scene, mechanism))
    if findings:
        return findings
    findings += _orphans(scene, mechanism, thresholds)
    for joint in mechanism.joints:
        findings += _frame_faults(scene, joint, thresholds)
        if joint.kind != "fixed":
            findings += [*_limit_faults(joint, thresholds), *_value_faults(joint)]
    return findings


def structure_faults(scene: Scene, mechanism: Mechanism) -> Iterator[Finding]:
    """What keeps the joints from being a forest over the scene's bodies."""
    bodies = {body.name for body in scene.bodies}
    for joint in mechanism.joints:
        for name in (joint.parent, joint.child):
            if name is not None and name not in bodies:
                yield _error(
                    "joint_body_missing", joint, f"names the body {name}, which does not exist.", "Correct it."
                )
        if joint.parent == joint.child:
            yield _error("joint_same_body", joint, f"joins {joint.child} to itself.", "Name two different bodies.")
    for child, count in Counter(joint.child for joint in mechanism.joints).items():
        if count > 1:
            names = " and ".join(joint.name for joint in mechanism.joints if joint.child == child)
            message = f"The body {child} is the child of {names}, so the joints do not form a tree."
            yield Finding("joint_not_tree", "error", message, "Give each body one parent joint.", place=child)
    if cycle := _cycle({joint.child: joint.parent for joint in mechanism.joints if joint.parent != joint.child}):
        message = f"The bodies {', '.join(cycle)} are each other's parents, so the joints do not form a tree."
        yield Finding("joint_not_tree", "error", message, "Remove or reverse one of their joints.", place=cycle[0])
    moving = {joint.name for joint in moving_joints(mechanism)}
    leaders = {joint.name: joint.mimic.joint for joint in moving_joints(mechanism) if joint.mimic}
    for name, leader in leaders.items():
        if leader not in moving or name in _cycle(leaders):
            why = "follows it in turn" if leader in moving else "is not a moving joint"
            message = f"The joint {name} mimics {leader}, which {why}."
            yield Finding("joint_mimic_invalid", "error", message, "Name a joint that moves by itself.", place=name)


def _cycle(above: dict[str, str | None] | dict[str, str]) -> list[str]:
    """The members of the first cycle in a map from each name to the one above it."""
    cleared: set[str] = set()
    for start in above:
        trail: list[str] = []
        name: str | None = start
        while name is not None and name not in cleared:
            if name in trail:
                return trail[trail.index(name) :]
            trail.append(name)
            name = above.get(name)
        cleared.update(trail)
    return []


def _orphans(scene: Scene, mechanism: Mechanism, thresholds: JointThresholds) -> Iterator[Finding]:
    if not moving_joints(mechanism):
        return
    parents = {joint.child: joint.parent for joint in mechanism.joints}

    def root(name: str | None) -> str | None:
        return root(parents[name]) if name in parents else name

    base = root(moving_joints(mechanism)[0].child)
    free: set[str | None] = {body.name for body in scene.bodies if body.stated_free}
    # A base that is stated to be free is meant to be apart from the world, too.
    meant = {base, *free, *([None] if base in free else [])}
    for orphan in dict.fromkeys(root(body.name) for body in scene.bodies if body.parts):
        if orphan not in meant:
            yield Finding(
                "joint_orphan",
                "warning" if thresholds.loose_bodies else "error",
                f"No joint connects {orphan or 'the world'} to {base or 'the world'}, so the item falls apart.",
                "Add a joint, or set `acceptance: {joints: {loose_bodies: true}}` if the body is meant to be loose.",
                place=orphan or base or "",
                source_remedy="Add a joint, unless the body is meant to be loose.",
            )


def _frame_faults(scene: Scene, joint: Joint, thresholds: JointThresholds) -> Iterator[Finding]:
    frames = joint_frames(scene, joint)
    errors = [np.abs(frame[:3, :3].T @ frame[:3, :3] - np.eye(3)).max() for frame in frames]
    errors.append(0.0 if joint.kind == "fixed" else abs(np.linalg.norm(joint.axis) - 1))
    if not (np.max(errors) <= UNIT_ERROR and np.isfinite(frames).all()):
        yield _error(
            "joint_rotation_not_unit", joint, "has a rotation or an axis that is not of unit length.", "Normalise it."
        )
        return
    offset = frames[1][:3, 3] - frames[0][:3, 3]
    # A file that stores single precision cannot place a distant anchor any better than this.
    rounding = 4 * np.finfo(np.float32).eps * max(np.abs(frames).max(), np.abs(joint.child_from_joint).max())
    angle = 2 * np.arcsin(min(1.0, np.linalg.norm(frames[0][:3, :3] - frames[1][:3, :3]) / np.sqrt(8)))
    cause = "Usually a body's origin was moved without its joint frames. Update them, or give the joint's `anchor_m`."
    if (distance := float(np.linalg.norm(offset))) > max(thresholds.frame_error_mm * 1e-3, rounding):
        text = (
            f"has anchors {millimetres(distance)} apart: that of {joint.child} lies {vector_text(offset, 5)} m from "
            f"that of {joint.parent or 'the world'}, so the body would jump in the first step."
        )
        yield _error(
            "joint_anchors_apart",
            joint,
            text,
            cause,
            f"<= {thresholds.frame_error_mm} mm",
            millimetres(distance),
            in_file="Set localPos0 and localPos1 to the same point, each in its own body's frame.",
        )
    if angle > FRAME_ANGLE_RAD:
        text = f"has frames that are turned {np.degrees(angle):.2f} degrees against each other in the reference pose."
        yield _error(
            "joint_frames_turned",
            joint,
            text,
            cause,
            in_file="Set localRot0 and localRot1 to the same orientation, each in its own body's frame.",
        )


def _limit_faults(joint: Joint, thresholds: JointThresholds) -> Iterator[Finding]:
    if joint.limits is None:
        if joint.kind == "prismatic":
            yield _warning(
                "joint_unlimited",
                joint,
                "slides without limits.",
                "Give `limits_m`.",
                in_file="Give it limits, unless it is meant to slide for ever.",
            )
        return
    lower, upper = joint.limits
    span = range_text(joint, lower, upper)
    if not np.isfinite(joint.limits).all():
        remedy = "Give both limits, or `type: continuous`."
        in_file = "Give both limits, or neither."
        yield _error("joint_limits_not_finite", joint, f"runs from {span}.", remedy, in_file=in_file)
    elif lower > upper:
        remedy = f"Give the lower one first: {limits_line(joint, upper, lower)}."
        in_file = "Give the lower limit first. Engines lock such a joint, or ignore its limits."
        text = f"has reversed limits: it runs from {span}."
        yield _error("joint_limits_reversed", joint, text, remedy, in_file=in_file)
    elif lower == upper:
        remedy = "Widen the limits, or give `type: fixed`."
        in_file = "Widen the limits, or make the joint fixed or continuous."
        yield _error("joint_limits_empty", joint, f"cannot move: it runs from {span}.", remedy, in_file=in_file)
    elif joint.kind == "revolute" and (fault := _angle_unit_fault(joint, lower, upper, thresholds)):
        yield fault
    elif not lower - UNIT_ERROR <= 0 <= upper + UNIT_ERROR:
        text = f"runs from {span}, which leaves out the reference pose at zero."
        remedy = "Set its position before the first step, in any engine whose model starts at zero."
        yield _warning("joint_rest_outside_limits", joint, text, remedy)


def _angle_unit_fault(joint: Joint, lower: float, upper: float, thresholds: JointThresholds) -> Finding | None:
    reach = max(abs(lower), abs(upper))
    if thresholds.max_turns * 2 * np.pi * ROUNDED_UP < reach <= 360:
        text = f"runs from {lower:g} to {upper:g} radians ({reach / 2 / np.pi:.1f} turns): degrees written as radians."
        remedy = (
            f"Give {limits_line(joint, *np.radians([lower, upper]))}. If it really turns so far, give "
            "`type: continuous` or raise `acceptance.joints.max_turns`."
        )
        in_file = "Convert the limits to radians, or make the joint continuous."
        return _error("joint_limits_in_degrees", joint, text, remedy, in_file=in_file)
    if np.degrees(reach) <= np.pi * ROUNDED_UP:
        text = f"runs only from {range_text(joint, lower, upper)}: radians may have been written for degrees."
        remedy = f"If so, give {limits_line(joint, *np.degrees([lower, upper]))}."
        return _warning("joint_limits_in_radians", joint, text, remedy, "If so, convert the limits to degrees.")
    return None


def _value_faults(joint: Joint) -> Iterator[Finding]:
    values = {"friction": joint.friction, "damping": joint.damping, "armature": joint.armature}
    if joint.drive:
        values |= {"drive stiffness": joint.drive.stiffness, "drive damping": joint.drive.damping}
    for name, value in values.items():
        if not 0 <= value < np.inf:
            yield _error(
                "joint_value_invalid", joint, f"has a {name} of {value:g}.", "Give a finite value, zero or more."
            )


def _error(
    code: str, joint: Joint, text: str, remedy: str, expected: str = "", actual: str = "", in_file: str = ""
) -> Finding:
    return Finding(code, "error", f"The joint {joint.name} {text}", remedy, expected, actual, joint.name, in_file)


def _warning(code: str, joint: Joint, text: str, remedy: str, in_file: str = "") -> Finding:
    return Finding(code, "warning", f"The joint {joint.name} {text}", remedy, place=joint.name, source_remedy=in_file)
