"""The coordinates of one UsdPhysics joint, with their limits, drives and passive values.

USD counts angles in degrees, so its angular gains are per degree. Ours are radians and per radian.
"""

import math
from dataclasses import replace

import numpy as np
from pxr import Usd, UsdPhysics

from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.multibody.joints import gimbal, split_finding
from afb_dag.formats.usd.read.prims import authored
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint

UNBOUNDED = 1e30
"""Omniverse writes the largest float32 for "no limit"."""
_UNTURNED = 1e-5
"""In radians: what float32 quaternions leave of no turn."""
_GENERIC_AXES = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")


def coordinates(prim: Usd.Prim, weld: Joint, findings: list[Finding]) -> list[Joint]:
    """The one-coordinate joints of a prim, given it as a fixed joint. A joint that constrains nothing has none."""
    if any(_bounded(authored(prim, name)) for name in ("physics:breakForce", "physics:breakTorque")):
        findings.append(not_represented("a joint's breaking load", weld.name))
    if authored(prim, "physxJoint:jointFriction"):
        remedy = "State a friction force or torque for the joint in item.yaml."
        findings.append(not_represented("a joint's PhysX friction coefficient", weld.name, remedy))
    if prim.IsA(UsdPhysics.FixedJoint):
        return [weld]
    if prim.IsA(UsdPhysics.RevoluteJoint) or prim.IsA(UsdPhysics.PrismaticJoint):
        angular = prim.IsA(UsdPhysics.RevoluteJoint)
        axis = _axis_index(prim)
        ends = authored(prim, "physics:lowerLimit"), authored(prim, "physics:upperLimit")
        return [_coordinate(prim, weld, "angular" if angular else "linear", axis, ends)]
    kind = "spherical" if prim.IsA(UsdPhysics.SphericalJoint) else "D6"
    joints = _spherical(prim, weld) if kind == "spherical" else _generic(prim, weld)
    if len(joints) > 1:
        findings.append(split_finding(weld.name, kind, joints))
    return joints


def per_unit(joint: Joint) -> float:
    """Radians in a degree for a revolute joint, and 1 for a prismatic one."""
    return math.pi / 180 if joint.kind == "revolute" else 1.0


def twist(joint: Joint, rotation: Floats) -> float:
    """The turn about the joint's axis, give or take a full turn so as to lie nearest its range."""
    quaternion = quaternion_from_rotation(rotation)
    angle = 2 * math.atan2(quaternion[1:] @ joint.axis, quaternion[0])
    if abs(angle) < _UNTURNED:
        return angle  # Many robots are authored at zero although their limits exclude it.
    low, high = sorted(joint.limits or (-math.inf, math.inf))
    return min((angle, angle + math.tau, angle - math.tau), key=lambda value: max(low - value, value - high, 0.0))


def _axis_index(prim: Usd.Prim) -> int:
    return {"Y": 1, "Z": 2}.get(prim.GetAttribute("physics:axis").Get(), 0)


def _spherical(prim: Usd.Prim, weld: Joint) -> list[Joint]:
    joints = gimbal(weld)
    # The first limit is on the lean towards the next axis, which is a turn about the one after it.
    for step, name in ((2, "physics:coneAngle0Limit"), (1, "physics:coneAngle1Limit")):
        if (cone := math.radians(authored(prim, name) or 0.0)) >= 0:
            index = (_axis_index(prim) + step) % 3
            joints[index] = replace(joints[index], limits=(-cone, cone))
    return joints


def _generic(prim: Usd.Prim, weld: Joint) -> list[Joint]:
    """On a generic joint, a low limit above the high one locks that axis."""
    free = []
    for index, name in enumerate(_GENERIC_AXES):
        low, high = (authored(prim, f"limit:{name}:physics:{end}") for end in ("low", "high"))
        if low is None or high is None or low < high:
            free.append(_coordinate(prim, replace(weld, name=f"{weld.name}_{name}"), name, index % 3, (low, high)))
    if len(free) == len(_GENERIC_AXES) and not any(joint.limits or joint.drive for joint in free):
        return []
    return free if len(free) > 1 else [replace(free[0], name=weld.name) if free else weld]


def _coordinate(
    prim: Usd.Prim, weld: Joint, instance: str, axis: int, ends: tuple[float | None, float | None]
) -> Joint:
    angular = instance == "angular" or instance.startswith("rot")
    joint = replace(weld, kind="revolute" if angular else "prismatic", axis=np.eye(3)[axis])
    step = per_unit(joint)
    kilograms = UsdPhysics.GetStageKilogramsPerUnit(prim.GetStage())
    low, high = (
        end * step if end is not None and abs(end) < UNBOUNDED else sign * math.inf
        for end, sign in zip(ends, (-1, 1), strict=True)
    )
    physx = f"physxJointAxis:{instance}"
    friction = authored(prim, "mjc:frictionloss", "newton:friction", f"{physx}:dynamicFrictionEffort")
    armature = authored(prim, "mjc:armature", "newton:armature", f"{physx}:armature", "physxJoint:armature")
    # MuJoCo's schema keeps MuJoCo's units, so its damping is per radian already.
    damping = authored(prim, "mjc:damping")
    if damping is None:
        damping = (authored(prim, "newton:damping", f"{physx}:viscousFrictionCoefficient") or 0.0) / step
    speed = _bounded(authored(prim, "newton:velocityLimit", f"{physx}:maxJointVelocity", "physxJoint:maxJointVelocity"))
    drive = _drive(prim, instance, step, kilograms)
    acts = drive is not None and bool(drive.stiffness or drive.damping)
    return replace(
        joint,
        limits=None if (low, high) == (-math.inf, math.inf) else (low, high),
        friction=(friction or 0.0) * kilograms,
        damping=damping * kilograms,
        armature=(armature or 0.0) * kilograms,
        drive=drive if acts else None,
        max_effort=authored(prim, "afb:maxEffort") or (drive.max_force if drive and not acts else None),
        max_velocity=speed and speed * step,
    )


def _drive(prim: Usd.Prim, instance: str, step: float, kilograms: float) -> Drive | None:
    if not prim.HasAPI(UsdPhysics.DriveAPI, instance):
        return None
    api = UsdPhysics.DriveAPI(prim, instance)
    by_force = api.GetTypeAttr().Get() != "acceleration"
    limit = _bounded(api.GetMaxForceAttr().Get())
    gain = (kilograms if by_force else 1.0) / step
    return Drive(
        stiffness=api.GetStiffnessAttr().Get() * gain,
        damping=api.GetDampingAttr().Get() * gain,
        target=api.GetTargetPositionAttr().Get() * step,
        target_velocity=api.GetTargetVelocityAttr().Get() * step,
        max_force=limit and limit * kilograms,
        mode="force" if by_force else "acceleration",
    )


def _bounded(limit: float | None) -> float | None:
    return limit if limit and 0 < limit < UNBOUNDED else None
