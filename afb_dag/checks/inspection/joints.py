"""The joint contract, on someone else's file."""

from dataclasses import replace

from afb_dag.checks.inspection.report import Check, counted, judged
from afb_dag.checks.inspection.subject import Subject
from afb_dag.model.findings import Finding
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.contract import check_contract

LIMITS = JointThresholds(frame_error_mm=1.0, overlap_mm=3.0, gap_mm=10.0, loose_bodies=True)
READER_CODES = ("joint_body_missing", "joint_same_body", "rotation_not_unit", "loop_open", "joint_without_limit")
"""Defects that the records cannot carry, so that the reader reports them."""
_REMEDIES = {
    "joint_anchors_apart": "Set localPos0 and localPos1 to the same point, each in its own body's frame.",
    "joint_frames_turned": "Set localRot0 and localRot1 to the same orientation, each in its own body's frame.",
    "joint_limits_reversed": "Give the lower limit first. Engines lock such a joint, or ignore its limits.",
    "joint_limits_empty": "Widen the limits, or make the joint fixed or continuous.",
    "joint_limits_in_degrees": "Convert the limits to radians, or make the joint continuous.",
    "joint_limits_in_radians": "If so, convert the limits to degrees.",
    "joint_limits_not_finite": "Give both limits, or neither.",
    "joint_unlimited": "Give it limits, unless it is meant to slide for ever.",
    "joint_orphan": "Add a joint, unless the body is meant to be loose.",
}
"""In place of the contract's own, which speak of item.yaml."""


def check_joints(subject: Subject) -> Check:
    scene = subject.scene
    findings = [finding for finding in scene.findings if finding.code in READER_CODES]
    findings += check_contract(scene, scene.mechanism, LIMITS)
    if not findings and all(joint.kind == "fixed" and joint.parent is None for joint in scene.mechanism.joints):
        return Check("joints", "not_run", "there are none")
    summary = f"tree, anchors, limits and gains of {counted(len(scene.mechanism.joints), 'joint')}"
    return judged("joints", summary, map(_for_this_file, findings))


def _for_this_file(finding: Finding) -> Finding:
    # A limit on one side only is valid in USD.
    severity = "warning" if finding.code == "joint_limits_not_finite" else finding.severity
    return replace(finding, severity=severity, remedy=_REMEDIES.get(finding.code, finding.remedy))
