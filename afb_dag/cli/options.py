"""Parameters that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Library = Annotated[Path, typer.Argument(metavar="LIB", help="The library folder.", show_default=False)]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The output folder. By default, LIB/build.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
