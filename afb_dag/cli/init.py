"""`afb init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(library: Annotated[Path, typer.Argument(metavar="[LIB]", help="A new or existing folder.")] = Path()) -> None:
    """Start a library. Files that are already there are never changed."""
    from afb_dag.library.starter import start_library

    for name, purpose in start_library(library).items():
        print(f"Wrote {library / name}: {purpose}")
    print(f"Next: afb build {shlex.quote(str(library))}")
