"""Plain aligned tables. Cells stay text: nothing in them is markup."""

import re
from collections.abc import Sequence

import typer

_STYLE = re.compile(r"\x1b\[\d+m")
_COLOURS = {"released": "green", "draft": "cyan", "stale": "yellow", "failed": "red", "blocked": "red"}


def status_text(status: str) -> str:
    return typer.style(status, fg=_COLOURS.get(status))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    table = [[typer.style(title, bold=True) for title in header], *rows]
    lengths = [[len(_STYLE.sub("", cell)) for cell in row] for row in table]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for row, used in zip(table, lengths, strict=True):
        cells = (cell + " " * (width - length) for cell, width, length in zip(row, widths, used, strict=True))
        typer.echo("  ".join(cells).rstrip())
