"""The stage that proves an item's joints."""

from collections.abc import Mapping

from afb_dag.articulation.contract import check_contract
from afb_dag.articulation.kinematics import moving_joints
from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointLimits
from afb_dag.model.solids import RepairedMesh


def joint_validation(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    memo: Memo,
    *,
    joint_limits: JointLimits,
) -> Result[None]:
    """The joint contract, and a sweep of every joint's range."""
    findings = check_contract(source_geometry, mechanism, joint_limits)
    if not moving_joints(mechanism) or any(finding.severity == "error" for finding in findings):
        return Result(None, tuple(findings))
    from afb_dag.articulation.proof import prove_sweep

    shapes = {name: made.shapes for name, made in collider.items()}
    surfaces = {name: repaired.source for name, repaired in repaired_mesh.items()}
    proof = prove_sweep(source_geometry, mechanism, joint_limits, shapes, surfaces, memo)
    return Result(None, (*findings, *proof.findings))
