"""The XML of COLLADA and 3MF files, and the numbers in it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed
from afb_dag.formats.meshes.words import plain_numbers

Element: TypeAlias = etree._Element
_LONG_TEXT = 4000
"""From this many letters on, Arrow reads numbers sooner than Python does."""


def parse_mesh_xml(data: bytes) -> Element:
    """Unlike a robot description's, a mesh's text nodes can pass libxml2's usual limit of 10 MB."""
    parser = etree.XMLParser(huge_tree=True, remove_comments=True, remove_pis=True, resolve_entities=False)
    try:
        return etree.fromstring(data.lstrip().rstrip(b"\0") if data.lstrip().startswith(b"<?") else data, parser)
    except etree.XMLSyntaxError as error:
        raise malformed(f"The file is not valid XML, or is cut short: {error.msg}.") from error


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def numbers(words: Sequence[str], owner: Element, dtype: type = np.float64, count: int | None = None) -> NDArray[Any]:
    where = f"<{local_name(owner)}> on line {owner.sourceline}"
    if count is not None and len(words) != count:
        raise malformed(f"{where} has {len(words):,} numbers where {count:,} belong.")
    try:
        return np.array(words, dtype=dtype)
    except (ValueError, OverflowError) as error:
        raise malformed(f"{where} holds something that is not a number: {error}.") from error


def text_numbers(element: Element, dtype: type = np.float64, count: int | None = None) -> NDArray[Any]:
    """3ds Max writes COLLADA with its user's decimal comma. Only spaces separate numbers, so that is not ambiguous."""
    text = (element.text or "").replace(",", ".")
    found = plain_numbers(text.encode(), dtype) if count is None and len(text) > _LONG_TEXT else None
    return numbers(text.split(), element, dtype, count) if found is None else found


def columns(parent: Element, names: Sequence[str], dtype: type) -> NDArray[Any]:
    """These attributes of every child, side by side.

    lxml makes a Python string of each value that it is asked for. Its own XML has one spelling, and is scanned sooner.
    """
    text = etree.tostring(parent)
    characters = np.frombuffer(text, dtype=np.uint8)
    quotes = np.flatnonzero(characters == ord('"')).astype(np.int32)
    count = len(parent)
    found = []
    for name in names:
        opening = np.arange(len(quotes) - 1)
        for back, letter in enumerate(f" {name}="[::-1].encode(), start=1):
            opening = opening[characters[quotes[opening] - back] == letter]
        column = plain_numbers(text, dtype, np.column_stack([quotes[opening] + 1, quotes[opening + 1]]).ravel())
        if column is None or len(column) != count:
            column = numbers(parent.xpath(f"*/@{name}", smart_strings=False), parent, dtype, count)
        found.append(column)
    return np.column_stack(found)


def integer(element: Element, attribute: str, default: int = 0) -> int:
    return int(numbers([element.get(attribute, str(default))], element, np.int64)[0])
