"""`afb export`."""

from pathlib import Path
from typing import Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.model.errors import CheckError, UsageError


def export(
    library: Library,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The item.")],
    out: Out = None,
    to: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A .usdz file or a folder. By default, ./NAME.usdz.")
    ] = None,
) -> None:
    """Bring an item up to date, and write its USD with all textures as one USDZ file."""
    from afb_dag.api import refresh
    from afb_dag.engine.layout import OutputLayout
    from afb_dag.engine.ownership import write_own
    from afb_dag.engine.plan import Plan
    from afb_dag.engine.state import USABLE
    from afb_dag.formats.usd.write.usdz import usdz_bytes
    from afb_dag.library.exports import is_export

    name = Plan(library, out).item(name).name
    target = to if to and not to.is_dir() else (to or Path()) / f"{name}.usdz"
    if target.suffix.lower() != ".usdz":
        raise UsageError("bad_out", f"{target} is neither a .usdz file nor an existing folder.", "Give another `--to`.")
    if not target.parent.is_dir():
        raise UsageError("bad_out", f"{target} cannot be written: its folder does not exist.", "Give another `--to`.")
    item = refresh(library, out, only=[name])[name]
    if item.status not in USABLE or item.usd is None:
        cause = item.errors[0].message if item.errors else ""
        raise CheckError("not_exported", f"`{name}` is {item.status}. {cause}", "Fix that, and export it again.")
    if Plan(library, out).reads(target):
        raise UsageError(
            "bad_out", f"{target} is an input of the library, so it is left alone.", "Give another `--to`."
        )
    write_own(OutputLayout.of(library, out), target, usdz_bytes(Path(item.usd)), is_export)
    typer.echo(f"Wrote {target} ({item.status}).")
