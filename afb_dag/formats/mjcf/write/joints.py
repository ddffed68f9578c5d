"""Joints, drives and the constraints between joints."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_failure, physical_xml
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import MECHANISM
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.markup import add, document
from afb_dag.model.scene import Scene
from afb_dag.model.settings.runtime import Tuning, added_to_joint

# MuJoCo's defaults let a falling lid pass its limit by three degrees, and a door creep against its friction.
FIRM_SOLREF = (0.004, 1.0)
FIRM_SOLIMP = (0.99, 0.999, 0.001)
STICKING_SOLIMP = (0.9999, 0.9999, 0.001)
"""Creep goes as one minus the impedance over the inertia, so a light link needs the highest that MuJoCo allows."""


def add_joint(body: Element, names: Names, joint: Joint, tuning: Sequence[Tuning]) -> None:
    added_damping, added_armature = added_to_joint(tuning, joint.name, joint.kind)
    add(
        body,
        "joint",
        name=joint.name,
        class_=names.in_item(MECHANISM),
        type="hinge" if joint.kind == "revolute" else "slide",
        pos=joint.child_from_joint[:3, 3],
        axis=joint.child_from_joint[:3, :3] @ joint.axis,
        limited=joint.limits is not None,
        range=joint.limits,
        frictionloss=joint.friction,
        damping=joint.damping + added_damping,
        armature=joint.armature + added_armature,
        actuatorfrclimited=True if joint.max_effort else None,
        actuatorfrcrange=_both_ways(joint.max_effort),
        solreflimit=FIRM_SOLREF,
        solimplimit=FIRM_SOLIMP,
        solreffriction=FIRM_SOLREF,
        solimpfriction=STICKING_SOLIMP,
    )


def add_constraints(root: Element, names: Names, scene: Scene, mechanism: Mechanism) -> dict[str, str]:
    """Add mimic joints, loops, latches and tendons, and return the names of the latches' constraints."""
    equality = add(root, "equality")
    style = names.in_item(MECHANISM)
    firm = {"class_": style, "solref": FIRM_SOLREF, "solimp": FIRM_SOLIMP}
    for joint in mechanism.joints:
        if mimic := joint.mimic:
            name = names.in_item(f"mimic.{joint.name}")
            line = (mimic.offset, mimic.multiplier, 0, 0, 0)
            add(equality, "joint", name=name, joint1=joint.name, joint2=mimic.joint, polycoef=line, **firm)
    poses = {body.name: body.item_from_body for body in scene.bodies}
    for loop in mechanism.loops:
        first, second = (names.bodies[body] for body in loop.bodies)
        anchor = np.linalg.solve(poses[loop.bodies[0]], [*loop.anchor_m, 1.0])[:3]
        name = names.in_item(f"loop.{loop.name}")
        add(equality, "connect", name=name, body1=first, body2=second, anchor=anchor, **firm)
    latches = {latch.name: names.in_item(f"latch.{latch.name}") for latch in mechanism.latches}
    for latch in mechanism.latches:
        name = latches[latch.name]
        held = (latch.position, 0, 0, 0, 0)
        add(equality, "joint", name=name, joint1=latch.joint, polycoef=held, active=latch.engaged, **firm)
    tendons = add(root, "tendon")
    for tendon in mechanism.tendons:
        fixed = add(tendons, "fixed", name=names.in_item(tendon.name), class_=style)
        for joint_name, weight in tendon.joints:
            add(fixed, "joint", joint=joint_name, coef=weight)
    return latches


def add_actuators(root: Element, names: Names, mechanism: Mechanism) -> dict[str, str]:
    """Add an actuator for each drive, and return their names. The bodies must be in `root` already."""

    @cache
    def compiled() -> mujoco.MjModel:
        try:
            return mujoco.MjModel.from_xml_string(physical_xml(document(root)))
        except ValueError as error:
            raise load_failure("the model", error) from error

    actuators = add(root, "actuator")
    style = names.in_item(MECHANISM)
    added = {}
    for joint in mechanism.joints:
        if joint.drive and joint.kind != "fixed":
            added[joint.name] = names.in_item(joint.name)
            law = _law(as_force_drive(joint.drive, {joint.name: 1.0}, compiled), joint.limits)
            add(actuators, "general", name=added[joint.name], class_=style, joint=joint.name, **law)
    for tendon in mechanism.tendons:
        if tendon.drive:
            added[tendon.name] = names.in_item(f"tendon.{tendon.name}")
            law = _law(as_force_drive(tendon.drive, dict(tendon.joints), compiled), None)
            add(actuators, "general", name=added[tendon.name], class_=style, tendon=names.in_item(tendon.name), **law)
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


def _law(drive: Drive, limits: tuple[float, float] | None) -> dict[str, object]:
    """The target goes into the bias and `ctrl` is an offset from it, so a model that is only loaded acts as the USD."""
    stiffness = drive.stiffness
    damping = drive.damping
    reach = None
    if limits and stiffness and limits[0] < limits[1]:
        reach = (min(limits[0] - drive.target, 0.0), max(limits[1] - drive.target, 0.0))
    return {
        "gainprm": stiffness or damping,
        "biastype": "affine",
        "biasprm": (stiffness * drive.target + damping * drive.target_velocity, -stiffness, -damping),
        "ctrllimited": True if reach else None,
        "ctrlrange": reach,
        "forcelimited": True if drive.max_force else None,
        "forcerange": _both_ways(drive.max_force),
    }


def _both_ways(limit: float | None) -> tuple[float, float] | None:
    return (-limit, limit) if limit else None
