"""Everything in an MJCF that bodies and joints do not hold: it becomes a fitting, or else a warning."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from afb_dag.formats.mjcf.read.canonical import Attributes, Canonical, exact
from afb_dag.formats.mjcf.read.constraints import ItemIds
from afb_dag.formats.mjcf.read.joints import has_one_coordinate
from afb_dag.formats.mjcf.read.keyframes import read_keyframes
from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.multibody.names import listing
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.findings import Finding
from afb_dag.model.fittings import Fitting, Fittings, Section
from afb_dag.model.markup import numbers
from afb_dag.model.names import WORLD
from afb_dag.model.shapes import Convex, Primitive

_PLACING = {"pos", "quat", "fromto", "axisangle", "euler", "xyaxes", "zaxis"}
_FROM_THE_MODEL = {"axis", "size", *_PLACING}
_IN_RECORDS = {
    "body": {"name", "childclass", *_PLACING},
    "joint": {"name", "type", "axis", "range", "limited", "armature", "frictionloss", "group", *_PLACING},
    "geom": {
        *("name", "type", "size", "mesh", "hfield", "fitscale", "mass", "density", "shellinertia", "contype"),
        *("conaffinity", "group", "rgba", "material", "castshadow", "user", *_PLACING),
    },
    "pair": {"name", "geom1", "geom2"},
}
"""The attributes that the other readers consume, or that only show an element."""
_NOT_OF_A_FREE_JOINT = {"type", "axis", "group", "limited", "range", *_PLACING}
_CONTACT = {"friction", "condim", "priority", "solmix", "solref", "solimp", "margin", "gap", "adhesion", "surfacevel"}
_READ_ELSEWHERE = {"compiler", "default", "asset", "worldbody", "inertial", "keyframe", "contact"}
_NOT_PHYSICAL = {"visual", "statistic", "size", "light"}
_SOLVER_KEYS = {
    "solreflimit": "solref_limit",
    "solimplimit": "solimp_limit",
    "solreffriction": "solref_friction",
    "solimpfriction": "solimp_friction",
}
_ONE_INPUT = ("fixed", "affine", "muscle")
_RANGES = ("ctrl", "force", "act", "actuatorfrc", "")
_REFERENCE_GROUP = "5"
_ELEMENT_SECTIONS: tuple[Section, ...] = ("tendon", "actuator", "sensor", "custom")


class FittingReader:
    """A model with actuators keeps even its unstated solver settings, since its controllers are tuned to them."""

    def __init__(
        self, spec: mujoco.MjSpec, model: mujoco.MjModel, layout: ItemIds, colliders: Mapping[int, Convex]
    ) -> None:
        self.findings: list[Finding] = []
        self._model = model
        self._layout = layout
        self._colliders = colliders
        self._source = Canonical(spec)

    def read(self, couplings: Mapping[int, Attributes]) -> Fittings | None:
        """`couplings` says which mimic, loop or latch each equality constraint became."""
        listed = [one for section in self._source.root for one in self._section(section, couplings)]
        referred = {name for one in listed for name in one.references() if one.tag != "contact"}
        in_bodies = [one for placed in self._source.in_bodies() for one in self._in_body(*placed, referred)]
        keyframes = read_keyframes(self._model, self._layout)
        if not any(one.section == "contact" and _CONTACT & one.attributes.keys() for one in in_bodies):
            in_bodies = [one for one in in_bodies if one.section != "contact"]
        stated = Fittings((*self._option(), *in_bodies, *listed))
        elements = [*stated.renamed(self._record_names("body"), self._record_names("joint")).elements, *keyframes]
        if only_here := listing(str(one) for one in elements if _moves_bodies(one)):
            message = f"Only the MJCF can hold these, so the USD and the URDF move without them: {only_here}."
            self.findings.append(Finding("kept_in_mjcf_only", "warning", message, "If they matter, use the MJCF."))
        return Fittings(tuple(elements)) if elements else None

    def _record_names(self, kind: str) -> dict[str, str]:
        names = self._layout.bodies if kind == "body" else self._layout.joints
        return {name: names.get(one.id, name) for (own, name), one in self._source.specs.items() if own == kind}

    def _option(self) -> Iterator[Fitting]:
        option = self._source.root.find("option")
        stated = {} if option is None else exact(option.attrib, self._source.option)
        if self._model.nu:
            stated = {"timestep": numbers(self._model.opt.timestep), "integrator": "Euler"} | stated
        flags = tuple(Fitting("option", flag.tag, flag.attrib) for flag in ([] if option is None else option))
        if stated or flags:
            yield Fitting("option", "option", stated, flags)

    def _section(self, section: Element, couplings: Mapping[int, Attributes]) -> Iterator[Fitting]:
        if section.tag == "equality":
            for index, element in enumerate(section):
                yield from self._equality(element, couplings.get(index))
        elif section.tag == "contact":
            for pair in section.iterfind("pair"):
                self._report("pair", self._source.attributes("pair", pair).keys() - _IN_RECORDS["pair"], "")
        elif section.tag not in (*_ELEMENT_SECTIONS, *_READ_ELSEWHERE, *_NOT_PHYSICAL, "option"):
            self.findings.append(not_represented(f"the <{section.tag}> section"))
        for kind in _ELEMENT_SECTIONS:
            if section.tag == kind:
                yield from (self._listed(kind, element) for element in section)

    def _listed(self, section: Section, element: Element) -> Fitting:
        stated = element.attrib if section == "custom" else self._source.attributes(section, element)
        looks = ("material", "width", "rgba") if element.tag == "fixed" else ("material",)
        stated = _with_limits({key: text for key, text in stated.items() if key not in looks})
        children = [Fitting(section, child.tag, child.attrib) for child in element]
        if section == "actuator":
            stated = self._actuator(stated)
        elif element.tag == "fixed":
            first = self._model.tendon_adr[self._source.specs["tendon", stated["name"]].id]
            children = [one.setting(coef=numbers(self._model.wrap_prm[first + i])) for i, one in enumerate(children)]
        return Fitting(section, element.tag, stated, tuple(children))

    def _actuator(self, stated: Attributes) -> Attributes:
        """On a hinge or slide, its armature and linear damping are in the joint's record."""
        source = self._source.specs["actuator", stated["name"]]
        index = source.id
        if not source.ctrlspec or stated.get("gaintype", "fixed") in _ONE_INPUT:
            # There it is only its class's, or a label that MuJoCo 3 refuses.
            stated.pop("input", None)
        if "biasprm" in stated:
            stated["biasprm"] = numbers(self._model.actuator_biasprm[index, : len(stated["biasprm"].split())])
        stated.pop("inheritrange", None)
        on_joint = stated.keys() & {"joint", "jointinparent"}
        if on_joint and has_one_coordinate(self._model, self._model.actuator_trnid[index, 0]):
            stated.pop("armature", None)
            if higher := stated.pop("damping", "").split()[1:]:
                stated["damping"] = " ".join(["0", *higher])
        return stated

    def _equality(self, element: Element, coupling: Attributes | None) -> Iterator[Fitting]:
        stated = self._source.attributes("equality", element)
        if coupling is None:
            yield Fitting("equality", element.tag, stated)
            return
        index = self._source.specs["equality", stated["name"]].id
        kept = {key for key in ("solref", "solimp") if key in stated or self._model.nu}
        values = {key: numbers(getattr(self._model, f"eq_{key}")[index]) for key in sorted(kept)}
        if element.tag == "joint" and self._model.eq_data[index, 2:5].any():
            values["polycoef"] = numbers(self._model.eq_data[index, :5])
        if values:
            yield Fitting("coupling", element.tag, {**coupling, **values})

    def _in_body(self, body: str, element: Element, style: str, referred: set[tuple[str, str]]) -> Iterator[Fitting]:
        tag = "joint" if element.tag == "freejoint" else element.tag
        if tag not in ("body", "joint", "geom", "site", "camera"):
            if tag not in _READ_ELSEWHERE | _NOT_PHYSICAL:
                self.findings.append(not_represented(f"a body's <{tag}>", body))
            return
        stated = self._source.attributes(tag, element, style, but=_FROM_THE_MODEL)
        index = self._source.specs[tag, stated["name"]].id
        rest = {key: text for key, text in stated.items() if key not in _IN_RECORDS.get(tag, ())}
        if tag == "body" and index in self._layout.bodies:
            self._report("body", rest.keys() & {"mocap"}, stated["name"])
            rest.pop("mocap", None)
            yield from [Fitting("body", tag, {"body": stated["name"], **rest})] * bool(rest)
        elif tag == "joint":
            yield from self._joint(body, index, stated, rest)
        elif tag == "geom":
            if index in self._colliders:
                self._report("geom", rest.keys() - _CONTACT, body)
                yield self._contact(body, index, rest)
            if ("geom", stated["name"]) in referred and self._model.geom_dataid[index] < 0:
                shape = {key: stated[key] for key in ("name", "type") if key in stated}
                inert = {"contype": "0", "conaffinity": "0", "mass": "0", "rgba": "0 0 0 0", "group": _REFERENCE_GROUP}
                yield from [self._mounted(body, "geom", index, shape | inert)] * (shape.get("type") != "plane")
        elif tag != "body":
            yield self._mounted(body, tag, index, rest)

    def _joint(self, body: str, index: int, stated: Attributes, rest: Attributes) -> Iterator[Fitting]:
        model = self._model
        if model.jnt_type[index] == int(mujoco.mjtJoint.mjJNT_FREE):
            kept = {key: text for key, text in stated.items() if key not in _NOT_OF_A_FREE_JOINT and text.strip("0 ")}
            if len(kept) > 1 or model.joint(index).name:
                yield Fitting("freejoint", "joint", {"body": body, **kept})
        elif not has_one_coordinate(model, index):
            self._report("ball joint", rest.keys() - {"damping", "stiffness"}, self._layout.joints[index])
        else:
            rest.pop("springdamper", None)
            if higher := rest.pop("damping", "").split()[1:]:
                rest["damping"] = " ".join(higher)
            at = model.jnt_qposadr[index]
            angles = {"ref": model.qpos0[at], "springref": model.qpos_spring[at]}
            rest |= {key: numbers(value) for key, value in angles.items() if key in rest}
            source = self._source.specs["joint", stated["name"]]
            rest |= {key: numbers(getattr(source, own)) for key, own in _SOLVER_KEYS.items() if key in rest or model.nu}
            yield from [Fitting("joint", "joint", {"joint": stated["name"], **_with_limits(rest)})] * bool(rest)

    def _contact(self, body: str, geom: int, rest: Attributes) -> Fitting:
        """A collider's values, with a box around it by which the item's own shapes can find it."""
        shape = self._colliders[geom]
        axes = shape.body_from_shape[:3, :3] if isinstance(shape, Primitive) else np.eye(3)
        points = convex_points(shape, segments=8) @ axes
        low = points.min(axis=0)
        high = points.max(axis=0)
        box = {"pos": axes @ (low + high) / 2, "quat": quaternion_from_rotation(axes), "size": (high - low) / 2}
        values = {key: text for key, text in rest.items() if key in _CONTACT}
        if "friction" in values:
            values["friction"] = numbers(self._model.geom_friction[geom])
        return Fitting("contact", "geom", {"body": body, **values, **{key: numbers(box[key], 6) for key in box}})

    def _mounted(self, body: str, tag: str, index: int, stated: Attributes) -> Fitting:
        prefix = "cam" if tag == "camera" else tag
        placed = ("pos", "quat") if tag == "camera" else ("pos", "quat", "size")
        kept = {key: text for key, text in stated.items() if key not in {"material", *_PLACING}}
        kept |= {key: numbers(getattr(self._model, f"{prefix}_{key}")[index]) for key in placed}
        return Fitting(
            "mounted", tag, kept if body == WORLD and 0 not in self._layout.bodies else {"body": body} | kept
        )

    def _report(self, what: str, keys: set[str], place: str) -> None:
        self.findings += [not_represented(f"a {what}'s `{key}`", place) for key in sorted(keys)]


def _moves_bodies(fitting: Fitting) -> bool:
    """Whether it exerts a force at a control of zero for which no drive or coupling stands."""
    if fitting.section == "tendon":
        return bool(fitting.attributes.keys() & {"range", "stiffness", "damping", "frictionloss", "armature"})
    return fitting.section == "equality" or bool(fitting.attributes.keys() & {"gravcomp", "polycoef", "springyield"})


def _with_limits(stated: Attributes) -> Attributes:
    """A range limits unless the source says otherwise, which must not depend on the scene that includes the file."""
    ranged = [kind for kind in _RANGES if any(map(float, stated.get(f"{kind}range", "").split()))]
    return stated | {f"{kind}limited": "true" for kind in ranged if stated.get(f"{kind}limited", "auto") == "auto"}
