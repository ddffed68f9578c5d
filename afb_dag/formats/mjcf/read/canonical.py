"""A model as MuJoCo itself writes it, which has every attribute that differs from the engine's default, and no other.

So whatever a reader does not take from here is known to be left out, in any version of MuJoCo.
"""

from collections.abc import Collection, Iterator
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import mujoco
import numpy as np

from afb_dag.model.fittings import UNNAMED
from afb_dag.model.markup import numbers
from afb_dag.model.names import WORLD

_SPEC_LISTS = {
    "body": "bodies",
    "joint": "joints",
    "geom": "geoms",
    "site": "sites",
    "camera": "cameras",
    "tendon": "tendons",
    "equality": "equalities",
    "actuator": "actuators",
    "sensor": "sensors",
    "pair": "pairs",
}
_DEFAULT_TAGS = {"actuator": "general"}
_SIX_DIGITS = 1e-5
Attributes = dict[str, str]


class Canonical:
    """Gives every element a name first, so `model` must have been read or compiled before."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self.specs: dict[tuple[str, str], Any] = {}
        for kind, plural in _SPEC_LISTS.items():
            for element in getattr(spec, plural):
                element.name = element.name or f"{UNNAMED}{element.id}"
                self.specs[kind, element.name] = element
        self.option = spec.option
        self.root = fromstring(spec.to_xml())
        self._classes: dict[str, dict[str, Attributes]] = {"main": {}}
        for default in self.root.iterfind("default"):
            self._add_class(default, {})

    def attributes(
        self, kind: str, element: Element, inherited_class: str = "main", but: Collection[str] = ()
    ) -> Attributes:
        """With those of its class, and with all the digits that the source gives, `but` for some."""
        style = self._classes[element.get("class", inherited_class)].get(_DEFAULT_TAGS.get(kind, kind), {})
        merged = _overlaid(style, element)
        wanted = {key: text for key, text in merged.items() if key != "class" and key not in but}
        return exact(wanted, self.specs[kind, merged["name"]])

    def in_bodies(self) -> Iterator[tuple[str, Element, str]]:
        """Each element below the world, with the name of the body that holds it and the class that it inherits."""
        stack = [(WORLD, child, "main") for world in self.root.iterfind("worldbody") for child in reversed(world)]
        while stack:
            body, element, style = stack.pop()
            if element.tag != "frame":
                yield body, element, style
            if element.tag in ("body", "frame"):
                holder = element.attrib["name"] if element.tag == "body" else body
                stack += [(holder, child, element.get("childclass", style)) for child in reversed(element)]

    def _add_class(self, default: Element, inherited: dict[str, Attributes]) -> None:
        own = {each.tag: _overlaid(inherited.get(each.tag, {}), each) for each in default if each.tag != "default"}
        self._classes[default.get("class", "main")] = inherited | own
        for child in default.iterfind("default"):
            self._add_class(child, inherited | own)


def exact(attributes: Attributes, source: object) -> Attributes:
    """MuJoCo writes six digits. Where `source` has the same numbers under an attribute's name, they are taken."""
    restored = dict(attributes)
    for key, text in attributes.items():
        if _is_numeric(text) and isinstance(held := getattr(source, key, None), float | np.ndarray):
            written = [float(word) for word in text.split()]
            values = ([held] if isinstance(held, float) else held.ravel().tolist())[: len(written)]
            pairs = zip(values, written, strict=False)
            if len(values) == len(written) and all(abs(own - six) <= _SIX_DIGITS * abs(six) for own, six in pairs):
                restored[key] = numbers(values)
    return restored


def _overlaid(inherited: Attributes, element: Element) -> Attributes:
    """A short list of numbers keeps the rest of the inherited one."""
    merged = inherited | element.attrib
    for key in inherited.keys() & element.attrib.keys():
        if _is_numeric(merged[key]):
            own = merged[key].split()
            merged[key] = " ".join(own + inherited[key].split()[len(own) :])
    return merged


def _is_numeric(text: str) -> bool:
    return text.lstrip("-")[:1].isdigit()
