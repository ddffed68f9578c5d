"""Building a library from Python."""

import sys
from collections.abc import Collection
from pathlib import Path

from afb_dag.engine.batch import Listener
from afb_dag.engine.build import Build
from afb_dag.engine.catalog import states_version
from afb_dag.engine.disk import read_json
from afb_dag.engine.plan import Plan
from afb_dag.engine.reports import BuildReport
from afb_dag.engine.selection import Selection, checked_assets
from afb_dag.formats.suffixes import SUFFIXES
from afb_dag.model.errors import UsageError


def build(
    library: str | Path,
    out: str | Path | None = None,
    only: str | Collection[str] | None = None,
    unit: str | None = None,
    up_axis: str | None = None,
    jobs: int | None = None,
    *,
    tags: Collection[str] = (),
    statuses: Collection[str] = (),
    where: str | None = None,
    assets: Collection[str] = (),
    rehash: bool = False,
    listener: Listener | None = None,
) -> BuildReport:
    """Brings a library up to date, as `afb build` does.

    `unit` and `up_axis` are remembered for later builds.
    A blocked or failed item is in the report, and raises nothing. A wrong call or library.yaml raises `UsageError`.
    """
    flags = {key: value for key, value in (("unit", unit), ("up_axis", up_axis)) if value}
    plan = Plan(library, out, flags, rehash)
    names = Selection([only] if isinstance(only, str) else only or (), tags, statuses, where).choose(plan)
    return _run(Build(plan, names, checked_assets(assets), jobs, listener, verify=rehash))


def refresh(
    library: str | Path, out: str | Path | None = None, only: Collection[str] = (), listener: Listener | None = None
) -> BuildReport:
    """The build that other commands begin or end with. It prints its notes, since they show no report."""
    plan = Plan(library, out)
    report = _run(Build(plan, Selection(only).choose(plan), listener=listener))
    for note in report.notes:
        print(f"Warning: {note}", file=sys.stderr)
    return report


def _run(work: Build) -> BuildReport:
    plan = work.plan
    if not plan.items and not plan.removed:
        raise UsageError(
            "no_items", f"{plan.library.root} holds no items.", f"Add files that end in one of: {' '.join(SUFFIXES)}."
        )
    plan.prepare_output()
    notes = work.notes
    with work.started():
        if work.has_work or read_json(plan.layout.dagster_marker) != states_version(plan.states):
            from afb_dag.assets.local_run import run_locally

            if problem := run_locally(work):
                notes.append(
                    f"Dagster could not record this build ({problem}). The next build tries again; "
                    f"if this lasts, delete {plan.layout.dagster_home}, which loses only the history of runs."
                )
            try:
                work.finish()
            except (OSError, UsageError) as error:
                notes.append(f"The catalogue is out of date. {error}")
    return work.report(work.names)
