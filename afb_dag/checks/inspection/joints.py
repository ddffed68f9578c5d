"""The joint contract, on someone else's file."""

from dataclasses import replace

from afb_dag.checks.inspection.loaded import LoadedModel
from afb_dag.checks.inspection.report import Check, counted, judged
from afb_dag.model.findings import Finding
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.contract import check_contract

LIMITS = JointThresholds(frame_error_mm=1.0, overlap_mm=3.0, gap_mm=10.0, loose_bodies=True)
READER_CODES = ("joint_body_missing", "joint_same_body", "rotation_not_unit", "loop_open", "joint_without_limit")
"""Defects that the records cannot carry, so that the reader reports them."""


def check_joints(loaded: LoadedModel) -> Check:
    scene = loaded.scene
    findings = [finding for finding in scene.findings if finding.code in READER_CODES]
    findings += check_contract(scene, scene.mechanism, LIMITS)
    if not findings and all(joint.kind == "fixed" and joint.parent is None for joint in scene.mechanism.joints):
        return Check("joints", "not_run", "there are none")
    summary = f"tree, anchors, limits and gains of {counted(len(scene.mechanism.joints), 'joint')}"
    return judged("joints", summary, map(_for_this_file, findings))


def _for_this_file(finding: Finding) -> Finding:
    # A limit on one side only is valid in USD.
    return replace(finding, severity="warning") if finding.code == "joint_limits_not_finite" else finding
