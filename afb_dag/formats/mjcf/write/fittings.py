"""A source's fittings under the model's names, as each part of the writer looks them up."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from afb_dag.formats.exported import ExportedItem
from afb_dag.model.fittings import OWN_DRIVE, UNNAMED, Fitting, Fittings, Section
from afb_dag.model.joints import Mechanism
from afb_dag.model.names import WORLD

_ENDS = ("joint1", "joint2", "body1", "body2")


class Stated:
    """The attributes that the source adds to each body, free joint and joint, and the elements that it brings."""

    def __init__(self, item: ExportedItem) -> None:
        self._fittings = (item.mechanism.fittings or Fittings(())).renamed(item.names, {})
        self.bodies = {one.attributes["body"]: _without(one, "body") for one in self.of("body")}
        self.free_joints = {one.attributes["body"]: _without(one, "body") for one in self.of("freejoint")}
        self.joints = {one.joint: _without(one, "joint") for one in self.of("joint")}
        self.references = {name: float(own["ref"]) for name, own in self.joints.items() if "ref" in own}
        self.actuated = {one.joint for one in self.of("actuator") if one.tag != OWN_DRIVE}
        self._couplings = {tuple(map(one.attributes.get, _ENDS)): _without(one, *_ENDS) for one in self.of("coupling")}
        self._mounted: dict[str, list[Element]] = {}
        for one in self.of("mounted"):
            self._mounted.setdefault(one.attributes.get("body", WORLD), []).append(
                Element(one.tag, _without(one, "body"))
            )

    def of(self, *sections: Section) -> list[Fitting]:
        return self._fittings.of(*sections)

    def mounted(self, body: str) -> list[Element]:
        """Its sites and cameras, and the geoms that tendons or sensors refer to."""
        return self._mounted.get(body, [])

    def coupling(self, constraint: Mapping[str, str]) -> dict[str, str]:
        """What it adds to the mimic, loop or latch with these attributes."""
        return self._couplings.get(tuple(map(constraint.get, _ENDS)), {})

    def with_solver(self, mechanism: Mechanism) -> tuple[str, ...]:
        """The joints and latches to which it gives a `solref` or a `solimp`."""
        latches = {latch.name: self.coupling({"joint1": latch.joint}) for latch in mechanism.latches}
        return tuple(name for name, own in (self.joints | latches).items() if any(key.startswith("sol") for key in own))


def drop_stand_in_names(root: Element) -> None:
    """An element that has no name in the source has one in the records, by which keyframes refer to it."""
    for element in root.iter():
        if element.get("name", "").startswith(UNNAMED):
            del element.attrib["name"]


def _without(fitting: Fitting, *owners: str) -> dict[str, str]:
    return {key: text for key, text in fitting.attributes.items() if key not in owners}
