"""A robot's hand made fit to stand for a parallel gripper: cut from its arm, and centred if only one jaw moves."""

from collections.abc import Sequence
from dataclasses import replace
from xml.etree.ElementTree import fromstring, tostring

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import physical_xml
from afb_dag.formats.mjcf.write.joints import FIRM_SOLIMP, FIRM_SOLREF, is_free
from afb_dag.geometry.frames import rotation_from_quaternion, unit
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.markup import add, set_attributes
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.parts import with_base_held, with_joints_locked, without_loose_ends
from afb_dag.simulation.staging import ADDED

ARM_JOINTS = 2
"""With so many joints before its palm, an item is an arm. A finger's linkage may have one before its driven joint."""
CENTRING = f"{ADDED}centring"
_DEGREE = 4
"""That of the polynomial by which MuJoCo ties one joint to another."""


def without_arm(saved: MjcfModel, closing_joints: Sequence[str]) -> MjcfModel:
    """The hand alone, where it is in the reference pose. An item that is no arm stays as it is.

    The hand is all that hangs on the bearer of the `closing_joints`. Without them, it is where the arm first
    branches, or else the arm's last two links.
    """
    model, data = _at_rest(saved)
    jointed = [body for body in range(model.nbody) if _joints_of(model, body)]
    named = [model.joint(saved.joint_names[name]).bodyid[0] for name in closing_joints if name in saved.joint_names]
    fingers = named or [body for body in jointed if not any(body in _above(model, other) for other in jointed)]
    shared = [body for body in jointed if all(body in _above(model, finger) for finger in fingers)]
    if not fingers or sum(len(_joints_of(model, body)) for body in shared) < ARM_JOINTS:
        return saved
    palm = max(shared)
    beyond = {model.joint(j).name for body in jointed if palm in _above(model, body) for j in _joints_of(model, body)}
    free = [name for name, shown in saved.joint_names.items() if shown in beyond]
    hand = with_base_held(with_joints_locked(saved, free, {}))
    root = fromstring(physical_xml(hand.xml))
    element = next(body for body in root.iter("body") if body.get("name") == model.body(palm).name)
    for world in root.iter("worldbody"):
        world[:] = [set_attributes(element, pos=data.xpos[palm], quat=data.xquat[palm])]
    return without_loose_ends(hand, root)


def finger_axes(saved: MjcfModel, joint_name: str) -> tuple[Floats, Floats]:
    """The approach and the closing direction in the item's frame, given a joint that closes the fingers.

    The approach is that axis of the joint's parent which points most nearly from the hand's mount to the finger.
    """
    model, data = _at_rest(saved)
    joint = model.joint(joint_name)
    finger = joint.bodyid[0]
    axis = data.xaxis[joint.id]
    outward = data.subtree_com[finger] - data.xpos[model.body_rootid[finger]]
    turn = rotation_from_quaternion(data.xquat[model.body_parentid[finger]])
    directions = np.vstack([turn.T, -turn.T])
    directions -= np.outer(directions @ axis, axis)
    approach = unit(directions[np.argmax(directions @ outward)])
    return approach, axis if joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE else np.cross(axis, approach)


def centred(saved: MjcfModel, joint_name: str, closing: Floats, positions: Floats, middles: Floats) -> MjcfModel:
    """The hand on a slide that keeps the middle between its jaws still, as an arm does for a hand with a fixed jaw.

    At the joint's `positions`, which become its range, that middle is at `middles` along the unit vector `closing`.
    """
    root = fromstring(physical_xml(saved.xml))
    top = root.find("worldbody/body")
    assert top is not None
    top[:] = [child for child in top if not is_free(child)]
    axis = closing @ rotation_from_quaternion(np.array(top.get("quat", "1 0 0 0").split(), float))
    add(top, "joint", name=CENTRING, type="slide", axis=axis, limited=False)
    (joint,) = root.iterfind(f"worldbody//joint[@name='{joint_name}']")
    set_attributes(joint, range=(positions.min(), positions.max()))
    fit = np.polynomial.polynomial.polyfit(
        positions - float(joint.get("ref", 0)), -middles, min(_DEGREE, len(positions) - 1)
    )
    line = np.pad(np.r_[0.0, fit[1:]], (0, _DEGREE + 1 - len(fit)))
    firm = {"solref": FIRM_SOLREF, "solimp": FIRM_SOLIMP}
    add(add(root, "equality"), "joint", joint1=CENTRING, joint2=joint_name, polycoef=line, **firm)
    return replace(saved, xml=tostring(root, encoding="unicode"))


def _at_rest(saved: MjcfModel) -> tuple[mujoco.MjModel, mujoco.MjData]:
    world = MujocoWorld(saved)
    model = world.model
    data = world.data
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    return model, data


def _joints_of(model: mujoco.MjModel, body: int) -> list[int]:
    return list(np.flatnonzero((model.jnt_bodyid == body) & (model.jnt_type != mujoco.mjtJoint.mjJNT_FREE)))


def _above(model: mujoco.MjModel, body: int) -> list[int]:
    parent = int(model.body_parentid[body])
    return [parent, *_above(model, parent)] if parent else []
