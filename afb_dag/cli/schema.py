"""`afb schema`."""

from typing import Annotated, Literal

import typer


def schema(manifest: Annotated[Literal["item", "library"], typer.Argument(help="Which manifest.")]) -> None:
    """Print the JSON Schema of item.yaml or library.yaml, with which editors complete and check them."""
    from afb_dag.library.schema import schema_text

    print(schema_text(manifest), end="")
