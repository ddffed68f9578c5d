"""Joints with several coordinates, as chains of the one-coordinate joints that every format has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afb_dag.formats.multibody.bodies import fresh_name
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.joints import Joint
from afb_dag.model.scene import Body, Scene

_ROUNDING = 1e-10
_LOOP_NOISE_M = 1e-4
_LOOP_JOLT_M = 0.01
"""An engine pulls a smaller gap shut without harm."""


def in_series(joints: Sequence[Joint], item_from_child: Floats, taken: set[str]) -> tuple[list[Joint], list[Body]]:
    """Chain joints that all have one parent and one child, through bare bodies that coincide with the child."""
    links = [Body(fresh_name(_frame_name(joint), taken), (), item_from_child) for joint in joints[:-1]]
    chained = list(joints)
    for index, link in enumerate(links):
        chained[index] = replace(chained[index], child=link.name)
        following = chained[index + 1]
        chained[index + 1] = replace(following, parent=link.name, parent_from_joint=following.child_from_joint)
    return chained, links


def series_frames(scene: Scene, joints: Sequence[Joint]) -> set[str]:
    """The bare bodies of such chains that still only lead from one moving joint to the next, as `in_series` left them.

    A format whose bodies may have several joints needs none of them. A source's own bare body is not among them.
    """
    bodies = {body.name: body for body in scene.bodies}
    branches = Counter(joint.parent for joint in joints)
    made = {joint.child for joint in joints if joint.kind != "fixed" and joint.child == _frame_name(joint)}
    return {
        joint.parent
        for joint in joints
        if joint.parent in made and joint.kind != "fixed" and branches[joint.parent] == 1
        if not (link := bodies[joint.parent]).parts
        if np.allclose(link.item_from_body, bodies[joint.child].item_from_body, rtol=0, atol=_ROUNDING)
    }


def _frame_name(joint: Joint) -> str:
    return f"{joint.name}_frame"


def gimbal(joint: Joint) -> list[Joint]:
    """A ball joint as revolute joints about the X, Y and Z of its frame."""
    return [
        replace(joint, name=f"{joint.name}_{letter}", kind="revolute", axis=axis)
        for letter, axis in zip("xyz", np.eye(3), strict=True)
    ]


def split_finding(name: str, kind: str, joints: Sequence[Joint]) -> Finding:
    turns = sum(joint.kind == "revolute" for joint in joints)
    caveat = " They lock at a quarter turn of the middle one, and a cone limit becomes a range on each." * (turns == 3)
    return Finding(
        "joint_split",
        "warning" if caveat else "info",
        f"The {kind} joint {name} became {', '.join(joint.name for joint in joints)} in series.{caveat}",
        place=name,
    )


def open_loop(name: str, gap_m: float) -> list[Finding]:
    """A `Loop` has one anchor, so it cannot carry a gap between its two ends to the checks."""
    if gap_m <= _LOOP_NOISE_M:
        return []
    message = f"The two anchors of the loop {name} are {1000 * gap_m:.4g} mm apart in the reference pose."
    severity: Severity = "error" if gap_m > _LOOP_JOLT_M else "warning"
    return [Finding("loop_open", severity, message, "Move them, or pose the bodies, so that they meet.", place=name)]
