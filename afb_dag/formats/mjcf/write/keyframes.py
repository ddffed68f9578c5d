"""A source's keyframes, in the order of the written model's coordinates and controls."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.mjcf.write.joints import is_free
from afb_dag.geometry.frames import quaternion_from_rotation, rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.fittings import Fitting
from afb_dag.model.markup import add, floats, set_attributes

Entries = Mapping[tuple[str, str], Mapping[str, str]]


def add_keyframes(root: Element, keyframes: Sequence[Fitting]) -> None:
    """What a keyframe does not name stays in the reference pose, at a control of zero."""
    section = add(root, "keyframe")
    for keyframe in keyframes:
        entries = {(entry.tag, entry.attributes[entry.tag]): entry.attributes for entry in keyframe.children}
        states = [state for body in root.iter("body") for state in _states(body, entries)]
        actuators = [entries.get(("actuator", one.attrib["name"]), {}) for one in root.iterfind("actuator/*")]
        columns = {
            "qpos": [position for position, _ in states],
            "qvel": [velocity for _, velocity in states],
            "ctrl": [floats(entry.get("ctrl", "0")) for entry in actuators],
            "act": [floats(entry.get("act", "")) for entry in actuators],
        }
        values = {key: np.concatenate(parts) for key, parts in columns.items() if parts}
        stated = {key: column for key, column in values.items() if column.any() or key == "qpos"}
        set_attributes(add(section, "key", **keyframe.attributes), **stated)


def _states(body: Element, entries: Entries) -> list[tuple[Floats, Floats]]:
    """The position and velocity of each of the body's joints."""
    states = []
    for joint in body:
        if is_free(joint):
            states.append(_free_state(body, entries))
        elif joint.tag == "joint":
            entry = entries.get(("joint", joint.attrib["name"]), {"qpos": joint.get("ref", "0"), "qvel": "0"})
            states.append((floats(entry["qpos"]), floats(entry["qvel"])))
    return states


def _free_state(body: Element, entries: Entries) -> tuple[Floats, Floats]:
    """A carrier, which has no mass, moves so that the body which is welded to it is where the keyframe says."""
    moved = body if body.find("inertial") is not None else body.findall("body")[0]
    if not (entry := entries.get(("body", moved.attrib["name"]))):
        return floats(f"{body.get('pos')} {body.get('quat')}"), np.zeros(6)
    position = floats(entry["qpos"])
    velocity = floats(entry["qvel"])
    if moved is body:
        return position, velocity
    carrier_from_body = rotation_from_quaternion(floats(moved.attrib["quat"]))
    turn = rotation_from_quaternion(position[3:]) @ carrier_from_body.T
    arm = turn @ floats(moved.attrib["pos"])
    spin = carrier_from_body @ velocity[3:]
    pose = np.concatenate([position[:3] - arm, quaternion_from_rotation(turn)])
    return pose, np.concatenate([velocity[:3] - np.cross(turn @ spin, arm), spin])
