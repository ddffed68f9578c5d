"""Turning runs into findings.

A failure is an error where a task rests on it, where the user set its threshold, or where the package itself is at
fault. Any other is a warning, which keeps the item from release.
"""

from afb_dag.model.findings import Finding, Severity
from afb_dag.simulation.engine import ENGINE_REMEDY
from afb_dag.simulation.suite import ScenarioRun
from afb_dag.simulation.trials import Trial, shortfall

_FAULTS_OF_THE_PACKAGE = ("drop", "wrench")
OTHER_ENGINE_REMEDY = (
    "Compare it with the run in MuJoCo. Record a shorter timestep under `tuning`, or shorten `engines`."
)
_GRASP = "See evidence/grasps.png. Declare another grasp, or use a stronger, wider or thinner gripper."
_FRICTION = "Check the collider's underside, and use a runtime with an elliptic cone and an `impratio` of 10 or more."
_MASS = "The saved model does not move as the mass record says. Check the mass and the hinge."
_REMEDIES = {
    "rest": "Move the bodies apart, join them, or lower `collider.tolerance_mm`.",
    "agreement": "See what the warnings leave out. To accept it, raise `acceptance.scenarios.agreement_deg` and `_mm`.",
    "placement": "Lower `collider.tolerance_mm`, so that the collider's underside follows the visual surface.",
    "drop": "Use a runtime with a shorter timestep, a damping ratio near 1 or, in MuJoCo 4, speculative contacts.",
    "slide": _FRICTION,
    "probe": "Lower `collider.tolerance_mm`, or set `keep_features: false` if nothing is ever put there.",
    "roll": "Lower `collider.tolerance_mm`, or set `keep_features: false` if the item need not roll.",
    "push": _FRICTION,
    "incline": _FRICTION,
    "wrench": _MASS,
    "pendulum": _MASS,
    "containment": "Check `at_m` and the size of the balls, and use `collider.method: auto`, which keeps cavities.",
    "insertion": "Check the path and the clearance, and use `collider.method: auto`, which keeps the path free.",
    "grasp": _GRASP,
    "pick_and_place": _GRASP,
    "open": "See evidence/grasps.png. Check the joint's friction, drive and latch, or declare a grasp on its handle.",
}


def judge(run: ScenarioRun, trial: Trial, repeatable: bool | None) -> list[Finding]:
    other = run.specimen.other_engine
    what = f"{run.name} scenario {f'in {other.name} ' if other else ''}(runtime '{run.specimen.context}')"
    place = trial.place or run.specimen.assembly.name
    findings = []
    if repeatable is False:
        message = f"Two runs of the {what} from the same state differed."
        findings.append(Finding("not_repeatable", "error", message, "Report this, with the item.", place=place))
    if trial.passed:
        return findings
    worst = next(iter(trial.failures), None)
    expected = "" if worst is None else f"{worst.quantity} = {worst.allowed}"
    actual = "" if worst is None else f"{worst.measured:.4g}"
    why = f"{what}. {shortfall(trial)}"
    remedy = OTHER_ENGINE_REMEDY if other else _REMEDIES[run.name]
    if trial.engine_failed and not other:
        findings.append(Finding("engine_warning", "error", f"The item failed the {why}", ENGINE_REMEDY, place=place))
    elif run.tasks:
        message = f"The item is not fit for {' or '.join(map(repr, run.tasks))}: it failed the {why}"
        findings.append(Finding("task_failed", "error", message, remedy, expected, actual, place))
    else:
        fatal = (run.name in _FAULTS_OF_THE_PACKAGE and not other) or trial.breaks_stated(run.specimen.limits)
        severity: Severity = "error" if fatal else "warning"
        findings.append(
            Finding("scenario_failed", severity, f"The item failed the {why}", remedy, expected, actual, place)
        )
    return findings
