"""All the evidence for a mechanism that meets the contract: its sweep, its saved files, and its trials in MuJoCo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from afb_dag.formats.usd.write.layers import open_stage
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.arrays import Mesh
from afb_dag.model.exports import MjcfModel, exported_inertial
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.shapes import Convex
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.proof import SweepProof, prove_sweep
from afb_dag.simulation.engine import ENGINE, EngineError
from afb_dag.simulation.joints.agreement import mjcf_agreement, usd_agreement
from afb_dag.simulation.joints.bench import Bench
from afb_dag.simulation.joints.picture import sweep_picture
from afb_dag.simulation.joints.trials import JointTrial, joint_trials


@dataclass(frozen=True, eq=False)
class JointEvidence:
    """Lengths are in metres, and joint coordinates in radians or metres."""

    limits: JointThresholds
    sweep: SweepProof
    usd_kinematics_error_m: float | None
    mjcf_kinematics_error_m: float | None
    engine: str
    trials: tuple[JointTrial, ...]


def prove_joints(
    name: str,
    scene: Scene,
    mechanism: Mechanism,
    surfaces: Mapping[str, Mesh],
    colliders: Mapping[str, Sequence[Convex]],
    mass: MassRecord,
    model: MjcfModel,
    usd_files: Mapping[str, bytes],
    limits: JointThresholds,
    tuning: Sequence[Tuning],
    memo: Memo,
) -> Result[None]:
    sweep = prove_sweep(scene, mechanism, limits, colliders, surfaces, memo)
    linkage = Linkage(scene, mechanism)
    bench = Bench(model)
    with open_stage(name, usd_files) as stage:
        usd = usd_agreement(stage, PrimPaths.of(name, scene), scene, mechanism, limits)
    mjcf = mjcf_agreement(bench, scene, mechanism, limits)
    inertials = {body.name: exported_inertial(mass.bodies, body.name) for body in scene.bodies}
    trials: list[JointTrial] = []
    findings: list[Finding] = [*sweep.findings, *usd.findings, *mjcf.findings]
    try:
        trials.extend(joint_trials(bench, linkage, inertials, sweep.clear_ranges, limits, tuning))
    except EngineError as error:
        findings.append(error.finding)
    findings += [trial.finding() for trial in trials if not trial.passed]
    evidence = JointEvidence(limits, replace(sweep, findings=()), usd.error_m, mjcf.error_m, ENGINE, tuple(trials))
    files = {"evidence/joint_validation.png": sweep_picture(linkage, surfaces, sweep)}
    return Result(None, tuple(findings), {"joint_trials": len(trials)}, evidence, files)
