"""What a source states for its own engine, beyond bodies and joints: actuators, sites, sensors, keyframes and more.

Fittings are kept as that format's own elements, since only it can say what they mean. One claim signs them all.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from afb_dag.model.names import WORLD

Section = Literal[
    "option",
    "body",
    "joint",
    "freejoint",
    "contact",
    "coupling",
    "mounted",
    "tendon",
    "equality",
    "actuator",
    "sensor",
    "custom",
    "keyframe",
    "urdf",
]
"""The first six add attributes to an element that the writer makes. `mounted` ones are children of a body."""
Reference = tuple[str, str]
"""The kind and the name of a body, joint, site or other element."""
UNNAMED = "unnamed#"
"""Starts the name of an element that has none in the source, so that others can refer to it."""
OWN_DRIVE = "drive"
"""The tag of an actuator whose joint has a drive of the user's. Only its name and its place in the order are kept."""
_KINDS = {
    **dict.fromkeys(["joint", "jointinparent", "joint1", "joint2"], "joint"),
    **dict.fromkeys(["body", "body1", "body2", "subtree1", "subtree2", "target"], "body"),
    **dict.fromkeys(["site", "site1", "site2", "refsite", "sidesite", "cranksite", "slidersite"], "site"),
    **dict.fromkeys(["tendon", "tendon1", "tendon2"], "tendon"),
    **dict.fromkeys(["geom", "geom1", "geom2"], "geom"),
    **{kind: kind for kind in ("actuator", "camera", "mesh", "plugin", "instance")},
}
_TYPED = {"objname": "objtype", "refname": "reftype"}
_SAME_KIND = {"xbody": "body", "dof": "joint"}


def referred_kinds(attributes: Mapping[str, str]) -> dict[str, str]:
    """What each attribute of an MJCF element that holds another element's name refers to."""
    kinds = {key: _KINDS[key] for key in attributes if key in _KINDS}
    for key, type_key in _TYPED.items():
        if key in attributes:
            kind = attributes.get(type_key, "")
            kinds[key] = _SAME_KIND.get(kind, kind)
    return kinds


@dataclass(frozen=True)
class Fitting:
    """An XML element with all its defaults resolved. One that belongs to a body or joint names it as an attribute."""

    section: Section
    tag: str
    attributes: Mapping[str, str]
    children: tuple["Fitting", ...] = ()
    text: str = ""

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def joint(self) -> str:
        """The joint that it belongs to or acts on, if any."""
        return self.attributes.get("joint") or self.attributes.get("jointinparent", "")

    def kinds(self) -> dict[str, str]:
        """What each attribute that holds another element's name refers to."""
        if self.section == "urdf":
            return {"name": "joint"} if self.tag == "joint" and self.name else {}
        return referred_kinds(self.attributes)

    def references(self) -> Iterator[Reference]:
        yield from ((kind, self.attributes[key]) for key, kind in self.kinds().items())
        for child in self.children:
            yield from child.references()

    def renamed(self, changes: Mapping[Reference, str]) -> "Fitting":
        own = self.attributes
        names = {key: changes.get((kind, own[key]), own[key]) for key, kind in self.kinds().items()}
        children = tuple(child.renamed(changes) for child in self.children)
        return Fitting(self.section, self.tag, {**self.attributes, **names}, children, self.text)

    def setting(self, **attributes: str) -> "Fitting":
        return replace(self, attributes={**self.attributes, **attributes})

    @property
    def kind(self) -> str:
        return self.tag if self.section in ("mounted", "custom", "urdf") else self.section

    def __str__(self) -> str:
        subject = self.name or self.joint or self.attributes.get("body") or self.tag
        return f"{self.kind} {subject.removeprefix(UNNAMED)}"


@dataclass(frozen=True)
class Fittings:
    """In the source's order, which is that of its controls and sensor readings."""

    elements: tuple[Fitting, ...]

    def of(self, *sections: Section) -> list[Fitting]:
        return [element for element in self.elements if element.section in sections]

    def renamed(self, bodies: Mapping[str, str], joints: Mapping[str, str]) -> "Fittings":
        given = (("body", bodies), ("joint", joints))
        changes = {(kind, old): new for kind, names in given for old, new in names.items() if old != new}
        return Fittings(tuple(element.renamed(changes) for element in self.elements)) if changes else self

    def resolved(self, bodies: Iterable[str], joints: Iterable[str]) -> tuple["Fittings", list[Fitting]]:
        """Those that refer only to these bodies and joints and to each other, and the rest.

        A keyframe loses only the entries that it can no longer set.
        """
        given = {("body", WORLD), *(("body", body) for body in bodies), *(("joint", joint) for joint in joints)}
        kept = list(self.elements)
        while True:
            known = given | {(element.kind, element.name) for element in kept}
            whole = [one for one in kept if one.section == "keyframe" or known.issuperset(one.references())]
            if len(whole) == len(kept):
                break
            kept = whole
        remaining = set(map(id, kept))
        lost = [element for element in self.elements if id(element) not in remaining]
        return replace(self, elements=tuple(_within(element, known) for element in kept)), lost

    def summary(self) -> str:
        counts = Counter(element.kind for element in self.elements)
        kinds = ", ".join(f"{kind} ({count})" for kind, count in counts.items())
        return f"Kept from the source, for its own format: {kinds}."


def _within(element: Fitting, known: Collection[Reference]) -> Fitting:
    entries = (child for child in element.children if all(name in known for name in child.references()))
    return replace(element, children=tuple(entries))
