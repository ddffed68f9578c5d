"""The `afb` command. Each subcommand imports what it needs when it runs, so that help answers at once."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from afb_dag.model.errors import AfbError, UsageError

COMMANDS = {
    "init": "init",
    "build": "build",
    "status": "status",
    "approve": "approve",
    "revoke": "approve",
    "explain": "explain",
    "report": "report",
    "ui": "ui",
    "view": "view",
    "export": "export",
    "sample": "sample",
    "verify": "verify",
    "check": "check",
    "diff": "diff",
    "gc": "gc",
    "schema": "schema",
}
"""The module of each command."""
_LISTS = ("--only", "--tag", "--status", "--asset")


def make_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name, module in COMMANDS.items():
        app.command(name)(getattr(import_module(f"afb_dag.cli.{module}"), name))
    return app


def main() -> None:
    # Collecting garbage takes a fifth of the time of large imports, and most of that of leaving them.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may hold letters that the terminal lacks.
    try:
        make_app()(args=repeat_list_options(sys.argv[1:]), prog_name="afb")
    except AfbError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def repeat_list_options(arguments: list[str]) -> list[str]:
    """`--only a b` becomes `--only a --only b`, since the parser takes one value for each option."""
    repeated: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("-"):
            option = argument if argument in _LISTS else None
        elif option and repeated[-1] != option and _names_a_library(repeated):
            repeated.append(option)
        repeated.append(argument)
    return repeated


def _names_a_library(arguments: list[str]) -> bool:
    """Whether the library came before the options, so that a later word cannot be it."""
    return len(arguments) > 1 and not arguments[1].startswith("-")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"afb {version('afb-dag')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turns a folder of scans, CAD parts and URDFs into OpenUSD and MuJoCo packages with measured evidence.

    Start with `afb build FOLDER`, or with `afb check FILE` for a model that you already have.
    """
