"""One joint as a typed prim. USD states every angle in degrees, and so every angular gain per degree."""

import math

import numpy as np
from pxr import Sdf

from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import apply, define_in_scope, put, quaternion, relate
from afb_dag.geometry.frames import frame, rotation_with_z
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Drive, Joint

PRIM_TYPES = {"fixed": "PhysicsFixedJoint", "revolute": "PhysicsRevoluteJoint", "prismatic": "PhysicsPrismaticJoint"}
AXIS_NOISE = 1e-12
"""An axis this close to X, Y or Z differs from it only by the rounding of double precision."""


def usd_per_si(joint: Joint) -> float:
    """The factor for a joint's coordinates and velocities. Its gains are divided by it."""
    return 180 / math.pi if joint.kind == "revolute" else 1.0


def axis_token(joint: Joint) -> tuple[str, Floats]:
    """A USD axis is X, Y or Z. For any other, the second value turns both joint frames so that their Z is the axis."""
    for token, direction in zip("XYZ", np.eye(3), strict=True):
        if joint.kind == "fixed" or np.allclose(joint.axis, direction, rtol=0, atol=AXIS_NOISE):
            return token, np.eye(4)
    return "Z", frame(rotation_with_z(joint.axis))


def put_sides(spec: Sdf.PrimSpec, paths: PrimPaths, *sides: tuple[str | None, Floats]) -> None:
    """The two bodies, parent first, each with its joint frame. A body of None is the world.

    The item's root prim stands for the world. It is no rigid body, so it holds still, and a joint with no body at all
    would pull the item back to the origin from wherever a scene has placed it.
    """
    for index, (body, body_from_joint) in enumerate(sides):
        relate(spec, f"physics:body{index}", [paths.root if body is None else paths.body(body)])
        position = body_from_joint[:3, 3]
        turn = quaternion(body_from_joint[:3, :3])
        put(spec, {f"physics:localPos{index}": position, f"physics:localRot{index}": turn})


def define_joint(layer: Sdf.Layer, paths: PrimPaths, joint: Joint) -> Sdf.PrimSpec:
    spec = define_in_scope(layer, paths.joint(joint.name), PRIM_TYPES[joint.kind])
    token, turn = axis_token(joint)
    put_sides(spec, paths, (joint.parent, joint.parent_from_joint @ turn), (joint.child, joint.child_from_joint @ turn))
    put(spec, {"physics:collisionEnabled": joint.collide_with_parent and joint.kind != "fixed"})
    if joint.kind == "fixed":
        return spec
    put(spec, {"physics:axis": token, "afb:maxEffort": joint.max_effort})
    if joint.limits:
        lower, upper = (limit * usd_per_si(joint) for limit in joint.limits)
        put(spec, {"physics:lowerLimit": lower, "physics:upperLimit": upper})
    if joint.drive:
        _put_drive(spec, joint, joint.drive)
    if joint.friction or joint.damping or joint.armature or joint.max_velocity:
        _put_passive(spec, joint)
    return spec


def put_mimic(spec: Sdf.PrimSpec, paths: PrimPaths, joint: Joint, leader: Joint) -> None:
    """UsdPhysics has no mimic joint, so both Newton's schema and PhysX's state it. PhysX's sums to zero."""
    assert joint.mimic is not None
    offset = joint.mimic.offset * usd_per_si(joint)
    axis = f"rot{axis_token(joint)[0]}"
    apply(spec, "NewtonMimicAPI", f"PhysxMimicJointAPI:{axis}")
    relate(spec, "newton:mimicJoint", [paths.joint(leader.name)])
    relate(spec, f"physxMimicJoint:{axis}:referenceJoint", [paths.joint(leader.name)])
    values = {
        "newton:mimicCoef0": float(offset),
        "newton:mimicCoef1": float(joint.mimic.multiplier),
        f"physxMimicJoint:{axis}:offset": 0.0 - offset,
        f"physxMimicJoint:{axis}:gearing": -joint.mimic.multiplier * usd_per_si(joint) / usd_per_si(leader),
    }
    put(spec, values)


def _instance(joint: Joint) -> str:
    return "angular" if joint.kind == "revolute" else "linear"


def _put_drive(spec: Sdf.PrimSpec, joint: Joint, drive: Drive) -> None:
    scale = usd_per_si(joint)
    instance = _instance(joint)
    values = {
        "type": drive.mode,
        "stiffness": drive.stiffness / scale,
        "damping": drive.damping / scale,
        "targetPosition": drive.target * scale,
        "targetVelocity": drive.target_velocity * scale,
        "maxForce": min(filter(None, (drive.max_force, joint.max_effort)), default=None),
    }
    apply(spec, f"PhysicsDriveAPI:{instance}")
    put(spec, {f"drive:{instance}:physics:{key}": value for key, value in values.items()})


def _put_passive(spec: Sdf.PrimSpec, joint: Joint) -> None:
    """UsdPhysics has no friction, passive damping or armature, so both Newton's schema and PhysX's state them."""
    scale = usd_per_si(joint)
    physx = f"physxJointAxis:{_instance(joint)}"
    apply(spec, "NewtonJointAPI", f"PhysxJointAxisAPI:{_instance(joint)}")
    for value, names in [
        (joint.friction, ("newton:friction", f"{physx}:staticFrictionEffort", f"{physx}:dynamicFrictionEffort")),
        (joint.damping / scale, ("newton:damping", f"{physx}:viscousFrictionCoefficient")),
        (joint.armature, ("newton:armature", f"{physx}:armature")),
        ((joint.max_velocity or 0.0) * scale, ("newton:velocityLimit", f"{physx}:maxJointVelocity")),
    ]:
        if value:
            put(spec, dict.fromkeys(names, float(value)))
