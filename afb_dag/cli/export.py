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
    from afb_dag.formats.usd.write.usdz import usdz_bytes

    target = to if to and not to.is_dir() else (to or Path()) / f"{name}.usdz"
    if target.suffix.lower() != ".usdz":
        raise UsageError("bad_out", f"{target} is neither a .usdz file nor an existing folder.", "Give another `--to`.")
    (item,) = refresh(library, out, only=[name]).items
    if item.status not in ("draft", "released") or item.usd is None:
        cause = next((finding.message for finding in item.findings if finding.severity == "error"), "")
        raise CheckError("not_exported", f"`{name}` is {item.status}. {cause}", "Fix that, and export it again.")
    content = usdz_bytes(Path(item.usd))
    try:
        target.write_bytes(content)
    except OSError as error:
        raise UsageError("bad_out", f"{target} cannot be written: {error.strerror}.", "Give another `--to`.") from error
    typer.echo(f"Wrote {target} ({item.status}).")
