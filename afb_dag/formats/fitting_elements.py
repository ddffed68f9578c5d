"""A fitting as XML, for the MJCF and the URDF."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from afb_dag.model.fittings import Fitting


def fitting_element(fitting: Fitting, added: Mapping[str, str] | None = None) -> Element:
    element = Element(fitting.tag, {**fitting.attributes, **(added or {})})
    element.text = fitting.text or None
    element.extend(map(fitting_element, fitting.children))
    return element
