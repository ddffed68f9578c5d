"""XML elements with numeric attributes, for MJCF and URDF."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from afb_dag.model.arrays import Floats

DIGITS = 12
"""Enough that a thin plate's moments still meet the triangle inequality when read back; MuJoCo's own six are not."""


def numbers(values: object, digits: int = DIGITS) -> str:
    if isinstance(values, float):
        return f"{values + 0.0:.{digits}g}"
    flat = (np.asarray(values, dtype=np.float64).ravel() + 0.0).tolist()
    return " ".join([f"%.{digits}g"] * len(flat)) % tuple(flat)


def floats(text: str) -> Floats:
    return np.array(text.split(), np.float64)


def set_attributes(element: Element, /, **attributes: object) -> Element:
    """Attributes that are None are left out, and a trailing underscore frees a Python keyword."""
    element.attrib |= {key.removesuffix("_"): _text(value) for key, value in attributes.items() if value is not None}
    return element


def add(parent: Element, tag: str, /, **attributes: object) -> Element:
    return set_attributes(SubElement(parent, tag), **attributes)


def document(root: Element) -> str:
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else numbers(value)
