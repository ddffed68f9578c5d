"""The joints of a URDF, and the poses that they give its links."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from afb_dag.formats.multibody.joints import gimbal, in_series, split_finding
from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.formats.urdf.read.values import Element, child, invalid, number, numbers, origin, tag, text
from afb_dag.geometry.frames import rotation_with_z, unit
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, JointKind, Mimic
from afb_dag.model.names import WORLD
from afb_dag.model.scene import Body

_KINDS: dict[str, JointKind] = {
    "fixed": "fixed",
    "prismatic": "prismatic",
    **dict.fromkeys(["revolute", "continuous", "planar", "spherical", "ball"], "revolute"),
}


@dataclass
class Tree:
    """Each link's pose, the joints with parents first, and the bare bodies inside compound joints."""

    poses: dict[str, Floats] = field(default_factory=dict)
    joints: list[Joint] = field(default_factory=list)
    frames: list[Body] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def read_tree(robot: Element, links: Mapping[str, Element]) -> Tree:
    by_child = _joints_by_child(robot, links)
    below = defaultdict(list)
    for name, element in by_child.items():
        below[text(child(element, "parent"), "link")].append(name)
    roots = [name for name in dict.fromkeys([*links, *below]) if name not in by_child]
    tree = Tree(poses={name: np.eye(4) for name in roots})
    taken = set(links)
    stack = [(root, name) for root in roots for name in below[root]][::-1]
    while stack:
        parent, name = stack.pop()
        tree.poses[name] = tree.poses[parent] @ origin(by_child[name])
        joints = _joints(by_child[name], None if parent == WORLD and parent in roots else parent, name, tree.findings)
        chained, frames = in_series(joints, tree.poses[name], taken)
        tree.joints += chained
        tree.frames += frames
        stack += [(name, lower) for lower in reversed(below[name])]
    if cycle := [name for name in by_child if name not in tree.poses]:
        raise invalid(
            by_child[cycle[0]], f"the joints above the link {cycle[0]} form a cycle", "A URDF must be a tree."
        )
    if len(loose := [name for name in roots if name != WORLD or below[name]]) > 1:
        message = f"No joint connects the links {', '.join(loose)}. ROS refuses a URDF with several roots."
        tree.findings.append(Finding("several_roots", "warning", message, "Join them with a joint."))
    return tree


def filtered_pairs(robot: Element, links: Mapping[str, Element]) -> tuple[tuple[str, str], ...]:
    """The pairs of links that Drake's collision filter groups keep apart."""
    groups = {text(group, "name"): group for group in robot if tag(group) == "drake:collision_filter_group"}

    def members(name: str) -> list[str]:
        entries = groups.get(name, ())
        return [entry.get("link") for entry in entries if tag(entry) == "drake:member" and entry.get("link") in links]

    pairs = {
        (min(pair), max(pair))
        for name, group in groups.items()
        for rule in group
        if tag(rule) == "drake:ignored_collision_filter_group" and group.get("ignore") != "true"
        for pair in itertools.product(members(name), members(text(rule, "name")))
        if pair[0] != pair[1]
    }
    return tuple(sorted(pairs))


def _joints_by_child(robot: Element, links: Mapping[str, Element]) -> dict[str, Element]:
    by_child: dict[str, Element] = {}
    names = set()
    for element in robot.iterfind("joint"):
        name = text(element, "name")
        if name in names:
            raise invalid(element, f"there is already a joint called {name}", "Rename one of them.")
        names.add(name)
        parent, lower = (text(child(element, side), "link") for side in ("parent", "child"))
        # Drake and Gazebo know the world without a <link>.
        for link in [lower] if parent == WORLD else [parent, lower]:
            if link not in links:
                raise invalid(element, f"the joint {name} names the link {link}, which is not defined")
        if lower in by_child:
            problem = f"the link {lower} is the child of both {by_child[lower].get('name')} and {name}"
            raise invalid(element, problem, "A URDF must be a tree: remove one joint, or close the loop in MJCF.")
        by_child[lower] = element
    return by_child


def _joints(element: Element, parent: str | None, link: str, findings: list[Finding]) -> list[Joint]:
    """The one-coordinate joints of a <joint>: none for a floating one."""
    name = text(element, "name")
    kind = text(element, "type")
    if kind == "floating":
        return []
    if kind not in _KINDS:
        raise invalid(element, f"the joint {name} has the unknown type {kind}", f"Use {', '.join(_KINDS)} or floating.")
    joint = Joint(name, _KINDS[kind], parent, link, origin(element), np.eye(4), np.array([1.0, 0.0, 0.0]))
    if kind == "fixed":
        return [joint]
    axis = numbers(element.find("axis"), "xyz", [1, 0, 0])
    if not axis.any():
        raise invalid(element, f"the axis of the joint {name} is zero")
    limit = element.find("limit")
    dynamics = element.find("dynamics")
    joint = replace(
        joint,
        axis=unit(axis),
        friction=number(dynamics, "friction"),
        damping=number(dynamics, "damping"),
        # Exporters write 0 for a value that they do not know.
        max_effort=_positive(limit, "effort"),
        max_velocity=_positive(limit, "velocity"),
    )
    if kind in ("planar", "spherical", "ball"):
        joints = _planar(joint) if kind == "planar" else gimbal(joint)
        findings.append(split_finding(name, kind, joints))
        return joints
    # A <limit> with only an effort and a velocity is how wheels are often written, and MuJoCo lets them turn.
    is_bounded = limit is not None and not {"lower", "upper"}.isdisjoint(limit.attrib)
    limits = _limits(limit) if is_bounded and kind != "continuous" else None
    if not is_bounded and kind != "continuous":
        message = f"The {kind} joint {name} has no lower or upper limit, so it is read as unlimited."
        findings.append(Finding("joint_without_limit", "warning", message, "Add lower and upper limits.", place=name))
    return [replace(joint, limits=limits, mimic=_mimic(element.find("mimic")))]


def _planar(joint: Joint) -> list[Joint]:
    plane = rotation_with_z(joint.axis)
    return [
        replace(joint, name=f"{joint.name}_x", kind="prismatic", axis=plane[:, 0].copy()),
        replace(joint, name=f"{joint.name}_y", kind="prismatic", axis=plane[:, 1].copy()),
        replace(joint, name=f"{joint.name}_turn"),
    ]


def _bound(limit: Element, attribute: str) -> float:
    """Unlike other numbers, a limit may be infinite, or as large as its author's language allows."""
    with suppress(ValueError):
        if abs(value := float(limit.get(attribute, ""))) >= LARGEST_COORDINATE:
            return math.copysign(math.inf, value)
    return number(limit, attribute)


def _limits(limit: Element | None) -> tuple[float, float] | None:
    limits = None if limit is None else (_bound(limit, "lower"), _bound(limit, "upper"))
    return None if limits == (-math.inf, math.inf) else limits


def _positive(limit: Element | None, attribute: str) -> float | None:
    value = 0.0 if limit is None else _bound(limit, attribute)
    return value if 0 < value < math.inf else None


def _mimic(element: Element | None) -> Mimic | None:
    if element is None:
        return None
    return Mimic(text(element, "joint"), number(element, "multiplier", 1.0), number(element, "offset"))
