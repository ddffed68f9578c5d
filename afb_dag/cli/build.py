"""`afb build`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from afb_dag.cli.options import AsJson, Library, Out
from afb_dag.model.errors import CheckError

Words = list[str] | None


def build(
    library: Library,
    out: Out = None,
    only: Annotated[Words, typer.Option(metavar="NAME...", help="Only these items; * matches any text.")] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            metavar="U",
            help="m, dm, cm, mm, in or ft, for files that declare none. It is remembered; `none` forgets it.",
        ),
    ] = None,
    up_axis: Annotated[
        str | None,
        typer.Option(metavar="A", help="X, Y or Z, for files that declare none. It is remembered; `none` forgets it."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Workers. By default, one for each core.")
    ] = None,
    tag: Annotated[Words, typer.Option(metavar="TAG...", help="Only items with one of these tags.")] = None,
    status: Annotated[Words, typer.Option(metavar="STATUS...", help="Only items with one of these statuses.")] = None,
    where: Annotated[
        str | None, typer.Option(metavar="QUERY", help='Only catalogue rows such as "hulls > 30".')
    ] = None,
    asset: Annotated[Words, typer.Option(metavar="ASSET...", help="Only these assets, and what they rest on.")] = None,
    rehash: Annotated[bool, typer.Option("--rehash", help="Read every input and cached record again.")] = False,
    require: Annotated[
        str | None, typer.Option(metavar="STATUS", help="Exit 1 unless there are items, all at least: draft, released.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the result as JUnit XML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Bring every item's package and evidence up to date."""
    from afb_dag import api
    from afb_dag.cli.progress import show_progress
    from afb_dag.engine.selection import require_among
    from afb_dag.engine.state import USABLE

    require_among("status", [require] if require else [], USABLE)
    with show_progress() as listener:
        report = api.build(
            library, out, only, unit, up_axis, jobs,
            tags=tag or (), statuses=status or (), where=where, assets=asset or (), rehash=rehash, listener=listener,
        )  # fmt: skip
    for note in report.notes:
        typer.echo(f"Warning: {note}", err=True)
    passing = {"released": ["released"], "draft": USABLE, None: [*USABLE, "stale"]}[require]
    if junit:
        from afb_dag.cli.junit import write_junit

        write_junit(junit, report, passing)
    if as_json:
        print(json.dumps({"items": report.items}, default=vars))
    else:
        from afb_dag.cli.summary import print_summary

        print_summary(report, library, out, require or "draft")
    if require and not report.items:
        raise CheckError("nothing_selected", f"No item is selected, so none is {require}.", "Correct the selection.")
    raise typer.Exit(0 if all(item.status in passing for item in report.items) else 1)
