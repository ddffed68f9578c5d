"""The stage that proves an item's joints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

from afb_dag.formats.settled_fittings import joint_springs
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel, OwnedLayer, exported_inertial
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.claims import proposed_servos
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import moving_joints

if TYPE_CHECKING:
    from afb_dag.physics.articulation.proof import SweepProof
    from afb_dag.simulation.joints.trials import JointTrial


@dataclass(frozen=True, eq=False)
class JointEvidence:
    """Lengths are in metres, and joint coordinates in radians or metres."""

    limits: JointThresholds
    sweep: "SweepProof"
    usd_kinematics_error_m: float | None
    mjcf_kinematics_error_m: float | None
    engine: str
    trials: tuple["JointTrial", ...]


def joint_validation(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    drives: Mechanism,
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
) -> Result[Mapping[str, tuple[float, float]] | None]:
    """The joint contract, a continuous sweep of every range, the saved USD's and MJCF's kinematics against the
    source's, and each joint's limits, friction and drive in MuJoCo. The record is how far each joint can travel.
    """
    contract = tuple(check_contract(source_geometry, drives, joint_limits))
    if mjcf_model is None or not moving_joints(drives) or any(fault.severity == "error" for fault in contract):
        return Result(None, contract)
    # Imported here because they load USD, MuJoCo and numba, none of which a rigid item needs at this stage.
    from afb_dag.checks.readback.kinematics import mjcf_agreement, usd_agreement
    from afb_dag.formats.usd.write.layers import open_stage
    from afb_dag.formats.usd.write.opinions import physics_files
    from afb_dag.formats.usd.write.paths import PrimPaths
    from afb_dag.physics.articulation.linkage import Linkage
    from afb_dag.physics.articulation.proof import prove_sweep
    from afb_dag.simulation.engine import ENGINE
    from afb_dag.simulation.engines.in_mujoco import MujocoWorld
    from afb_dag.simulation.joints.picture import sweep_picture
    from afb_dag.simulation.joints.servos import servo_trials
    from afb_dag.simulation.joints.trials import joint_trials, judge_trials

    scene = source_geometry
    surfaces = {body: repaired.source for body, repaired in repaired_mesh.items()}
    shapes = {body: made.shapes for body, made in collider.items()}
    sweep = prove_sweep(scene, drives, joint_limits, shapes, surfaces, memo)
    world = MujocoWorld(mjcf_model)
    with open_stage(name, physics_files(name, geo_layer, phy_layer, art_layer)) as stage:
        usd = usd_agreement(stage, PrimPaths.of(name, scene), scene, drives, joint_limits)
    mjcf = mjcf_agreement(mjcf_model, scene, drives, joint_limits)
    linkage = Linkage(scene, drives)
    inertials = {body.name: exported_inertial(mass_record.bodies, body.name) for body in scene.bodies}
    pending = joint_trials(world, linkage, inertials, sweep.clear_ranges, joint_limits, tuning)
    servos = servo_trials(world, linkage, inertials, proposed_servos(drives), joint_springs(scene.mechanism))
    trials, failures = judge_trials(chain(pending, servos))
    return Result(
        sweep.clear_ranges,
        (*contract, *sweep.findings, *usd.findings, *mjcf.findings, *failures),
        {"joint_trials": len(trials)},
        JointEvidence(joint_limits, replace(sweep, findings=()), usd.error_m, mjcf.error_m, ENGINE, trials),
        {"evidence/joint_validation.png": sweep_picture(linkage, surfaces, sweep)},
    )
