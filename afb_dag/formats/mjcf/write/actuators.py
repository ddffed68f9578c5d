"""The source's actuators, and one for each drive that they do not stand for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from afb_dag.formats.fitting_elements import fitting_element
from afb_dag.formats.mjcf.load import load_failure, physical_xml
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import MECHANISM
from afb_dag.formats.mjcf.write.fittings import Stated
from afb_dag.formats.mjcf.write.joints import both_ways
from afb_dag.model.fittings import OWN_DRIVE
from afb_dag.model.joints import Drive, Mechanism
from afb_dag.model.markup import add, document
from afb_dag.physics.articulation.kinematics import moving_joints


def add_actuators(root: Element, names: Names, mechanism: Mechanism, stated: Stated) -> dict[str, str]:
    """Returns the names of the drives' own actuators. The bodies must be in `root` already.

    The source's come first and in its order. A user's drive takes the place and name of what it replaces.
    """

    @cache
    def compiled() -> mujoco.MjModel:
        try:
            return mujoco.MjModel.from_xml_string(physical_xml(document(root)))
        except ValueError as error:
            raise load_failure("the model", error) from error

    style = {"class": names.in_item(MECHANISM)}
    actuators = add(root, "actuator")
    joints = {joint.name: joint for joint in moving_joints(mechanism)}
    added = {}

    def add_drive(owner: str, drive: Drive, weights: Mapping[str, float], name: str, **target: str) -> None:
        zero = sum(weight * stated.references.get(joint, 0.0) for joint, weight in weights.items())
        law = _law(as_force_drive(drive, weights, compiled), joints[owner].limits if owner in joints else None, zero)
        add(actuators, "general", name=name, **style, **target, **law)
        added[owner] = name

    for one in stated.of("actuator"):
        if one.tag != OWN_DRIVE:
            actuators.append(fitting_element(one, style))
        elif drive := joints[one.joint].drive:
            add_drive(one.joint, drive, {one.joint: 1.0}, one.name, joint=one.joint)
    sprung = {name for name, own in stated.joints.items() if "stiffness" in own}
    stood_for = {*added, *stated.actuated, *sprung}
    for name, joint in joints.items():
        if joint.drive and name not in stood_for:
            add_drive(name, joint.drive, {name: 1.0}, names.in_item(name), joint=name)
    for tendon in () if stated.of("tendon") else mechanism.tendons:
        if tendon.drive:
            name = names.in_item(f"tendon.{tendon.name}")
            add_drive(tendon.name, tendon.drive, dict(tendon.joints), name, tendon=names.in_item(tendon.name))
    return added


def as_force_drive(drive: Drive, weights: Mapping[str, float], compiled: Callable[[], mujoco.MjModel]) -> Drive:
    """MuJoCo has no acceleration drive, so its gains take the inertia that it feels in the reference pose.

    The drive acts on the sum of the joints' coordinates with these `weights`.
    """
    if drive.mode == "force":
        return drive
    model = compiled()
    data = mujoco.MjData(model)
    for step in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_makeM, mujoco.mj_factorM):
        step(model, data)
    force = np.zeros((1, model.nv))
    acceleration = np.zeros((1, model.nv))
    for name, weight in weights.items():
        force[0, model.joint(name).dofadr[0]] = weight
    mujoco.mj_solveM(model, data, acceleration, force)
    inertia = float(1 / np.vdot(force, acceleration))
    return replace(drive, stiffness=inertia * drive.stiffness, damping=inertia * drive.damping, mode="force")


def _law(drive: Drive, limits: tuple[float, float] | None, zero: float) -> dict[str, object]:
    """The target goes into the bias and `ctrl` is an offset from it, so a model that is only loaded acts as the USD.

    `zero` is the actuator's length where that of the records is zero.
    """
    stiffness = drive.stiffness
    damping = drive.damping
    reach = None
    if limits and stiffness and limits[0] < limits[1]:
        reach = (min(limits[0] - drive.target, 0.0), max(limits[1] - drive.target, 0.0))
    return {
        "gainprm": stiffness or damping,
        "biastype": "affine",
        "biasprm": (stiffness * (drive.target + zero) + damping * drive.target_velocity, -stiffness, -damping),
        "ctrllimited": True if reach else None,
        "ctrlrange": reach,
        "forcelimited": True if drive.max_force else None,
        "forcerange": both_ways(drive.max_force),
    }
