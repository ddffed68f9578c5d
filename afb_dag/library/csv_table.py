"""A CSV file as a spreadsheet saves it: with any separator and decimal mark, a title, comments and empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from afb_dag.library.keys import spelling
from afb_dag.model.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20_000
"""The characters that are searched for the header: room for any title, and little to read four times."""
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 and 1.234 are each a decimal in one country and thousands in another."""


@dataclass(frozen=True)
class CsvTable:
    """Each of `rows` is a line number and that line's cells, without the empty ones at its end."""

    separator: str
    header_line: int
    header: list[str]
    rows: list[tuple[int, list[str]]]

    def decimal_mark(self, columns: Sequence[int]) -> str | None:
        """The mark that the unambiguous numbers of these columns use. None leaves the ambiguous ones unread."""
        numbers = [cells[column] for _, cells in self.rows for column in columns if column < len(cells)]
        plain = [number for number in numbers if not _EITHER.fullmatch(number)]
        forms = {",": _DECIMAL_COMMA, ".": _DECIMAL_POINT}
        marks = {mark for mark, form in forms.items() if any(map(form.fullmatch, plain))}
        if not marks and self.separator != ";" and not any("," in number for number in numbers):
            return "."
        return marks.pop() if len(marks) == 1 else None


def read_table(file: str, text: str, known: Set[str], any_of: Set[str]) -> CsvTable | None:
    """The header is the first row, under any separator, with the most `known` titles. It must have one of `any_of`."""
    try:
        scored = [
            (len(known & titles), -line, separator, cells)
            for separator in _SEPARATORS
            for line, cells in _rows(text[:_HEADER_WITHIN], separator, strict=False)
            if (titles := set(map(spelling, cells))) & any_of
        ]
        if not scored:
            return None
        _, negated_line, separator, header = max(scored, key=lambda entry: entry[:2])
        rows = [(line, cells) for line, cells in _rows(text, separator) if line > -negated_line and cells != header]
    except csv.Error as error:
        remedy = "Look for a quote that is never closed."
        raise InputError("bad_sheet", f"{file} is not valid CSV: {error}.", remedy) from error
    return CsvTable(separator, -negated_line, header, rows)


def with_decimal_point(place: str, number: str, mark: str | None) -> str:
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


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        while stripped and not stripped[-1]:
            stripped.pop()
        if stripped and not (stripped[0].startswith("#") and len(stripped) == 1):
            yield reader.line_num, stripped
