"""`afb diff`."""

import json
from typing import Annotated

import typer

from afb_dag.cli.options import AsJson, Library, Out
from afb_dag.cli.tables import count, print_table


def diff(
    library: Library,
    before: Annotated[int | None, typer.Argument(help="A build's number. By default, the last but one.")] = None,
    after: Annotated[int | None, typer.Argument(help="By default, the last build.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Show which items changed status or figures between two builds."""
    from afb_dag.engine.catalog import compare_builds
    from afb_dag.engine.layout import OutputLayout

    difference = compare_builds(OutputLayout.of(library, out), before, after)
    if as_json:
        print(json.dumps(difference, default=vars))
        return
    rows = [
        [change.name, column, *(_cell(column, value) for value in values)]
        for change in difference.items
        for column, values in change.columns.items()
    ]
    print_table(["item", "column", f"build {difference.before}", f"build {difference.after}"], rows)
    print(f"{count(len(difference.items), 'item')} changed from build {difference.before} to build {difference.after}.")


def _cell(column: str, value: object) -> str:
    text = "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return text[:12] if column.endswith("checksum") else text
