"""Numbers, names and frames in URDF elements. A fault names its line."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from lxml import etree

from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.geometry.frames import frame, rotation_from_quaternion, rotation_from_rpy
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError

Element: TypeAlias = etree._Element
CALLED = "afb-called"


def invalid(element: Element, problem: str, remedy: str = "Correct that line.") -> InputError:
    """The root of a tree that was made from another format says what to call its lines."""
    called = element.getroottree().getroot().get(CALLED, "the URDF")
    return InputError("invalid_urdf", f"Line {element.sourceline} of {called}: {problem}.", remedy)


def tag(element: Element) -> str:
    """The name as it is written, such as `drake:capsule`, whether or not the prefix is bound."""
    name = str(element.tag).rpartition("}")[2]
    return f"{element.prefix}:{name}" if element.prefix else name


def text(element: Element, attribute: str) -> str:
    if not (value := element.get(attribute)):
        raise invalid(element, f"<{tag(element)}> has no `{attribute}`")
    return str(value)


def child(element: Element, name: str) -> Element:
    if (found := element.find(name)) is None:
        raise invalid(element, f"<{tag(element)}> has no <{name}>")
    return found


def numbers(element: Element | None, attribute: str, default: Sequence[float]) -> Floats:
    """As many finite numbers as `default` has."""
    if element is None or not element.get(attribute, "").strip():
        return np.array(default, dtype=np.float64)
    return required_numbers(element, attribute, len(default))


def required_numbers(element: Element, attribute: str, count: int) -> Floats:
    written = text(element, attribute)
    try:
        values = [float(word.rstrip(",") if count > 1 else word) for word in written.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) < LARGEST_COORDINATE for value in values):
        wanted = "a number" if count == 1 else f"{count} numbers with spaces between them"
        raise invalid(element, f'`{attribute}` of <{tag(element)}> must be {wanted}, not "{written}"')
    return np.array(values)


def number(element: Element | None, attribute: str, default: float = 0.0) -> float:
    return float(numbers(element, attribute, [default])[0])


def origin(element: Element) -> Floats:
    """The frame in an element's <origin>. URDF 1.1 may give a quaternion in place of the angles."""
    stated = element.find("origin")
    position = numbers(stated, "xyz", [0, 0, 0])
    if stated is None or "quat_xyzw" not in stated.attrib:
        return frame(rotation_from_rpy(numbers(stated, "rpy", [0, 0, 0])), position)
    quaternion = numbers(stated, "quat_xyzw", [0, 0, 0, 1])
    if not quaternion.any() or numbers(stated, "rpy", [0, 0, 0]).any():
        raise invalid(stated, "an <origin> has a quaternion of zero, or has both `rpy` and `quat_xyzw`")
    return frame(rotation_from_quaternion(np.roll(quaternion, 1)), position)
