"""What the user is told and shown about the grasps that were tried."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.geometry.render import drawing
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.simulation.grasping.evaluation import GraspAttempt
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.planning import GraspRequest
from afb_dag.simulation.specimen import Specimen

_COLLIDER_FAULTS = ("collider_blocks", "collider_misses")
_MOST_PICTURES = 8
_ASIDE = 0.35
_BEHIND = 0.6
_ABOVE = (0.0, 0.0, 0.2)
"""The camera looks across the pads, from far enough aside, behind and above to show both fingers."""


@dataclass(frozen=True, eq=False)
class NamedAttempt:
    """An attempt under its final name. The `best` are the declared grasps, and the first of a search to pass."""

    name: str
    request: GraspRequest
    specimen: Specimen
    hand: Hand
    attempt: GraspAttempt
    best: bool


def grasp_findings(request: GraspRequest, attempts: Sequence[GraspAttempt], limits: ScenarioLimits) -> list[Finding]:
    faulty = next((one for one in attempts if one.state in _COLLIDER_FAULTS), None)
    remedy = "Use `collider.method: auto`, which keeps the path of a declared grasp free."
    if request.declared is not None:
        only = attempts[0]
        failed = f"The grasp '{request.name}' fails with the gripper '{request.gripper}'."
        if faulty:
            return [Finding("grasp_collider_fault", "error", f"{failed} {only.detail}", remedy, place=only.place)]
        remedy = "See evidence/grasps.png. Move the grasp, or use another gripper."
        if only.state == "passed":
            return []
        severity: Severity = "error" if only.trial and only.trial.breaks_stated(limits) else "warning"
        return [Finding("grasp_failed", severity, f"{failed} {only.detail}", remedy, place=only.place or request.name)]
    if any(one.state == "passed" for one in attempts):
        return []
    purpose = f"moves '{request.joint.name}'" if request.joint else "lifts the item"
    why = (
        f"{len(attempts)} were tried; the first: {attempts[0].detail}"
        if attempts
        else "It fits around nothing that it can reach."
    )
    message = f"No grasp was found that {purpose} with the gripper '{request.gripper}'. {why}"
    findings = [
        Finding("no_grasp", "info", message, "Declare a grasp, or try another gripper.", place=request.assembly.name)
    ]
    if faulty:
        findings.append(Finding("grasp_collider_fault", "warning", faulty.detail, remedy, place=faulty.place))
    return findings


def grasp_picture(tried: Sequence[NamedAttempt]) -> bytes:
    """The gripper at each grasp, as it is swept: green if it passed, and red if not."""
    shown = sorted(tried, key=lambda one: (not one.best, one.attempt.state != "passed"))[:_MOST_PICTURES]
    images = []
    for one in shown:
        pose = one.attempt.pose
        candidate = one.attempt.candidate
        world_from_item = np.eye(4) if pose is None else pose.world_from_item
        world_from_grasp = world_from_item @ candidate.item_from_grasp
        hand = concatenate(map(convex_mesh, one.hand.posture(candidate.opening_m).blocks.shapes(world_from_grasp)))
        item = transform_mesh(world_from_item, one.request.assembly.surface)
        across, closing, approach = world_from_grasp[:3, :3].T
        view = across * (np.sign(across @ (world_from_grasp[:3, 3] - item.vertices.mean(axis=0)) + across[2]) or 1.0)
        camera = drawing.fit_camera(
            np.vstack([item.vertices, hand.vertices]), view + _ASIDE * closing - _BEHIND * approach + _ABOVE
        )
        colour = drawing.GREEN if one.attempt.state == "passed" else drawing.RED
        images.append(drawing.render([drawing.Painted(item), drawing.Painted(hand, colour)], camera, size=224))
    labels = [f"{one.name}: {one.attempt.state}" for one in shown]
    return drawing.png(drawing.side_by_side(images, labels, min(len(images), 4)))
