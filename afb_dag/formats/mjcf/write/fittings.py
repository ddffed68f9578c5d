"""Puts a source's fittings into a model, in place of the drives and tendons that stand for them elsewhere."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.fitting_elements import fitting_element
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import MECHANISM
from afb_dag.formats.mjcf.write.keyframes import add_keyframes
from afb_dag.formats.mjcf.write.source_contacts import source_contacts
from afb_dag.model.fittings import OWN_DRIVE, UNNAMED, WORLD, Fitting, Fittings
from afb_dag.model.markup import add, document, floats, numbers
from afb_dag.model.settings.runtime import Runtime

_OPTION_KEYS = {"timestep_s": "timestep", "friction_combination": "fricmix", "speculative_contacts": "speculative"}
"""Where MuJoCo's name is not the runtime's."""
_IDENTITY = (0, 0, 0, 1, 0, 0, 0)
_ROUNDING = 1e-10
_ENDS = ("joint1", "joint2", "body1", "body2")


def with_fittings(xml: str, item: ExportedItem, runtime: Runtime) -> str:
    """`xml` is the item's model under that runtime. A setting that the runtime changes wins over the source's."""
    if not item.mechanism.fittings:
        return xml
    fittings = item.mechanism.fittings.renamed(item.names, {})
    names = Names(item.model_name, item.names)
    root = fromstring(xml)
    bodies = {WORLD: _section(root, "worldbody")} | {body.attrib["name"]: body for body in root.iter("body")}
    _set_options(_section(root, "option"), fittings, runtime)
    style = {"class": names.in_item(MECHANISM)}
    _set_bodies(bodies, fittings, style)
    references = _set_joints(root, fittings)
    _set_couplings(root, fittings)
    contacts = source_contacts(item)
    for geom in root.iter("geom"):
        geom.attrib |= contacts.get(geom.get("name", ""), {})
    _add_actuators(root, fittings, references, style)
    for fitting in fittings.of("equality", "sensor", "custom"):
        _section(root, fitting.section).append(fitting_element(fitting, style if fitting.section == "equality" else {}))
    if fittings.of("option"):
        _rejoin_series(root)
    add_keyframes(root, fittings.of("keyframe"))
    for element in root.iter():
        if element.get("name", "").startswith(UNNAMED):
            del element.attrib["name"]
    root[:] = [section for section in root if len(section) or section.attrib or section.tag == "option"]
    return document(root)


def _section(root: Element, tag: str) -> Element:
    return add(root, tag) if (found := root.find(tag)) is None else found


def _set_options(option: Element, fittings: Fittings, runtime: Runtime) -> None:
    chosen = {_OPTION_KEYS.get(key, key) for key, value in runtime if value != getattr(Runtime(), key)}
    for fitting in fittings.of("option"):
        for element, stated in [(option, fitting), *((_section(option, one.tag), one) for one in fitting.children)]:
            element.attrib |= {key: text for key, text in stated.attributes.items() if key not in chosen}


def _own(fitting: Fitting, *owners: str) -> dict[str, str]:
    return {key: text for key, text in fitting.attributes.items() if key not in owners}


def _set_bodies(bodies: Mapping[str, Element], fittings: Fittings, style: dict[str, str]) -> None:
    parents = {child: body for body in bodies.values() for child in body}
    taken = {site.get("name") for body in bodies.values() for site in body.iterfind("site")}
    for fitting in fittings.of("body", "freejoint", "mounted"):
        body = bodies[fitting.attributes.get("body", WORLD)]
        stated = _own(fitting, "body")
        if fitting.section == "body":
            body.attrib |= stated
        elif fitting.section == "freejoint":
            for joint in [*body.iterfind("freejoint"), *parents[body].iterfind("freejoint")]:
                joint.attrib |= stated
                if stated.keys() != {"name"}:
                    joint.tag = "joint"
                    joint.attrib = {
                        "type": "free",
                        "damping": "0",
                        "armature": "0",
                        "frictionloss": "0",
                        **style,
                        **stated,
                    }
        elif fitting.name not in taken:
            body.insert(sum(child.tag != "body" for child in body), Element(fitting.tag, stated))


def _set_joints(root: Element, fittings: Fittings) -> dict[str, float]:
    """Returns each joint's `ref`, which makes its coordinate the source's again."""
    joints = {joint.get("name"): joint for joint in root.iterfind(".//body/joint")}
    for actuator in fittings.of("actuator"):
        if actuator.tag != OWN_DRIVE and (joint := joints.get(actuator.joint)) is not None:
            # The record's effort limit only sums up what these actuators state themselves.
            joint.attrib = {key: text for key, text in joint.items() if not key.startswith("actuatorfrc")}
    references = {}
    for fitting in fittings.of("joint"):
        name = fitting.joint
        joint = joints[name]
        stated = _own(fitting, "joint")
        if "damping" in stated:
            stated["damping"] = f"{joint.get('damping')} {stated['damping']}"
        references[name] = float(stated.get("ref", 0))
        if references[name] and "range" in joint.attrib:
            stated["range"] = numbers(floats(joint.attrib["range"]) + references[name])
        joint.attrib |= stated
        if stated.keys() & {"ref", "springref"} and root.find("compiler") is None:
            root.insert(0, Element("compiler", angle="radian"))
    return references


def _rejoin_series(root: Element) -> None:
    """Gives a body back all its joints. The bare frames between them would weigh a little, and drag in a fluid."""
    for frame in reversed(list(root.iter("body"))):
        if [child.tag for child in frame] != ["inertial", "joint", "body"]:
            continue
        _, joint, body = frame
        coincide = np.allclose(floats(f"{body.get('pos')} {body.get('quat')}"), _IDENTITY, atol=_ROUNDING)
        if coincide and frame.get("name") == f"{joint.get('name')}_frame" and body.find("joint") is not None:
            frame.attrib = body.attrib | {key: frame.attrib[key] for key in ("pos", "quat")}
            frame[:] = [joint, *body]


def _set_couplings(root: Element, fittings: Fittings) -> None:
    couplings = {tuple(map(one.attributes.get, _ENDS)): _own(one, *_ENDS) for one in fittings.of("coupling")}
    for constraint in root.iterfind("equality/*"):
        constraint.attrib |= couplings.get(tuple(map(constraint.get, _ENDS)), {})


def _add_actuators(root: Element, fittings: Fittings, references: Mapping[str, float], style: dict[str, str]) -> None:
    """The source's come first and in its order. A user's drive takes the place and name of what it replaces."""
    actuators = _section(root, "actuator")
    drives = {element.get("joint") or element.attrib["name"]: element for element in actuators}
    if tendons := fittings.of("tendon"):
        _section(root, "tendon")[:] = [fitting_element(tendon, style) for tendon in tendons]
        drives = {joint: element for joint, element in drives.items() if "joint" in element.attrib}
    for joint, reference in references.items():
        if reference and joint in drives:
            bias = floats(drives[joint].attrib["biasprm"])
            drives[joint].set("biasprm", numbers(bias - np.array([bias[1] * reference, 0, 0])))
    kept = list(_kept(fittings, drives, style))
    stood_for = {one.joint for one in fittings.of("actuator")}
    stood_for |= {one.joint for one in fittings.of("joint") if "stiffness" in one.attributes}
    actuators[:] = kept + [element for joint, element in drives.items() if joint not in stood_for]


def _kept(fittings: Fittings, drives: Mapping[str, Element], style: dict[str, str]) -> Iterator[Element]:
    for fitting in fittings.of("actuator"):
        if fitting.tag != OWN_DRIVE:
            yield fitting_element(fitting, style)
        elif (drive := drives.get(fitting.joint)) is not None:
            drive.attrib |= fitting.attributes
            yield drive
