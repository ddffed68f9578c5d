"""All the evidence for a mechanism that meets the contract: its sweep, its saved files, and its trials in MuJoCo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from afb_dag.articulation.linkage import Linkage
from afb_dag.articulation.proof import SweepProof, prove_sweep
from afb_dag.model.arrays import Mesh
from afb_dag.model.claims import Review
from afb_dag.model.exports import MjcfModel, exported_inertial
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointLimits
from afb_dag.model.settings.tasks import Tuning
from afb_dag.model.shapes import Convex
from afb_dag.openusd.articulation import write_articulation
from afb_dag.openusd.geometry import geometry_files
from afb_dag.openusd.layers import layer_bytes, open_stage
from afb_dag.openusd.opinions import Opinions
from afb_dag.openusd.paths import PrimPaths
from afb_dag.scenarios.engine import ENGINE, EngineError
from afb_dag.scenarios.joint_agreement import Agreement, mjcf_agreement, usd_agreement
from afb_dag.scenarios.joint_bench import Bench
from afb_dag.scenarios.joint_picture import sweep_picture
from afb_dag.scenarios.joint_trials import JointTrial, joint_trials


@dataclass(frozen=True, eq=False)
class JointEvidence:
    """Lengths are in metres, and joint coordinates in radians or metres."""

    limits: JointLimits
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
    limits: JointLimits,
    tuning: Sequence[Tuning],
    memo: Memo,
) -> Result[None]:
    sweep = prove_sweep(scene, mechanism, limits, colliders, surfaces, memo)
    linkage, bench = Linkage(scene, mechanism), Bench(model)
    usd, mjcf = _reopened_usd(name, scene, mechanism, limits), mjcf_agreement(bench, scene, mechanism, limits)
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


def _reopened_usd(name: str, scene: Scene, mechanism: Mechanism, limits: JointLimits) -> Agreement:
    """The joints and body poses as their layers' writers save them, composed from files.

    Which layer holds a joint depends on its approval, and what it says does not, so here all are in `art.usda`.
    """
    paths, opinions = PrimPaths.of(name, scene), Opinions.new(name, Review())
    write_articulation(opinions, paths, scene, replace(mechanism, claims=()))
    bare = replace(scene, bodies=tuple(replace(body, parts=()) for body in scene.bodies))
    with open_stage(name, geometry_files(name, bare) | {"layers/art.usda": layer_bytes(opinions.accepted)}) as stage:
        return usd_agreement(stage, paths, scene, mechanism, limits)
