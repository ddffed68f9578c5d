"""What a URDF states beyond links and joints: it is read, kept as a fitting, or else named in a warning."""

import re
from collections.abc import Iterator
from dataclasses import replace

from afb_dag.formats.multibody.findings import not_represented, scene_left_out
from afb_dag.formats.urdf.read.values import CALLED, Element, invalid, number, tag
from afb_dag.model.findings import Finding
from afb_dag.model.fittings import Fitting, Fittings
from afb_dag.model.joints import Joint

_KEPT = ("transmission", "ros2_control")
_READ = {
    "robot": "@name @version link joint material gazebo drake:collision_filter_group transmission ros2_control",
    "link": "@name inertial visual collision contact gazebo",
    "inertial": "origin mass inertia",
    "mass": "@value",
    "inertia": "@ixx @ixy @ixz @iyy @iyz @izz",
    "origin": "@xyz @rpy @quat_xyzw",
    "collision": "@name origin geometry material",
    "contact": "lateral_friction",
    "gazebo": "@reference mu1 mu2 material visual",
    "joint": "@name @type parent child origin axis limit dynamics mimic",
    "axis": "@xyz",
    "limit": "@lower @upper @effort @velocity",
    "dynamics": "@damping @friction @armature",
    "mimic": "@joint @multiplier @offset",
}
"""The attributes and children of each element that are consumed. One that is no key here is consumed whole."""
_CONTROLLERS = ("safety_controller", "calibration", "plugin", "sensor", "provideFeedback")
"""They belong to the robot's software, and move nothing by themselves."""
_DRAKE = "drake:"


def unread_findings(robot: Element) -> list[Finding]:
    unread = list(_unread(robot))
    findings = scene_left_out(f"<{name}>" for _, name in unread if name in _CONTROLLERS)
    for owner, name in unread:
        if name not in _CONTROLLERS:
            what = f"`{name[1:]}`" if name.startswith("@") else f"<{name}>"
            findings.append(not_represented(f"what the URDF states in a <{tag(owner)}>", what))
    return findings


def _unread(element: Element) -> Iterator[tuple[Element, str]]:
    read = _READ[tag(element)].split()
    attributes = (f"@{re.sub(r'{.*}', '', key)}" for key in element.attrib if "XMLSchema" not in key and key != CALLED)
    yield from ((element, name) for name in attributes if name not in read)
    for child in element:
        if tag(child) not in read:
            yield element, tag(child)
        elif tag(child) in _READ:
            yield from _unread(child)


def transmissions(robot: Element) -> Fittings | None:
    kept = tuple(_fitting(element) for element in robot if element.tag in _KEPT)
    return Fittings(kept) if kept else None


def _fitting(element: Element) -> Fitting:
    """The package's URDF declares only Drake's namespace, so any other prefix is dropped."""
    name = tag(element) if tag(element).startswith(_DRAKE) else tag(element).rpartition(":")[2]
    attributes = {re.sub(r".*[}:]", "", key): text for key, text in element.items()}
    return Fitting("urdf", name, attributes, tuple(map(_fitting, element)), (element.text or "").strip())


def with_rotor_inertias(robot: Element, joints: list[Joint]) -> list[Joint]:
    """A rotor adds its inertia to its joint, times the square of the gear ratio."""
    added = {joint.get("name"): number(joint.find("dynamics"), "armature") for joint in robot.iterfind("joint")}
    for actuator in robot.xpath("transmission[count(joint) = 1]/actuator"):
        # Without a rotor the ratio has no effect, and stock files leave a word in its place.
        if rotor := _first_value(actuator, "drake:rotor_inertia", "motorInertia", "rotorInertia"):
            ratio = _first_value(actuator, "drake:gear_ratio", "mechanicalReduction") or 1.0
            name = actuator.getparent().find("joint").get("name")
            added[name] = added.get(name, 0.0) + rotor * ratio**2
    return [replace(joint, armature=added.get(joint.name, 0.0)) if joint.kind != "fixed" else joint for joint in joints]


def link_frictions(robot: Element) -> dict[str, float]:
    """Bullet's coefficient for each link, or else the lower of Gazebo's two."""
    frictions: dict[str, float] = {}
    for element in robot.xpath(".//gazebo[@reference]/mu1 | .//gazebo[@reference]/mu2"):
        link = element.getparent().get("reference")
        frictions[link] = min(_value(element), frictions.get(link, float("inf")))
    bullet = robot.xpath("link/contact/lateral_friction")
    return frictions | {element.getparent().getparent().get("name"): _value(element) for element in bullet}


def _first_value(holder: Element, *tags: str) -> float:
    """That of the first of these children which is not zero, or else zero."""
    children = {tag(child): child for child in holder}
    return next(filter(None, (_value(children[name]) for name in tags if name in children)), 0.0)


def _value(element: Element) -> float:
    """Extensions give a number as the attribute `value` or as text."""
    try:
        return float(element.get("value") or element.text or 0.0)
    except ValueError:
        raise invalid(element, f"<{tag(element)}> does not hold a number") from None
