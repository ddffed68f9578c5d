"""The table that ends a build, and what to do next."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import typer

from afb_dag.checks.verdicts import draft_reasons, release_blockers
from afb_dag.cli.tables import count, print_table, status_text
from afb_dag.engine.reports import BuildReport, ItemReport

_MAX_ROWS = 60
_MAX_WARNINGS = 4
_COLUMNS = {"size_m": "size (m)", "mass_kg": "mass (kg)", "hulls": "hulls", "collider_error_mm": "error (mm)"}


def print_summary(report: BuildReport, library: Path, out: Path | None, require: str = "draft") -> None:
    if not report.items and not report.removed:
        print("No item matches the selection.")
        return
    shown = list(report.items)
    if len(shown) > _MAX_ROWS:
        notable = [item for item in shown if item.errors or item.computed]
        shown = sorted(notable, key=lambda item: not item.errors)[:_MAX_ROWS]
    print_table(["item", "status", *_COLUMNS.values(), "computed"], [_row(item) for item in shown])
    if len(shown) < len(report.items):
        print(f"{count(len(report.items) - len(shown), 'item')} not listed; see catalog.parquet or --json.")
    _print_findings([*shown, *(item for item in report.items if item.errors and item not in shown)])
    _print_draft_reasons(report.items, require)
    if report.removed:
        print(f"\nWithdrawn, since they left the library: {', '.join(report.removed)}")
    if report.flags:
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in report.flags.items())
        print(f"\nFiles that declare none are read with {flags}, which is remembered.")
    statuses = Counter(item.status for item in report.items)
    tally = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
    print(f"\n{tally or 'No items'} in {report.out}")
    _print_next_steps(report, shlex.quote(str(library)), f" --out {shlex.quote(str(out))}" if out else "")


def _row(item: ItemReport) -> list[str]:
    figures = {column: item.figures.get(column, "") for column in _COLUMNS}
    texts = {
        column: f"{figure:.3g}" if isinstance(figure, float) else str(figure) for column, figure in figures.items()
    }
    if item.figures.get("mass_guessed"):
        texts["mass_kg"] += " (guess)"

    return [
        item.name,
        status_text(item.status),
        *texts.values(),
        count(len(item.computed), "asset") if item.computed else "",
    ]


def _print_findings(items: list[ItemReport]) -> None:
    """Every item's errors, and a warning of each kind for those just built. Equal ones are printed once."""
    names: dict[tuple[str, str], list[str]] = {}
    for item in items:
        warnings = [finding for finding in item.findings if finding.severity == "warning" and item.computed]
        warnings = [finding for finding in warnings if finding not in release_blockers(warnings)]
        # What a reviewer has to decide about a joint comes before remarks on the source.
        warnings.sort(key=lambda finding: finding.code not in ("joint_collision", "joint_gap"))
        first_of_each = list({finding.code: finding for finding in reversed(warnings)}.values())[::-1]
        for finding in item.errors or first_of_each[:_MAX_WARNINGS]:
            names.setdefault((finding.severity, f"{finding.message} {finding.remedy}"), []).append(item.name)
    for (severity, text), sharing in sorted(names.items(), key=lambda entry: entry[0][0] == "error"):
        others = f" and {len(sharing) - 3} more" if len(sharing) > 3 else ""
        label = typer.style(severity, fg="red" if severity == "error" else "yellow")
        typer.echo(f"\n{label}: {', '.join(sharing[:3])}{others}\n{textwrap.indent(text.strip(), '  ')}")


def _print_draft_reasons(items: Sequence[ItemReport], require: str) -> None:
    """A failed test is always shown. That approvals are missing is news only where a release was required."""
    select = draft_reasons if require == "released" else release_blockers
    drafts = [item for item in items if item.status == "draft" and select(item.findings)]
    for item in drafts[:_MAX_ROWS]:
        typer.echo(f"\n{typer.style('not released', fg='yellow')}: {item.name}")
        for finding in select(item.findings):
            typer.echo(textwrap.indent(f"{finding.message} {finding.remedy}".strip(), "  "))


def _print_next_steps(report: BuildReport, library: str, out: str) -> None:
    first = {item.status: item for item in reversed(report.items)}
    steps = []
    if not report.ok:
        steps.append(("Fix the errors above, and build again; only what changed is computed", ""))
    if usable := first.get("released") or first.get("draft"):
        name = shlex.quote(usable.name)
        steps.append(("Simulate", usable.mjcf or usable.usd or ""))
        steps.append(("See the evidence", f"afb report {library}{out}"))
        if "draft" in first:
            name = shlex.quote(first["draft"].name)
            steps.append(("Release a draft, once its mass is measured", f"afb approve {library} {name}{out}"))
    for purpose, command in steps:
        print(f"  {purpose}: {command}" if command else f"  {purpose}.")
