"""`afb report`."""

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.cli.tables import count


def report(library: Library, out: Out = None) -> None:
    """Write the HTML report of the last build. It works offline, from its folder."""
    from afb_dag.cli.progress import show_progress
    from afb_dag.engine.plan import Plan
    from afb_dag.report.site import Site

    site = Site(Plan(library, out))
    with show_progress() as listener:
        update = site.write(listener)
    if update.written:
        from afb_dag.assets.local_run import record_report

        record_report(site)
    for note in update.notes:
        typer.echo(f"Warning: {note}", err=True)
    print(f"Wrote {len(update.written):,} of {count(site.metadata['pages'], 'item page')}. Open {site.index.as_uri()}")
