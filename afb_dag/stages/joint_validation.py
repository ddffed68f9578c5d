"""The stage that proves an item's joints."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel, OwnedLayer
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import moving_joints


def joint_validation(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    mjcf_model: MjcfModel | None,
    geo_layer: str,
    phy_layer: OwnedLayer,
    art_layer: OwnedLayer,
    memo: Memo,
    *,
    name: str,
    joint_limits: JointThresholds,
    tuning: Sequence[Tuning],
) -> Result[None]:
    """The joint contract, a continuous sweep of every range, the saved USD's and MJCF's kinematics against the
    source's, and each joint's limits, friction and drive in MuJoCo.
    """
    contract = tuple(check_contract(source_geometry, mechanism, joint_limits))
    if mjcf_model is None or not moving_joints(mechanism) or any(fault.severity == "error" for fault in contract):
        return Result(None, contract)
    # Imported here because they load USD, MuJoCo and numba, none of which a rigid item needs at this stage.
    from afb_dag.formats.usd.write.opinions import physics_files
    from afb_dag.simulation.joints.proof import prove_joints

    surfaces = {body: repaired.source for body, repaired in repaired_mesh.items()}
    shapes = {body: made.shapes for body, made in collider.items()}
    usd = physics_files(name, geo_layer, phy_layer, art_layer)
    result = prove_joints(
        name, source_geometry, mechanism, surfaces, shapes, mass_record, mjcf_model, usd, joint_limits, tuning, memo
    )
    return replace(result, findings=(*contract, *result.findings))
