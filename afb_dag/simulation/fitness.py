"""Running a suite, and reporting task fitness, physical correspondence and tuning as separate results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.results import Figure, Result
from afb_dag.model.settings.tasks import Observation, ScenarioLimits, Task
from afb_dag.physics.articulation.kinematics import moving_joints
from afb_dag.simulation.observations import ObservationResult, correspond, observation_findings
from afb_dag.simulation.run_log import LARGE_FILM, SMALL_FILM, RunContext, RunEntry, RunLog, RunOutcome
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.suite import MOST_TESTED_ASSEMBLIES, Suite
from afb_dag.simulation.task_targets import require_name, task_assembly, task_gripper
from afb_dag.simulation.trials import attempt, repeats
from afb_dag.simulation.tuning import Hypothesis, tuning_findings, weigh
from afb_dag.simulation.verdicts import judge


@dataclass(frozen=True)
class PoseEntry:
    """Put the item's origin at `position_m` with this turn, and it rests on z = 0."""

    probability: float
    position_m: tuple[float, ...]
    quaternion_wxyz: tuple[float, ...]


@dataclass(frozen=True)
class TaskEntry:
    outcome: RunOutcome
    context: str
    gripper: str | None
    scenarios: tuple[str, ...]


@dataclass(frozen=True)
class Fitness:
    """The published evidence. `not_tested_alone` are the loose bodies that only the rest scenario saw."""

    scenarios: tuple[RunEntry, ...]
    contexts: dict[str, RunContext]
    stable_poses: dict[str, tuple[PoseEntry, ...]]
    not_tested_alone: tuple[str, ...]
    tasks: dict[str, TaskEntry]
    observations: tuple[ObservationResult, ...]
    tuning: tuple[Hypothesis, ...]
    limits: ScenarioLimits


def assess(suite: Suite, observations: Sequence[Observation], item_files: Files) -> Result[None]:
    inputs = suite.inputs
    assemblies = suite.assemblies
    log = RunLog("scenarios")
    joints = [joint.name for joint in moving_joints(suite.physics.mechanism)]
    for name in (name for entry in inputs.simulation.tuning for name in entry.joints):
        require_name("moving joint", name, joints, "The tuning")
    runs = suite.runs()
    trials = [attempt(run.simulate) for run in runs]
    entries = []
    findings = []
    for run, trial in zip(runs, trials, strict=True):
        repeatable = repeats(trial, run.simulate) if run.tasks else None
        film = SMALL_FILM if run.by_default else LARGE_FILM
        entry = log.record(run.name, run.specimen, trial, run.label, film, run.tasks)
        entries.append(replace(entry, repeatable=repeatable))
        findings += judge(run, trial, repeatable)

    main = suite.specimen(task_assembly("", Task(), assemblies), inputs.simulation.runtime)
    observed = tuple(correspond(observation, main, item_files, log) for observation in observations)
    weighed = tuple(
        weigh(one, joints, trials, suite.without(i).runs()) for i, one in enumerate(inputs.simulation.tuning)
    )
    for observation, result in zip(observations, observed, strict=True):
        findings += observation_findings(observation, result)
    findings += [finding for one in weighed for finding in tuning_findings(one)]
    poses = {run.specimen.assembly.name: _poses(run.specimen) for run in runs if run.name == "placement"}
    untested = tuple(one.name for one in assemblies if not one.fixed and one.name not in poses)
    if untested:
        findings.append(_untested(untested))
    evidence = Fitness(
        tuple(entries),
        log.contexts,
        poses,
        untested,
        {name: _task_entry(suite, name, task, entries) for name, task in inputs.task_settings.tasks.items()},
        observed,
        weighed,
        inputs.limits,
    )
    return Result(None, tuple(findings), _figures(evidence), evidence, log.files)


def without_physics(tasks: Mapping[str, Task], observations: Sequence[Observation]) -> Result[None]:
    """An appearance mesh has no model, so it passes no scenario. Only a task for sensors alone needs none."""
    remedy = "Use the profile simulation_closed_surface, or remove it."
    findings = []
    fitness = "not_run" if tasks else "not_declared"
    for name, task in tasks.items():
        if task.chosen:
            message = f"The item is not fit for '{name}': an appearance mesh has no physics."
            findings.append(Finding("task_failed", "error", message, remedy))
            fitness = "failed"
        elif not task.sensors:
            message = f"The task '{name}' was not tested: an appearance mesh has no physics."
            findings.append(Finding("scenario_not_run", "warning", message, remedy))
    for observation in observations:
        message = f"The observed {observation.quantity} was not compared: an appearance mesh has no physics."
        findings.append(Finding("scenario_not_run", "warning", message, remedy))
    correspondence = "not_run" if observations else "not_registered"
    return Result(None, tuple(findings), {"task_fitness": fitness, "physical_correspondence": correspondence})


def _untested(bodies: Sequence[str]) -> Finding:
    message = f"Only the {MOST_TESTED_ASSEMBLIES} largest loose bodies were tested, which leaves {len(bodies)} more."
    remedy = "Join the bodies, split the item, or name each of the others as the `body` of a task."
    return Finding("scenario_not_run", "warning", message, remedy, place=bodies[0])


def _task_entry(suite: Suite, name: str, task: Task, entries: Sequence[RunEntry]) -> TaskEntry:
    own = [entry for entry in entries if name in entry.tasks]
    inputs = suite.inputs
    return TaskEntry(
        "passed" if all(entry.outcome == "passed" and entry.repeatable for entry in own) else "failed",
        task.runtime or inputs.simulation.runtime,
        task_gripper(name, task, inputs.declared_grasps, inputs.task_settings.gripper) if task.needs_grasp else None,
        tuple(dict.fromkeys(entry.name for entry in own)),
    )


def _poses(specimen: Specimen) -> tuple[PoseEntry, ...]:
    return tuple(
        PoseEntry(
            round(pose.probability, 4),
            tuple((pose.world_from_item[:3, 3].round(6) + 0.0).tolist()),
            tuple((quaternion_from_rotation(pose.world_from_item[:3, :3]).round(9) + 0.0).tolist()),
        )
        for pose in specimen.resting.poses
    )


def _figures(evidence: Fitness) -> dict[str, Figure]:
    def overall(passes: Sequence[bool], absent: str) -> str:
        if not passes:
            return absent
        return "passed" if all(passes) else "failed"

    return {
        "scenarios_failed": sum(entry.outcome == "failed" for entry in evidence.scenarios),
        "task_fitness": overall([task.outcome == "passed" for task in evidence.tasks.values()], "not_declared"),
        "fit_for": ", ".join(name for name, task in evidence.tasks.items() if task.outcome == "passed"),
        "physical_correspondence": overall([one.agrees for one in evidence.observations], "not_registered"),
    }
