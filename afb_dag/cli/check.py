"""`afb check`: judge an existing USD, URDF, SDFormat or MJCF file."""

import shutil
import sys
import textwrap
import threading
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from afb_dag.cli.options import AsJson

if TYPE_CHECKING:
    from afb_dag.checks.inspection.report import Check, Report

SHOWN_PER_CODE = 3
_LABELS = {"passed": ("ok", "green"), "failed": ("FAILED", "red"), "not_run": ("not run", None)}
_COLOURS = {"error": "red", "warning": "yellow"}
_INDENT = " " * 9
PATIENCE_S = 5.0
_STILL_WORKING = f"{_INDENT}(still working; the first run after installing also compiles the joint sweep)"


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="USD, URDF, SDFormat or MJCF.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Judge the masses, colliders and joints of an existing model, as it is. Exits 1 when a check fails."""
    from afb_dag.checks.inspection import judge
    from afb_dag.model.plain import to_json, to_plain

    notice = threading.Timer(PATIENCE_S, typer.echo, [_STILL_WORKING], {"err": True})
    if sys.stderr.isatty():
        notice.start()
    try:
        report = judge.check(file, None if as_json else _print_check)
    finally:
        notice.cancel()
    if as_json:
        overall = {"file": str(file.absolute()), "passed": report.passed, "findings": report.findings}
        typer.echo(to_json(to_plain(report) | overall), nl=False)
    else:
        _print_verdict(file, report)
    raise typer.Exit(0 if report.passed else 1)


def _print_check(result: "Check") -> None:
    label, colour = _LABELS[result.status]
    typer.echo(typer.style(f"{label:<9}", fg=colour, bold=True) + _wrapped(f"{result.name}: {result.summary}").lstrip())
    notable = [finding for finding in result.findings if finding.severity != "info"]
    for (severity, code), count in Counter((finding.severity, finding.code) for finding in notable).items():
        alike = [finding for finding in notable if (finding.severity, finding.code) == (severity, code)]
        typer.secho(f"{_INDENT}{severity} {code}", fg=_COLOURS[severity])
        for finding in alike[:SHOWN_PER_CODE]:
            typer.echo(_wrapped(finding.message, "- "))
        if count > SHOWN_PER_CODE:
            typer.echo(_wrapped(f"and {count - SHOWN_PER_CODE} more, which --json lists", "- "))
        for remedy in dict.fromkeys(finding.remedy for finding in alike[:SHOWN_PER_CODE] if finding.remedy):
            typer.echo(_wrapped(remedy, "Fix: "))


def _print_verdict(file: Path, report: "Report") -> None:
    from afb_dag.checks.inspection.report import counted

    facts = [report.format]
    if report.bodies:
        facts += [counted(len(report.bodies), "body"), counted(report.moving_joints, "moving joint")]
    if masses := [body.mass_kg for body in report.bodies if body.mass_kg is not None]:
        partial = len(masses) < len(report.bodies) and report.format in ("URDF", "SDFormat")
        facts.append(f"{sum(masses):.4g} kg stated" if partial else f"{sum(masses):.4g} kg")
    if report.size_m:
        facts.append(" x ".join(f"{side:.3g}" for side in report.size_m) + " m")
    severities = Counter[str](finding.severity for finding in report.findings)
    tally = ", ".join(counted(severities[severity], severity) for severity in _COLOURS)
    if not report.passed:
        verdict = typer.style("Failed", fg="red", bold=True)
    elif any(result.status == "passed" for result in report.checks[1:]):
        verdict = typer.style("Passed", fg="green", bold=True)
    else:
        verdict = typer.style("No physics to check", fg="yellow", bold=True)
    typer.echo(f"\n{file.name}: {', '.join(facts)}\n{verdict}: {tally}.")


def _wrapped(text: str, bullet: str = "") -> str:
    lead = _INDENT + ("  " + bullet if bullet else "")
    width = min(max(shutil.get_terminal_size((120, 24)).columns, 60), 120)
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
