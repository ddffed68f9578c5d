"""Judging a numerical hypothesis: the same scenarios are run without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from afb_dag.model.findings import Finding
from afb_dag.model.measure import Measure
from afb_dag.model.settings.runtime import Tuning
from afb_dag.simulation.run_log import rounded
from afb_dag.simulation.suite import ScenarioRun
from afb_dag.simulation.trials import Trial, attempt

TuningVerdict = Literal["supported", "harmful", "insufficient", "not_needed"]


@dataclass(frozen=True)
class TuningComparison:
    scenario: str
    passed_with: bool
    passed_without: bool
    measures_with: tuple[Measure, ...]
    measures_without: tuple[Measure, ...]


@dataclass(frozen=True)
class Hypothesis:
    """It is `supported` if a scenario passes only with it, and `harmful` if one passes only without it.

    Otherwise it is `insufficient` if one fails either way, and `not_needed` if all pass either way.
    """

    reason: str
    changes: dict[str, object]
    affects: tuple[str, ...]
    result: TuningVerdict
    comparisons: tuple[TuningComparison, ...]


def weigh(tuning: Tuning, joints: Sequence[str], trials: Sequence[Trial], without: Sequence[ScenarioRun]) -> Hypothesis:
    """`trials` are those of the saved model, in the order of the runs."""
    comparisons = []
    for run, tuned in zip(without, trials, strict=True):
        plain = attempt(run.simulate)
        measures = (rounded(tuned.measures), rounded(plain.measures))
        comparisons.append(TuningComparison(run.label, tuned.passed, plain.passed, *measures))
    changed = [f"joint:{name}" for name in tuning.joints or joints] if tuning.changes_joints else []
    return Hypothesis(
        tuning.reason,
        tuning.model_dump(mode="json", exclude_defaults=True, exclude={"reason"}),
        ("mjcf_model", "grasps", "scenarios", *changed),
        _verdict(comparisons),
        tuple(comparisons),
    )


def _verdict(comparisons: Sequence[TuningComparison]) -> TuningVerdict:
    if any(one.passed_without and not one.passed_with for one in comparisons):
        return "harmful"
    if any(one.passed_with and not one.passed_without for one in comparisons):
        return "supported"
    return "not_needed" if all(one.passed_with for one in comparisons) else "insufficient"


def tuning_findings(hypothesis: Hypothesis) -> list[Finding]:
    tuning = f"The tuning '{hypothesis.reason}'"
    if hypothesis.result == "harmful":
        broken = ", ".join(one.scenario for one in hypothesis.comparisons if one.passed_without > one.passed_with)
        return [Finding("tuning_harmful", "warning", f"{tuning} makes these fail: {broken}.", "Remove it.")]
    if hypothesis.result == "not_needed":
        remedy = "Remove it, or declare the task that needs it."
        return [Finding("tuning_not_needed", "info", f"{tuning} changes the outcome of no scenario.", remedy)]
    return []
