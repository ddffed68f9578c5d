"""The scenarios and joint trials again, in an engine other than MuJoCo."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from afb_dag.formats.exported import ExportedItem
from afb_dag.model.errors import InputError
from afb_dag.model.exports import MjcfModel, exported_inertial
from afb_dag.model.findings import Finding
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import Result
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits, TaskSettings
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.simulation.engine import EngineError
from afb_dag.simulation.engines.rebuilt import RecordedEngine
from afb_dag.simulation.joints.trials import JointTrial, joint_trials
from afb_dag.simulation.run_log import SMALL_FILM, RunContext, RunEntry, RunLog
from afb_dag.simulation.staging import Staging
from afb_dag.simulation.suite import Suite, SuiteInputs
from afb_dag.simulation.trials import attempt
from afb_dag.simulation.verdicts import OTHER_ENGINE_REMEDY, judge

ClearRanges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class EngineEvidence:
    """`lacks` lists what the item has and the engine cannot simulate."""

    engine: str
    settings: Mapping[str, object] | None
    lacks: tuple[str, ...]
    runs: tuple[RunEntry, ...]
    contexts: dict[str, RunContext]
    joint_trials: tuple[JointTrial, ...]


@dataclass(frozen=True, eq=False)
class Examination:
    """A saved item, and what it is to be held to. `clear_ranges` is None where its joints are not to be tried."""

    name: str
    physics: ItemPhysics
    model: MjcfModel
    clear_ranges: ClearRanges | None
    task_settings: TaskSettings
    simulation: SimulationSettings
    scenario_limits: ScenarioLimits
    joint_limits: JointThresholds


def examine(exam: Examination, engine_type: type[RecordedEngine]) -> Result[None]:
    """A failure keeps the item from release, and is an error only where a task or a stated threshold rests on it."""
    item = ExportedItem.of(exam.name, exam.physics)
    key = engine_type.name.lower()
    inputs = SuiteInputs(exam.task_settings, exam.simulation, exam.scenario_limits)
    inputs = replace(inputs, other_engine=lambda runtime: engine_type(item, runtime.timestep_s))
    engine = engine_type(item, exam.simulation.tuned().timestep_s)
    log = RunLog(key)
    entries = []
    findings = [_lack(engine.name, what) for what in engine.lacks()]
    trials: list[JointTrial] = []
    with _noting_trouble(engine.name, findings):
        for run in Suite(exam.model, exam.physics, inputs).runs():
            trial = attempt(run.simulate)
            entries.append(log.record(run.name, run.specimen, trial, run.label, SMALL_FILM, run.tasks))
            findings += judge(run, trial, None)
        if exam.clear_ranges is not None:
            scene = item.scene
            inertials = {body.name: exported_inertial(item.mass.bodies, body.name) for body in scene.bodies}
            linkage = Linkage(scene, item.mechanism)
            world = engine.world(Staging())
            trials.extend(joint_trials(world, linkage, inertials, exam.clear_ranges, exam.joint_limits))
    findings += [_failure(engine.name, trial) for trial in trials if not trial.measure.passed]
    evidence = EngineEvidence(
        engine.version, engine.settings, tuple(engine.lacks()), tuple(entries), log.contexts, tuple(trials)
    )
    return Result(None, tuple(findings), {f"engine_{key}": "failed" if findings else "passed"}, evidence, log.files)


@contextmanager
def _noting_trouble(engine: str, findings: list[Finding]) -> Iterator[None]:
    try:
        yield
    except (EngineError, InputError) as error:
        message = f"Not every trial ran in {engine}. {error.finding.message}"
        findings.append(Finding("scenario_not_run", "warning", message, OTHER_ENGINE_REMEDY))


def _lack(engine: str, what: str) -> Finding:
    return Finding("scenario_not_run", "warning", f"{engine} cannot simulate {what}.", "Remove it from `engines`.")


def _failure(engine: str, trial: JointTrial) -> Finding:
    message = f"In {engine}, {trial.text}."
    return trial.measure.finding("scenario_failed", "warning", message, OTHER_ENGINE_REMEDY, trial.subject)
