"""The evidence of simulated runs: one uniform entry for each, with its trajectory and its filmstrip."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from afb_dag.model.digests import sha256
from afb_dag.model.measure import Measure
from afb_dag.model.names import unique_identifiers
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import ENGINE, EngineError
from afb_dag.simulation.film import filmstrip, trajectory
from afb_dag.simulation.rig import pose_vector
from afb_dag.simulation.subject import Subject
from afb_dag.simulation.trials import Trial

Outcome = Literal["passed", "failed"]
SMALL_FILM = (4, 96)
LARGE_FILM = (6, 176)
"""Frames, and pixels a side."""


@dataclass(frozen=True)
class Context:
    """All that a result holds for, beside its initial state."""

    runtime: Runtime
    engine: str
    mjcf_sha256: str
    geometry_checksums: dict[str, str]


@dataclass(frozen=True)
class Entry:
    """`quantity` to `limit` repeat the first of `measures` that failed, or else the first.

    A run starts at rest, with `body` at `initial_pose` (a position and a quaternion) and the joints at `initial_qpos`.
    """

    name: str
    body: str
    tasks: tuple[str, ...]
    outcome: Outcome
    quantity: str | None
    measured: float | None
    predicted: float | None
    limit: float | None
    measures: tuple[Measure, ...]
    note: str
    context: str
    initial_pose: tuple[float, ...]
    initial_qpos: tuple[float, ...]
    repeatable: bool | None
    trajectory: str | None
    filmstrip: str | None


def attempt(run: Callable[[], Trial]) -> Trial:
    """An engine warning fails the run, and no other."""
    try:
        return run()
    except EngineError as error:
        return Trial(fault=error.finding.message, engine_failed=True)


def repeats(first: Trial, run: Callable[[], Trial]) -> bool:
    """Whether a second run goes through the same states, bit for bit."""
    second = attempt(run)
    if first.motion is None or second.motion is None:
        return first.fault == second.fault
    return first.motion.qpos.tobytes() == second.motion.qpos.tobytes()


def shortfall(trial: Trial) -> str:
    """Why a trial failed, as a sentence."""
    if trial.fault:
        return trial.fault
    worst = next(measure for measure in trial.measures if not measure.passed)
    expected = f"{worst.predicted or 0:.4g} ± {worst.limit:.3g}"
    return f"It measured {worst.quantity} = {worst.measured:.4g}, where {expected} is allowed."


def significant(value: float) -> float:
    return float(f"{value:.6g}") + 0.0


class Journal:
    """Collects the files and the contexts of a stage's runs under `evidence/FOLDER/`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._stems: list[str] = []
        self.files: dict[str, bytes] = {}
        self.contexts: dict[str, Context] = {}

    def path(self, stem: str) -> str:
        """A file name, without its suffix, that no other run has."""
        self._stems += unique_identifiers([stem.lower()], self._stems)
        return f"evidence/{self._folder}/{self._stems[-1]}"

    def bind(self, subject: Subject) -> str:
        """Note the subject's context, and return its name."""
        if subject.context not in self.contexts:
            checksum = sha256(subject.model.xml.encode())
            geometry = {body: mesh.geometry_checksum for body, mesh in subject.physics.meshes.items()}
            self.contexts[subject.context] = Context(subject.runtime, ENGINE, checksum, geometry)
        return subject.context

    def record(
        self, name: str, subject: Subject, trial: Trial, stem: str, film: tuple[int, int], tasks: Sequence[str] = ()
    ) -> Entry:
        table = strip = None
        pose = qpos = np.empty(0)
        if trial.motion is not None:
            body = trial.motion.model.body(subject.model.body_names[subject.assembly.name]).id
            pose = pose_vector(trial.motion.poses[0, body])
            qpos = trial.motion.qpos[0]
            path = self.path(stem)
            table = f"{path}.csv"
            strip = f"{path}.png"
            self.files[table] = trajectory(trial.motion.times_s, trial.columns)
            self.files[strip] = filmstrip(trial.motion, trial.view, *film)
        measures = rounded(trial.measures)
        shown = next((new for new, old in zip(measures, trial.measures, strict=True) if not old.passed), None)
        shown = shown or next(iter(measures), None)
        return Entry(
            name=name,
            body=subject.assembly.name,
            tasks=tuple(tasks),
            outcome="passed" if trial.passed else "failed",
            quantity=shown.quantity if shown else None,
            measured=shown.measured if shown else None,
            predicted=shown.predicted if shown else None,
            limit=shown.limit if shown else None,
            measures=measures,
            note=" ".join(filter(None, [trial.fault, trial.note])),
            context=self.bind(subject),
            initial_pose=tuple((pose.round(9) + 0.0).tolist()),
            initial_qpos=tuple((qpos.round(9) + 0.0).tolist()),
            repeatable=None,
            trajectory=table,
            filmstrip=strip,
        )


def rounded(measures: Sequence[Measure]) -> tuple[Measure, ...]:
    return tuple(
        replace(
            measure,
            measured=significant(round(float(measure.measured), 12)),
            predicted=None if measure.predicted is None else significant(measure.predicted),
            limit=None if measure.limit is None else significant(measure.limit),
        )
        for measure in measures
    )
