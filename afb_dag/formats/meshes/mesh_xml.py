"""The XML of COLLADA and 3MF files, and the numbers in it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed

Element: TypeAlias = etree._Element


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
    return numbers((element.text or "").replace(",", ".").split(), element, dtype, count)


def integer(element: Element, attribute: str, default: int = 0) -> int:
    return int(numbers([element.get(attribute, str(default))], element, np.int64)[0])
