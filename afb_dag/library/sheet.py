"""Reads items.csv as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

from afb_dag.library.items import Layer
from afb_dag.library.keys import alternatives, leaves, spelling, unknown_key
from afb_dag.library.text import read_text
from afb_dag.model.errors import InputError
from afb_dag.model.settings.item import ItemManifest

MAX_BYTES = 200_000_000
_SEPARATORS = ",;\t|"
_SHORT_NAMES = {
    "uncertainty_kg": "mass_uncertainty_kg",
    "density_kg_m3": "mass_density_kg_m3",
    "wall_mm": "mass_wall_mm",
    "evidence": "mass_evidence",
    "tolerance_mm": "collider_tolerance_mm",
    "collider": "collider_method",
}
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 and 1.234 are each a decimal in one country and thousands in another."""


@dataclass(frozen=True)
class Column:
    path: tuple[str, ...]
    numeric: bool = False
    listed: bool = False


_OWN = Column(())
"""A column of the user's own, which sets no key."""


@cache
def columns() -> dict[str, Column]:
    """Every item key that a cell can hold. A nested key's column joins its path, as in `mass_kg`."""
    found = {"name": Column(("name",))}
    for path, annotation in leaves(ItemManifest):
        kinds = alternatives(annotation)
        members = [m for kind in kinds if get_origin(kind) is tuple for m in alternatives(get_args(kind)[0])]
        if all(get_origin(kind) is not dict for kind in kinds):
            found["_".join(path)] = Column(path, float in (*kinds, *members), float in members or str in members)
    return found | {short: found[name] for short, name in _SHORT_NAMES.items() if name in found}


def read_sheet(root: str, file: str) -> list[Layer]:
    """A layer for each row. A fault in one row becomes that layer's problem; one in the header is raised."""
    text = read_text(Path(root, file), file, MAX_BYTES)
    if not text.strip():
        raise InputError("bad_sheet", f"{file} is empty.", "Restore it, or delete it if the library needs none.")
    try:
        separator, header_line, header = _find_header(file, text)
        rows = [(line, cells) for line, cells in _rows(text, separator) if line > header_line and cells != header]
    except csv.Error as error:
        raise InputError(
            "bad_sheet", f"{file} is not valid CSV: {error}.", "Look for a quote that is never closed."
        ) from error
    table = _read_header(f"{file}, line {header_line}", header)
    numbers = [c for _, cells in rows for column, c in zip(table, cells, strict=False) if column and column.numeric]
    mark = _decimal_mark(numbers, separator)
    return [_read_row(file, line, table, cells, mark) for line, cells in rows]


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        while stripped and not stripped[-1]:
            stripped.pop()
        if stripped and not (stripped[0].startswith("#") and len(stripped) == 1):
            yield reader.line_num, stripped


def _find_header(file: str, text: str) -> tuple[str, int, list[str]]:
    """The row near the top, under any separator, with the most known columns. One of them names the items."""
    known = columns().keys()
    scored = [
        (len(known & names), -line, separator, cells)
        for separator in _SEPARATORS
        for line, cells in _rows(text[:20_000], separator, strict=False)
        if (names := set(map(spelling, cells))) & {"name", "source"}
    ]
    if not scored:
        raise InputError(
            "bad_sheet",
            f"{file} has no header row with a `name` or `source` column.",
            "Start it with a row such as `name,source,unit,up_axis,mass_kg`.",
        )
    _, negated_line, separator, header = max(scored, key=lambda entry: entry[:2])
    return separator, -negated_line, header


def _read_header(place: str, header: list[str]) -> list[Column | None]:
    table: list[Column | None] = []
    for title in header:
        column = _OWN if title.startswith("#") else columns().get(spelling(title))
        if title and column is None:
            raise unknown_key(place, title, columns(), "column", " Begin a title with # to have its column ignored.")
        if column and column.path and column in table:
            raise InputError("repeated_key", f"{place}: the column `{title}` is there twice.", "Keep one of them.")
        table.append(column)
    return table


def _decimal_mark(numbers: list[str], separator: str) -> str | None:
    """The mark that the sheet's unambiguous numbers use. None leaves the ambiguous ones unread."""
    plain = [number for number in numbers if not _EITHER.fullmatch(number)]
    marks = {mark for mark, form in ((",", _DECIMAL_COMMA), (".", _DECIMAL_POINT)) if any(map(form.fullmatch, plain))}
    if not marks and separator != ";" and not any("," in number for number in numbers):
        return "."
    return marks.pop() if len(marks) == 1 else None


def _read_row(file: str, line: int, table: list[Column | None], cells: list[str], mark: str | None) -> Layer:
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


def _read_cell(place: str, column: Column, cell: str, mark: str | None) -> Any:
    if column.numeric:
        words = re.split(r"[,;]?\s+|;", cell.strip("[]() ")) if column.listed else [cell]
        numbers = [_with_decimal_point(place, word, mark) for word in words]
        return numbers if len(numbers) > 1 else numbers[0]
    return [word.strip() for word in re.split(r"[,;]", cell) if word.strip()] if column.listed else cell


def _with_decimal_point(place: str, number: str, mark: str | None) -> str:
    if _EITHER.fullmatch(number):
        digits = re.split("[.,]", number)
        if mark is None or mark not in number:
            raise InputError(
                "ambiguous_number",
                f"{place}: `{number}` could be a decimal or a number of thousands.",
                f"Write {'.'.join(digits)}0 or {''.join(digits)}.",
            )
        return ".".join(digits)
    if _DECIMAL_COMMA.fullmatch(number):
        return number.replace(".", "").replace(",", ".")
    return number.replace(",", "") if _DECIMAL_POINT.fullmatch(number) else number
