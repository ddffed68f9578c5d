"""PLY's container: a header that declares elements, then their rows. trimesh reads the rows.

trimesh takes a short row or a missing one for a whole file, so the rows are checked here. It cannot read binary
lists of differing lengths, which Blender writes for a mix of triangles and quads, so those become text first.
"""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed, truncated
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
        _read_binary_rows(data[start:], encoding, elements)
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
        for column in element.columns:
            words.expect(lines, used < words.counts[lines], complaint)
            if column.count_type:
                used += words.integers(words.firsts[lines] + used).clip(0, words.counts[lines])
            used += 1
        words.expect(lines, used == words.counts[lines], complaint)
    if first < len(words.firsts):
        raise words.fault(first, "follows the last row that the header counts")
    if elements:
        _load("ascii", elements, words.number_lines())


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


def _read_binary_rows(body: bytes, encoding: str, elements: dict[str, Element]) -> None:
    with suppress(ValueError, TypeError, OverflowError):
        return _load(encoding, elements, body)
    return _load("ascii", elements, _as_text(body, BYTE_ORDERS[encoding], elements))


def _as_text(body: bytes, order: str, elements: dict[str, Element]) -> bytes:
    stream = io.BytesIO(body)

    def take(kind: str, count: int = 1) -> tuple[Any, ...]:
        layout = struct.Struct(f"{order}{count}{np.dtype(kind).char.replace('l', 'q').replace('L', 'Q')}")
        return layout.unpack(stream.read(min(layout.size, len(body))))

    lines = []
    for name, element in elements.items():
        try:
            for _ in range(element.rows):
                row: list[Any] = []
                for column in element.columns:
                    count = take(column.count_type) if column.count_type else ()
                    row += count + take(column.value_type, *count)
                lines.append(" ".join(map(repr, row)))
        except struct.error as error:
            raise truncated(f"it does not hold the {element.rows:,} {name} rows that it promises") from error
    if (surplus := stream.read()).strip(b"\0\r\n "):
        raise malformed(f"The file has {len(surplus):,} more bytes than its header accounts for.")
    return "\n".join(lines).encode()


def _load(encoding: str, elements: dict[str, Element], body: bytes) -> None:
    """Under names that it does not know, trimesh hands the rows back without splitting polygons into fans."""
    from trimesh.exchange.ply import load_ply

    header = ["ply", f"format {encoding} 1.0"]
    for number, element in enumerate(elements.values()):
        header.append(f"element e{number} {element.rows}")
        for place, column in enumerate(element.columns):
            widest = "float64" if column.value_type.startswith("float") else "int64"
            kind = widest if encoding == "ascii" else column.value_type
            header.append(f"property {f'list {column.count_type} ' if column.count_type else ''}{kind} c{place}")
    with np.errstate(invalid="ignore"):
        loaded = load_ply(io.BytesIO("\n".join([*header, "end_header\n"]).encode() + body), skip_materials=True)
    for element, raw in zip(elements.values(), loaded["metadata"]["_ply_raw"].values(), strict=True):
        for place, column in enumerate(element.columns):
            _keep(element, column, raw["data"][f"c{place}"])


def _keep(element: Element, column: PlyProperty, rows: NDArray[Any]) -> None:
    if rows.dtype.names:
        counts = rows["f0"].astype(np.int64)
        values = rows["f1"].reshape(-1)
        if (counts != counts[0]).any():
            raise ValueError("the lists differ in length")
    elif rows.dtype.hasobject:
        counts = np.array([len(row) for row in rows])
        values = np.concatenate(list(rows))
    else:
        counts = np.full(element.rows, rows.size // element.rows)
        values = rows.reshape(-1)
    element.values[column.name] = values
    if column.count_type:
        element.counts[column.name] = counts
