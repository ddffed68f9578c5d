"""`afb gc`."""

from pathlib import Path
from typing import Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.cli.tables import count


def gc(
    library: Library,
    out: Out = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="An output folder that shares the store. Give it once for each."),
    ] = None,
) -> None:
    """Remove the cached records that no current item uses. Packages and approvals are never touched."""
    from afb_dag.engine.gc import collect_garbage
    from afb_dag.engine.layout import OutputLayout
    from afb_dag.engine.outputs import Outputs
    from afb_dag.model.errors import UsageError

    outs = [OutputLayout.of(library, out).out, *(keep or ())]
    for folder in outs:
        if not OutputLayout(folder).options.exists():
            raise UsageError("not_built", f"Nothing has been built in {folder}.", "Name the folder with `--out`.")
    if Outputs(outs[0]).shared_store and not keep:
        raise UsageError(
            "shared_store",
            "The store is shared, and other output folders may rest on it.",
            "Name each of them with `--keep DIR`, or this one if there is no other.",
        )
    sweep = collect_garbage(outs, dry_run)
    freed_mb = sweep.freed_bytes / 1e6
    kept_mb = sweep.kept_bytes / 1e6
    action = "Would remove" if dry_run else "Removed"
    print(f"{action} {count(sweep.files, 'file')}, {freed_mb:.1f} MB. In use: {kept_mb:.1f} MB.")
