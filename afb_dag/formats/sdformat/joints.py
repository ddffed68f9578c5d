"""The joints of an SDFormat model as a tree. A joint that would close a loop becomes a `Loop`."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from afb_dag.formats.multibody.bodies import fresh_name
from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.multibody.joints import gimbal, in_series, split_finding
from afb_dag.formats.sdformat.documents import child_text, is_set, value, values
from afb_dag.formats.sdformat.models import MODEL, ModelTree, ScopedModel
from afb_dag.formats.urdf.read.values import Element, invalid, text
from afb_dag.geometry.frames import unit
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint, Loop, Mechanism, Mimic
from afb_dag.model.names import WORLD
from afb_dag.model.scene import Body

UNLIMITED = 1e16
"""The format's own stand-in for no limit."""
_AXES = {
    **dict.fromkeys(("fixed", "ball"), ()),
    **dict.fromkeys(("prismatic", "revolute", "continuous"), ("axis",)),
    **dict.fromkeys(("universal", "revolute2"), ("axis", "axis2")),
}
_PARALLEL = 0.9999
"""The cosine of under a degree, which covers a quarter turn typed as 1.57."""
_AXIS_IN_JOINT_FRAME_FROM = 5
"""Before version 1.5, an axis is in the frame of the model."""


def read_joints(tree: ModelTree, findings: list[Finding]) -> tuple[Mechanism, list[Body]]:
    """The mechanism, and the bare bodies inside compound joints."""
    taken = {name for name, _, _ in tree.members("link")}
    by_child: dict[str, list[Joint]] = {}
    loops = []
    frames = []
    for name, model, element in tree.members("joint"):
        kind = text(element, "type")
        if kind == "gearbox":
            continue
        if kind not in _AXES:
            remedy = "Write a screw as a revolute and a prismatic joint in series, with a <mimic>."
            raise invalid(element, f"the joint {name} has the type {kind}, which is not read", remedy)
        joints = _joints(tree, name, model, element)
        child = joints[0].child
        if child in by_child or child in _line_to_root(by_child, joints[0].parent):
            loops += _loop(joints[0], kind, tree.item_from(child, element), findings)
            continue
        findings += [split_finding(name, kind, joints)] if len(joints) > 1 else []
        by_child[child], bare = in_series(joints, tree.item_from(child, element), taken)
        frames += bare
    for name, model, element in tree.members("joint"):
        if element.get("type") == "gearbox" and not model.is_static and not _gear(tree, model, element, by_child):
            findings.append(not_represented("a gearbox whose links are not both hinged to its reference body", name))
    names = {joint.name for joints in by_child.values() for joint in joints}
    for link, model, element in tree.members("link"):
        if model.is_static and link not in by_child:
            pose = tree.item_from(link, element)
            weld = Joint(fresh_name(f"{link}_fixed", names), "fixed", None, link, pose, np.eye(4), np.eye(3)[0])
            by_child[link] = [weld]
    parents_first = sorted(by_child, key=lambda link: len(_line_to_root(by_child, link)))
    return Mechanism(tuple(joint for link in parents_first for joint in by_child[link]), tuple(loops)), frames


def _joints(tree: ModelTree, name: str, model: ScopedModel, element: Element) -> list[Joint]:
    """The one-coordinate joints of a <joint>."""
    parent, child = (tree.link_of(model.scoped(child_text(element, end)), element) for end in ("parent", "child"))
    if child in (parent, WORLD):
        raise invalid(element, f"the joint {name} has no child that its parent could move")
    item_from_joint = tree.pose_of(element, model, child_text(element, "child"))
    above, below = (np.linalg.inv(tree.item_from(link, element)) @ item_from_joint for link in (parent, child))
    joint = Joint(name, "fixed", None if parent == WORLD else parent, child, above, below, np.eye(3)[0])
    kind = element.get("type")
    if model.is_static or kind == "fixed":
        return [joint]
    joint = replace(joint, kind="prismatic" if kind == "prismatic" else "revolute")
    if kind == "ball":
        return gimbal(joint)
    joints = []
    for key in _AXES[kind]:
        axis = element.find(key)
        moving = _with_values(replace(joint, axis=_direction(tree, model, axis, item_from_joint)), axis, model)
        joints.append(replace(moving, name=name if key == "axis" else f"{name}_2"))
    return [replace(joints[0], limits=None)] if kind == "continuous" else joints


def _gear(tree: ModelTree, model: ScopedModel, gearbox: Element, by_child: dict[str, list[Joint]]) -> bool:
    """Makes the child's hinge follow the parent's, if it can. The child turns by minus the ratio times the parent."""
    reference = tree.link_of(model.scoped(child_text(gearbox, "gearbox_reference_body")), gearbox)
    item_from_gearbox = tree.pose_of(gearbox, model, child_text(gearbox, "child"))
    multiplier = -value(gearbox, "gearbox_ratio", 1.0)
    hinges = []
    for end, key in (("parent", "axis"), ("child", "axis2")):
        link = tree.link_of(model.scoped(child_text(gearbox, end)), gearbox)
        if [(joint.kind, joint.parent or WORLD) for joint in by_child.get(link, ())] != [("revolute", reference)]:
            return False
        (hinge,) = by_child[link]
        geared = item_from_gearbox[:3, :3] @ _direction(tree, model, gearbox.find(key), item_from_gearbox)
        cosine = geared @ (tree.item_from(link, gearbox) @ hinge.child_from_joint)[:3, :3] @ hinge.axis
        if abs(cosine) < _PARALLEL:
            return False
        multiplier *= math.copysign(1.0, cosine)
        hinges.append(hinge)
    leader, follower = hinges
    if follower.mimic:
        return False
    by_child[follower.child] = [replace(follower, mimic=Mimic(leader.name, multiplier))]
    return True


def _direction(tree: ModelTree, model: ScopedModel, axis: Element | None, item_from_joint: Floats) -> Floats:
    """In the joint's frame, whichever frame it is expressed in."""
    direction = values(axis, "xyz", [0, 0, 1])
    if axis is None:
        return direction
    if not direction.any() or not np.isfinite(direction).all():
        raise invalid(axis, "a joint's axis is zero or infinite")
    named = next(iter(axis.xpath("xyz/@expressed_in[. != '']")), "")
    if 0 < model.minor_version < _AXIS_IN_JOINT_FRAME_FROM or is_set(axis, "use_parent_model_frame"):
        named = MODEL
    if named:
        direction = item_from_joint[:3, :3].T @ tree.item_from(model.scoped(named), axis)[:3, :3] @ direction
    return unit(direction)


def _with_values(joint: Joint, axis: Element | None, model: ScopedModel) -> Joint:
    def bound(path: str, default: float) -> float:
        stated = value(axis, path, default)
        return math.copysign(math.inf, stated) if abs(stated) >= UNLIMITED else stated

    limits = (bound("limit/lower", -math.inf), bound("limit/upper", math.inf))
    effort, velocity = (bound(f"limit/{key}", math.inf) for key in ("effort", "velocity"))
    stiffness = value(axis, "dynamics/spring_stiffness")
    follows = None if axis is None else axis.find("mimic")
    return replace(
        joint,
        limits=None if limits == (-math.inf, math.inf) else limits,
        friction=value(axis, "dynamics/friction"),
        damping=value(axis, "dynamics/damping"),
        drive=Drive(stiffness, 0.0, value(axis, "dynamics/spring_reference")) if stiffness else None,
        mimic=None if follows is None else _mimic(follows, model),
        max_effort=effort if 0 < effort < math.inf else None,
        max_velocity=velocity if 0 < velocity < math.inf else None,
    )


def _mimic(element: Element, model: ScopedModel) -> Mimic:
    multiplier = value(element, "multiplier", 1.0)
    offset = value(element, "offset") - multiplier * value(element, "reference")
    leader = model.scoped(text(element, "joint"))
    return Mimic(f"{leader}_2" if element.get("axis") == "axis2" else leader, multiplier, offset)


def _loop(joint: Joint, kind: str, item_from_child: Floats, findings: list[Finding]) -> list[Loop]:
    """A hinge in a planar linkage constrains no more than a ball joint does."""
    if joint.parent is None or kind not in ("ball", "revolute", "continuous"):
        findings.append(not_represented(f"a {kind} joint that closes a loop", joint.name))
        return []
    return [Loop(joint.name, (joint.parent, joint.child), (item_from_child @ joint.child_from_joint)[:3, 3])]


def _line_to_root(by_child: Mapping[str, list[Joint]], link: str | None) -> list[str]:
    line = []
    while link is not None:
        line.append(link)
        link = by_child[link][0].parent if link in by_child else None
    return line
