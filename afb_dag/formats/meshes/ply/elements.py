"""PLY's container: a header that declares elements, then their rows in ASCII or binary."""

import re
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed, truncated
from afb_dag.formats.meshes.polygons import ranges
from afb_dag.formats.meshes.words import Words, utf8
from afb_dag.model.arrays import Ints
from afb_dag.model.text import decode

TYPES = {
    name: code
    for code, names in {
        "b": "char int8", "B": "uchar uint8", "h": "short int16", "H": "ushort uint16", "i": "int int32",
        "I": "uint uint32", "q": "int64", "Q": "uint64", "f": "float float32", "d": "double float64",
    }.items()
    for name in names.split()
}  # fmt: skip
ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class Property:
    """Types are `struct` codes. Only a list has a `count_type`."""

    name: str
    value_type: str
    count_type: str = ""


@dataclass(frozen=True, eq=False)
class Element:
    """`values` has each property's numbers. A list's are joined, and `counts` has its length in each row."""

    rows: int
    properties: list[Property] = field(default_factory=list)
    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    counts: dict[str, Ints] = field(default_factory=dict)


def read_elements(data: bytes) -> tuple[dict[str, Element], list[str]]:
    """The elements by name, and the header's comments."""
    if not data.startswith(b"ply") and b"format binary" not in data[:200]:
        data = utf8(data)
    end = re.search(rb"[\r\n]\s*end_header[ \t]*(\r\n|\r|\n|$)", data, re.IGNORECASE)
    if end is None:
        raise malformed("The file has no PLY header, from `ply` to `end_header`.")
    header = decode(data[: end.start()]).splitlines()
    order, elements, comments = _parse_header(header)
    if not order:
        _read_ascii(Words(utf8(data[end.end() :]), first_line=len(header) + 2), elements)
        return elements, comments
    # A line feed after a bare carriage return is data, where that is how the header's other lines end.
    at = end.end() - (end[1] == b"\r\n" and b"\n" not in data[: end.start() + 1])
    for name, element in elements.items():
        try:
            at = _read_binary(data, at, order, element)
        except (struct.error, ValueError) as error:
            raise truncated(f"it does not hold the {element.rows:,} {name} rows that it promises") from error
    if data[at:].strip(b"\0\r\n "):
        raise malformed(f"The file has {len(data) - at:,} more bytes than its header accounts for.")
    return elements, comments


def _parse_header(lines: list[str]) -> tuple[str, dict[str, Element], list[str]]:
    order = None
    elements = {}
    comments = []
    current = Element(0)
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case ["format", name, *_] if name in ORDERS:
                order = ORDERS[name]
            case ["element", name, rows] if rows.isdecimal():
                current = elements[name] = Element(int(rows))
            case ["property", "list", count, value, name] if count in TYPES and value in TYPES:
                current.properties.append(Property(name, TYPES[value], TYPES[count]))
            case ["property", value, name] if value in TYPES:
                current.properties.append(Property(name, TYPES[value]))
            case ["format" | "element" | "property", *_]:
                raise malformed(f"Line {number} of the PLY header, {line.strip()[:80]!r}, is not valid.")
            case ["comment", _, *_]:
                comments.append(line.split(maxsplit=1)[1].strip())
    if order is None:
        raise malformed("The PLY header has no `format` line.")
    return order, {name: element for name, element in elements.items() if element.rows and element.properties}, comments


def _read_ascii(words: Words, elements: dict[str, Element]) -> None:
    first = 0
    for name, element in elements.items():
        if first + element.rows > len(words.firsts):
            raise truncated(f"it does not hold the {element.rows:,} {name} lines that it promises")
        lines = np.arange(first, first + element.rows)
        first += element.rows
        at = words.firsts[lines]
        ends = words.firsts[lines] + words.counts[lines]
        complaint = f"does not have the numbers that the header declares for a {name}"
        for column in element.properties:
            counts = np.ones(element.rows, dtype=np.int64)
            if column.count_type:
                words.expect(lines, at < ends, complaint)
                counts = element.counts[column.name] = words.integers(at)
                at = at + 1
            words.expect(lines, (counts >= 0) & (counts <= ends - at), complaint)
            read = words.floats if column.value_type in "fd" else words.integers
            element.values[column.name] = read(ranges(at, counts) if column.count_type else at)
            at = at + counts
        words.expect(lines, at == ends, complaint)
    if first < len(words.firsts):
        raise words.fault(first, "follows the last row that the header counts")


def _read_binary(data: bytes, start: int, order: str, element: Element) -> int:
    """Where every list is as long as in the first row, the rows are one table. Otherwise they are walked."""
    lengths, first_end = _walk(data, start, order, element.properties, 1)
    lists = [column for column in element.properties if column.count_type]
    size = first_end - start
    if start + size * element.rows <= len(data):
        fields: list[tuple[Any, ...]] = []
        for column in element.properties:
            fields += [(f"{column.name} count", order + column.count_type)] if column.count_type else []
            fields.append(
                (column.name, order + column.value_type, (lengths[column.name][0],) if column.count_type else ())
            )
        table = np.frombuffer(data, dtype=fields, count=element.rows, offset=start)
        if all((table[f"{column.name} count"] == lengths[column.name][0]).all() for column in lists):
            element.values.update({column.name: table[column.name].reshape(-1) for column in element.properties})
            element.counts.update({column.name: np.repeat(lengths[column.name], element.rows) for column in lists})
            return start + size * element.rows
    if not lists:
        raise ValueError("the rows end early")
    return _read_ragged(data, start, order, element)


def _read_ragged(data: bytes, start: int, order: str, element: Element) -> int:
    lengths, end = _walk(data, start, order, element.properties, element.rows)
    if end > len(data):
        raise ValueError("the rows end early")
    element.counts.update({name: np.array(counts) for name, counts in lengths.items()})
    widths = []
    for column in element.properties:
        counts = element.counts.get(column.name, np.ones(element.rows, dtype=np.int64))
        widths += [np.full(element.rows, _size(column.count_type)), counts * _size(column.value_type)]
    spans = np.column_stack(widths)
    starts = start + np.cumsum(spans).reshape(spans.shape) - spans
    for place, column in enumerate(element.properties):
        picked = np.frombuffer(data, dtype=np.uint8)[ranges(starts[:, 2 * place + 1], spans[:, 2 * place + 1])]
        element.values[column.name] = picked.view(order + column.value_type)
    return end


def _walk(data: bytes, at: int, order: str, properties: list[Property], rows: int) -> tuple[dict[str, list[int]], int]:
    """The length of each list in the next `rows` rows, and where those end."""
    lengths: dict[str, list[int]] = {column.name: [] for column in properties if column.count_type}
    # Counts are read as unsigned, so that a damaged one runs off the end and never backwards.
    steps = [
        (lengths.get(p.name), struct.Struct(order + p.count_type.upper()), _size(p.count_type), _size(p.value_type))
        for p in properties
    ]
    for _ in range(rows):
        for found, counter, count_size, value_size in steps:
            if found is None:
                at += value_size
            else:
                found.append(counter.unpack_from(data, at)[0])
                at += count_size + found[-1] * value_size
    return lengths, at


def _size(code: str) -> int:
    return struct.calcsize(f"<{code}")
