"""`afb sample`."""

from pathlib import Path
from typing import Annotated

import typer

from afb_dag.cli.options import Library, Out


def sample(
    library: Library,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The item.")],
    out: Out = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="The number of rows.")] = 100,
    seed: Annotated[int, typer.Option(help="The same seed gives the same rows.")] = 0,
    configuration: Annotated[str | None, typer.Option(help="Sample the item with these contents.")] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .parquet file. By default, CSV on standard output.")
    ] = None,
) -> None:
    """Draw a table of masses, inertias and frictions for domain randomisation."""
    from afb_dag import randomisation as samples
    from afb_dag.api import refresh
    from afb_dag.engine.layout import OutputLayout
    from afb_dag.engine.ownership import write_own
    from afb_dag.engine.plan import Plan

    name = Plan(library, out).item(name).name
    layout = OutputLayout(refresh(library, out, only=[name]).out)
    table = samples.sample(layout.out, name, count, seed, configuration)
    if to is None:
        typer.echo(table.to_csv(lineterminator="\n"), nl=False)
    else:
        write_own(layout, to, table.to_parquet() if to.suffix.lower() == ".parquet" else table.to_csv().encode())
