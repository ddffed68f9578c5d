"""Reads items.csv as a spreadsheet saves it."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

from afb_dag.library.csv_table import read_table, with_decimal_point
from afb_dag.library.items import Layer
from afb_dag.library.keys import alternatives, leaves, spelling, unknown_key
from afb_dag.library.text import read_text
from afb_dag.model.errors import InputError
from afb_dag.model.settings.item import ItemManifest

MAX_BYTES = 200_000_000
_SHORT_NAMES = {
    "uncertainty_kg": "mass_uncertainty_kg",
    "density_kg_m3": "mass_density_kg_m3",
    "wall_mm": "mass_wall_mm",
    "evidence": "mass_evidence",
    "tolerance_mm": "collider_tolerance_mm",
    "collider": "collider_method",
}


@dataclass(frozen=True)
class SheetColumn:
    path: tuple[str, ...]
    numeric: bool = False
    listed: bool = False


_OWN = SheetColumn(())
"""A column of the user's own, which sets no key."""


@cache
def columns() -> dict[str, SheetColumn]:
    """Every item key that a cell can hold. A nested key's column joins its path, as in `mass_kg`."""
    found = {"name": SheetColumn(("name",))}
    for path, annotation in leaves(ItemManifest):
        kinds = alternatives(annotation)
        members = [m for kind in kinds if get_origin(kind) is tuple for m in alternatives(get_args(kind)[0])]
        if all(get_origin(kind) is not dict for kind in kinds):
            found["_".join(path)] = SheetColumn(path, float in (*kinds, *members), float in members or str in members)
    return found | {short: found[name] for short, name in _SHORT_NAMES.items() if name in found}


def read_sheet(root: str, file: str) -> list[Layer]:
    """A layer for each row. A fault in one row becomes that layer's problem; one in the header is raised."""
    text = read_text(Path(root, file), file, MAX_BYTES)
    if not text.strip():
        raise InputError("bad_sheet", f"{file} is empty.", "Restore it, or delete it if the library needs none.")
    sheet = read_table(file, text, known=columns().keys(), any_of={"name", "source"})
    if sheet is None:
        raise InputError(
            "bad_sheet",
            f"{file} has no header row with a `name` or `source` column.",
            "Start it with a row such as `name,source,unit,up_axis,mass_kg`.",
        )
    table = _read_header(f"{file}, line {sheet.header_line}", sheet.header)
    mark = sheet.decimal_mark([position for position, column in enumerate(table) if column and column.numeric])
    return [_read_row(file, line, table, cells, mark) for line, cells in sheet.rows]


def _read_header(place: str, header: list[str]) -> list[SheetColumn | None]:
    table: list[SheetColumn | None] = []
    for title in header:
        column = _OWN if title.startswith("#") else columns().get(spelling(title))
        if title and column is None:
            raise unknown_key(place, title, columns(), "column", " Begin a title with # to have its column ignored.")
        if column and column.path and column in table:
            raise InputError("repeated_key", f"{place}: the column `{title}` is there twice.", "Keep one of them.")
        table.append(column)
    return table


def _read_row(file: str, line: int, table: list[SheetColumn | None], cells: list[str], mark: str | None) -> Layer:
    values: dict[str, Any] = {}
    lines = {}
    problem = None
    for position, cell in enumerate(cells):
        column = table[position] if position < len(table) else None
        try:
            if column and cell:
                holder = values
                for depth, key in enumerate(column.path, start=1):
                    lines[".".join(column.path[:depth])] = line
                    last = depth == len(column.path)
                    holder = holder.setdefault(
                        key, _read_cell(f"{file}, line {line}", column, cell, mark) if last else {}
                    )
            elif cell:
                raise InputError(
                    "bad_sheet",
                    f"{file}, line {line}: `{cell}` stands under no column title.",
                    "Give the column a title, or put quotes around a value that holds the separator.",
                )
        except InputError as error:
            problem = problem or error.finding
    return Layer(file, values, lines, problem)


def _read_cell(place: str, column: SheetColumn, cell: str, mark: str | None) -> Any:
    if column.numeric:
        words = re.split(r"[,;]?\s+|;", cell.strip("[]() ")) if column.listed else [cell]
        numbers = [with_decimal_point(place, word, mark) for word in words]
        return numbers if len(numbers) > 1 else numbers[0]
    return [word.strip() for word in re.split(r"[,;]", cell) if word.strip()] if column.listed else cell
