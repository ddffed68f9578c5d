"""`afb report`."""

import shlex

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.cli.tables import count


def report(library: Library, out: Out = None) -> None:
    """Write the HTML report of the last build. It works offline, from its folder."""
    from afb_dag.cli.progress import show_progress
    from afb_dag.engine.plan import Plan
    from afb_dag.report.site import write_site

    arguments = shlex.join([str(library), *(["--out", str(out)] if out else [])])
    with show_progress() as listener:
        site = write_site(Plan(library, out), arguments, listener)
    for note in site.notes:
        typer.echo(f"Warning: {note}", err=True)
    print(f"Wrote {len(site.written):,} of {count(site.pages, 'item page')}. Open {site.index.as_uri()}")
