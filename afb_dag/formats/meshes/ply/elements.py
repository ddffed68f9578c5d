"""PLY's container: a header that declares elements, then their rows.

trimesh is not used. It takes a short row or a missing one for a whole file, and cannot read binary lists of differing
lengths, which Blender writes for a mix of triangles and quads.
"""

import re
import struct
from array import array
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
    "char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16", "int": "int32", "uint": "uint32",
    "float": "float32", "double": "float64",
}  # fmt: skip
TYPES |= {name: name for name in (*TYPES.values(), "int64", "uint64")}
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class PlyProperty:
    """One of an element's properties. Types have numpy's names, and only a list has a `count_type`."""

    name: str
    value_type: str
    count_type: str = ""


@dataclass(frozen=True, eq=False)
class Element:
    """`values` has each column's numbers. A list's are joined, and `counts` has its length in each row."""

    rows: int
    columns: list[PlyProperty] = field(default_factory=list)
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
    encoding, elements, comments = _parse_header(header)
    if encoding == "ascii":
        read_text_rows(Words(utf8(data[end.end() :]), first_line=len(header) + 2), elements)
    else:
        # A line feed after a bare carriage return is data, where that is how the header's other lines end.
        start = end.end() - (end[1] == b"\r\n" and b"\n" not in data[: end.start() + 1])
        _read_binary_rows(memoryview(data)[start:], BYTE_ORDERS[encoding], elements)
    return elements, comments


def read_text_rows(words: Words, elements: dict[str, Element]) -> None:
    """Fills in the elements, each from as many lines as it has rows."""
    first = 0
    for name, element in elements.items():
        if first + element.rows > len(words.firsts):
            raise truncated(f"it does not hold the {element.rows:,} {name} lines that it promises")
        lines = np.arange(first, first + element.rows)
        first += element.rows
        complaint = f"does not have the numbers that the header declares for a {name}"
        used = np.zeros(element.rows, dtype=np.int64)
        places = []
        for column in element.columns:
            words.expect(lines, used < words.counts[lines], complaint)
            starts = words.firsts[lines] + used
            used += 1
            if column.count_type:
                counts = element.counts[column.name] = words.integers(starts).clip(0, words.counts[lines])
                used += counts
                words.expect(lines, used <= words.counts[lines], complaint)
            places.append(ranges(starts + 1, counts) if column.count_type else starts)
        words.expect(lines, used == words.counts[lines], complaint)
        for column, place in zip(element.columns, places, strict=True):
            # Some exporters write a decimal point in what they declare as integers.
            with np.errstate(invalid="ignore"):
                kind = np.float64 if column.value_type.startswith("float") else np.int64
                element.values[column.name] = words.floats(place).astype(kind, copy=False)
    if first < len(words.firsts):
        raise words.fault(first, "follows the last row that the header counts")


def _parse_header(lines: list[str]) -> tuple[str, dict[str, Element], list[str]]:
    encoding = None
    elements = {}
    comments = []
    current = Element(0)
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case ["format", name, *_] if name in BYTE_ORDERS:
                encoding = name
            case ["element", name, rows] if rows.isdecimal():
                current = elements[name] = Element(int(rows))
            case ["property", "list", count, value, name] if count in TYPES and value in TYPES:
                current.columns.append(PlyProperty(name, TYPES[value], TYPES[count]))
            case ["property", value, name] if value in TYPES:
                current.columns.append(PlyProperty(name, TYPES[value]))
            case ["format" | "element" | "property", *_]:
                raise malformed(f"Line {number} of the PLY header, {line.strip()[:80]!r}, is not valid.")
            case ["comment", _, *_]:
                comments.append(line.split(maxsplit=1)[1].strip())
    if encoding is None:
        raise malformed("The PLY header has no `format` line.")
    return encoding, {name: each for name, each in elements.items() if each.rows and each.columns}, comments


def _read_binary_rows(body: memoryview, order: str, elements: dict[str, Element]) -> None:
    for name, element in elements.items():
        try:
            body = body[_read_equal_rows(body, order, element) or _read_unequal_rows(body, order, element) :]
        except (struct.error, ValueError, OverflowError) as error:
            raise truncated(f"it does not hold the {element.rows:,} {name} rows that it promises") from error
    if bytes(body).strip(b"\0\r\n "):
        raise malformed(f"The file has {len(body):,} more bytes than its header accounts for.")


def _read_equal_rows(body: memoryview, order: str, element: Element) -> int:
    """Reads the rows if each has lists as long as the first has, and returns their bytes. Otherwise returns 0."""
    starts, lengths, size = _walk(body, order, element, 1)
    if size * element.rows > len(body):
        return 0
    for column, (start,), (length,) in zip(element.columns, starts, lengths, strict=True):
        kind = _stored(order, column.value_type)
        if column.count_type:
            counter = _stored(order, column.count_type)
            if (np.ndarray(element.rows, counter, body, start - counter.itemsize, size) != length).any():
                return 0
            element.counts[column.name] = np.full(element.rows, length)
        values = np.ndarray((element.rows, length), kind, body, start, (size, kind.itemsize))
        element.values[column.name] = values.astype(column.value_type).reshape(-1)
    return size * element.rows


def _read_unequal_rows(body: memoryview, order: str, element: Element) -> int:
    starts, lengths, size = _walk(body, order, element, element.rows)
    for column, first_bytes, counts in zip(element.columns, starts, lengths, strict=True):
        kind = _stored(order, column.value_type)
        held = np.frombuffer(body, np.uint8)[ranges(first_bytes, counts * kind.itemsize)]
        element.values[column.name] = held.view(kind).astype(column.value_type)
        if column.count_type:
            element.counts[column.name] = counts
    return size


def _walk(body: memoryview, order: str, element: Element, rows: int) -> tuple[Ints, Ints, int]:
    """For each column and row, where its values start and how many there are; and the bytes of those rows."""
    steps = [
        (_counter(order, column.count_type) if column.count_type else None, np.dtype(column.value_type).itemsize)
        for column in element.columns
    ]
    if rows * sum(counter.size if counter else size for counter, size in steps) > len(body):
        raise ValueError("even empty lists would not fit")
    found = array("q")
    place = 0
    for _ in range(rows):
        for counter, size in steps:
            count = 1
            if counter:
                count = int(counter.unpack_from(body, place)[0])
                place += counter.size
            found.extend((place, count))
            place += count * size
    starts, lengths = np.frombuffer(found, np.int64).reshape(rows, -1, 2).T
    if place > len(body) or lengths.min() < 0:
        raise ValueError("a list does not fit")
    return starts, lengths, place


def _stored(order: str, kind: str) -> np.dtype[Any]:
    return np.dtype(order + np.dtype(kind).char)


def _counter(order: str, kind: str) -> struct.Struct:
    """numpy's `l` has eight bytes, and struct's has four."""
    return struct.Struct(order + np.dtype(kind).char.replace("l", "q").replace("L", "Q"))
