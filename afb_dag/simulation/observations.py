"""Physical correspondence: a measurement of the real object against the same experiment in simulation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from afb_dag.library.csv_table import read_table, with_decimal_point
from afb_dag.library.keys import spelling
from afb_dag.library.text import read_text
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files, file_sha256
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import Observation
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.floor import drop
from afb_dag.simulation.rigid.friction import incline
from afb_dag.simulation.rigid.inertia import lengthening, pendulum
from afb_dag.simulation.run_log import LARGE_FILM, RunEntry, RunLog, significant
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.trials import FIXED, Trial, attempt, repeats

_EXPERIMENTS = {
    "period_s": ("pendulum", "period_s"),
    "slide_angle_deg": ("incline", "angle_deg"),
    "rebound_mm": ("drop", "rebound_mm"),
    "drop_csv": ("drop", "height_mm"),
    "pendulum_csv": ("pendulum", "angle_deg"),
}
"""The scenario behind each kind of observation, and its measure or column."""
_LONGEST_S = 60.0
_MOST_BYTES = 20_000_000
"""A minute of a trajectory is simulated in seconds, and at 10 kHz it fits in this."""
_MAX_UNCERTAINTIES = 2.0
_MAX_RELATIVE = 0.05
"""The default limits. Two standard uncertainties hold 95% of honest measurements."""
_NEAR_TIPPING = 0.9
"""Above this share of the tipping slope, an observer cannot tell sliding from rocking."""
_LEAST_RESTITUTION = 0.01
"""Keeps the logarithm finite where nothing bounced."""
_LEAST_DAMPING_RATIO = 0.05
"""A contact needs some damping to come to rest at all."""


@dataclass(frozen=True)
class ObservationResult:
    """`observed` and `simulated` are None for a trajectory. A `proposal` is never applied.

    The quantity of `discrepancy` is how it is taken: `rms`, `max` or `relative`.
    """

    quantity: str
    observed: float | None
    simulated: float | None
    uncertainty: float
    discrepancy: Measure
    proposal: str
    evidence: dict[str, str]
    run: RunEntry

    @property
    def agrees(self) -> bool:
        return self.discrepancy.passed

    def published(self) -> dict[str, object]:
        measure = self.discrepancy
        values = {"measure": measure.quantity, "discrepancy": significant(measure.measured), "limit": measure.limit}
        return {**vars(self), **values, "agrees": self.agrees}


def correspond(observation: Observation, specimen: Specimen, item_files: Files, log: RunLog) -> ObservationResult:
    scenario, quantity = _EXPERIMENTS[observation.quantity]
    value = getattr(observation, observation.quantity)
    times = None
    evidence = {}
    if isinstance(value, str):
        path = item_files.require(value)
        evidence[path.name] = file_sha256(path)
        times, observed = read_trajectory(path, value, quantity)
    else:
        observed = np.array([value])
    run = _experiment(observation, specimen, None if times is None else float(times.max()))
    trial = attempt(run)
    simulated = np.full(len(observed), np.inf)
    if trial.motion is not None and times is not None:
        simulated = np.interp(times, trial.motion.times_s, trial.columns[quantity])
        seen = np.interp(trial.motion.times_s, times, observed)
        trial = replace(trial, measures=(), columns={quantity: trial.columns[quantity], f"observed_{quantity}": seen})
    elif trial.motion is not None:
        simulated = np.array([trial.measured(quantity)])
    discrepancy = _discrepancy(observation, observed, simulated)
    entry = log.record(scenario, specimen, trial, f"observed_{scenario}", LARGE_FILM)
    return ObservationResult(
        observation.quantity,
        value if times is None else None,
        significant(simulated[0]) if times is None else None,
        observation.uncertainty,
        discrepancy,
        "" if discrepancy.passed or trial.motion is None else _proposal(observation, specimen, trial),
        evidence,
        replace(entry, repeatable=repeats(trial, run)),
    )


def observation_findings(observation: Observation, result: ObservationResult) -> list[Finding]:
    """A disagreement fails the item where the user gave the `limit`, and otherwise only keeps it from release."""
    run = result.run
    if result.agrees and run.outcome == "passed":
        return []
    if result.agrees:
        message = f"The observed {result.quantity} is met, but the item failed the {run.name} scenario behind it."
        return [Finding("scenario_failed", "warning", message, f"See {run.filmstrip}.", place=run.body)]
    values = ""
    if result.observed is not None:
        values = f" ({result.simulated:.4g} against {result.observed:.4g} ± {result.uncertainty:g})"
    discrepancy = result.discrepancy
    unit = "of the observation" if discrepancy.quantity == "relative" else "uncertainties"
    message = f"The simulation misses the observed {result.quantity}{values} by {discrepancy.measured:.3g} {unit}."
    remedy = result.proposal or run.note or "Check the setup of the experiment, and the values that it tests."
    severity: Severity = "warning" if observation.limit is None else "error"
    return [discrepancy.finding("observation_disagrees", severity, message, remedy)]


def _experiment(observation: Observation, specimen: Specimen, duration_s: float | None) -> Callable[[], Trial]:
    scenario = _EXPERIMENTS[observation.quantity][0]
    thickness = observation.drop.table_thickness_mm
    if specimen.assembly.fixed:
        return lambda: FIXED
    if scenario == "pendulum":
        return partial(pendulum, specimen, observation.pendulum, duration_s)
    if scenario == "incline":
        return partial(incline, floor_rig(specimen))
    return partial(
        drop, floor_rig(specimen, None if thickness is None else thickness / 1e3), observation.drop, duration_s
    )


def _discrepancy(observation: Observation, observed: Floats, simulated: Floats) -> Measure:
    errors = np.abs(simulated - observed)
    error = errors.max() if observation.discrepancy == "max" else np.sqrt(np.mean(errors**2))
    unit = observation.uncertainty
    limit = _MAX_UNCERTAINTIES
    if observation.discrepancy == "relative":
        unit = max(np.sqrt(np.mean(observed**2)), observation.uncertainty)
        limit = _MAX_RELATIVE
    return Measure(observation.discrepancy, float(error / unit), None, observation.limit or limit, "at_most")


def _proposal(observation: Observation, specimen: Specimen, trial: Trial) -> str:
    """The value that would explain the observation, if all else is right."""
    if observation.slide_angle_deg is not None:
        tangent = np.tan(np.radians(observation.slide_angle_deg))
        if tangent > _NEAR_TIPPING * specimen.resting.home.tipping_tangent:
            return "At that slope the item tips, which tells of its centre of mass and not of its friction."
        return f"A friction of {tangent:.3f} would explain it. MuJoCo slides at `contact.dynamic_friction`."
    if observation.rebound_mm is not None:
        restitution = float(
            np.clip(np.sqrt(observation.rebound_mm / observation.drop.height_mm), _LEAST_RESTITUTION, 1)
        )
        ratio = max(-np.log(restitution) / np.hypot(np.pi, np.log(restitution)), _LEAST_DAMPING_RATIO)
        advice = f"In MuJoCo, tune `contact_damping_ratio`, from about {ratio:.2f}."
        return f"A restitution of {restitution:.2f} would explain it. {advice}"
    if observation.period_s is not None and np.isfinite(trial.measured("period_s")):
        mass = specimen.inertial.mass_kg
        length = trial.measured("pivot_distance_mm") / 1e3
        small_swing_s = observation.period_s / lengthening(np.radians(observation.pendulum.amplitude_deg))
        moment = mass * length * (GRAVITY * (small_swing_s / (2 * np.pi)) ** 2 - length)
        if moment <= 0:
            return "No inertia gives so short a period: the centre of mass is nearer to the pivot than recorded."
        return f"A moment of {moment:.4g} kg m² about that axis through the centre of mass would explain it."
    return ""


def read_trajectory(path: Path, name: str, column: str) -> tuple[Floats, Floats]:
    """The times, and the values of one column, of a file that the user calls `name`."""
    wanted = ("time_s", column)

    def unreadable(why: str) -> InputError:
        remedy = f"Give the header `time_s,{column}`, then a row of two numbers for each time from the release."
        return InputError("observation_unreadable", f"{name} {why}.", remedy)

    sheet = read_table(name, read_text(path, name, _MOST_BYTES), known=set(wanted), any_of=set(wanted))
    titles = [spelling(title) for title in sheet.header] if sheet else []
    if sheet is None or any(titles.count(title) != 1 for title in wanted):
        title = next(title for title in wanted if titles.count(title) != 1)
        raise unreadable(f"has {'more than one' if title in titles else 'no'} column '{title}'")
    positions = [titles.index(title) for title in wanted]
    mark = sheet.decimal_mark(positions)
    samples = []
    for line, cells in sheet.rows:
        if len(cells) > len(titles):
            raise unreadable(f"has more values than column titles on line {line}")
        texts = [cells[position] if position < len(cells) else "" for position in positions]
        samples.append([_number(with_decimal_point(f"{name}, line {line}", text, mark)) for text in texts])
        if None in samples[-1]:
            missing = samples[-1].index(None)
            raise unreadable(f"has `{texts[missing]}` for {wanted[missing]} on line {line}, which is no finite number")
    table = np.array(samples)
    if len(table) < 2 or table[0, 0] < 0 or (np.diff(table[:, 0]) <= 0).any():
        raise unreadable("needs two or more rows, with rising times from 0")
    if table[-1, 0] > _LONGEST_S:
        raise unreadable(f"runs for more than {_LONGEST_S:g} seconds")
    return table[:, 0], table[:, 1]


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if np.isfinite(value) else None
