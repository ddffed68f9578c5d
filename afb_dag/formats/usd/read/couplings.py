"""What UsdPhysics has no schema for: mimic joints as Newton and PhysX state them, and our own latches and tendons."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np
from pxr import Sdf, Usd, UsdPhysics

from afb_dag.formats.usd.read.bodies import stated_rotation, targets
from afb_dag.formats.usd.read.joint_values import per_unit, twist
from afb_dag.formats.usd.read.prims import authored
from afb_dag.model.joints import Drive, Joint, Latch, Mimic, Tendon

LATCHED_JOINT = "afb:latchedJoint"


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A prim's joint, and the value that the stage gives its coordinate in the reference pose."""

    prim: Usd.Prim
    joint: Joint
    offset: float


def mimic(follower: Coordinate, coordinates: Mapping[Sdf.Path, Coordinate]) -> Mimic | None:
    prim = follower.prim
    step = per_unit(follower.joint)
    physx = [
        f"physxMimicJoint:rot{axis}" for axis in "XYZ" if targets(prim, f"physxMimicJoint:rot{axis}:referenceJoint")
    ]
    newton = targets(prim, "newton:mimicJoint") if authored(prim, "newton:mimicEnabled") != 0 else []
    if not (newton or physx):
        return None
    path = (newton or targets(prim, f"{physx[0]}:referenceJoint"))[0]
    if (leader := coordinates.get(path)) is None:
        return Mimic(path.name)
    names = ("newton:mimicCoef1", "newton:mimicCoef0") if newton else (f"{physx[0]}:gearing", f"{physx[0]}:offset")
    stated = authored(prim, names[0])
    offset = (authored(prim, names[1]) or 0.0) * step
    multiplier = 1.0 if stated is None else stated
    if not newton:
        # PhysX holds q + gearing * leader + offset at zero, with angles in degrees.
        multiplier = -multiplier * step / per_unit(leader.joint)
        offset = 0.0 - offset
    return Mimic(leader.joint.name, multiplier, offset + multiplier * leader.offset - follower.offset)


def latch(prim: Usd.Prim, coordinates: Mapping[Sdf.Path, Coordinate]) -> Latch | None:
    """A second joint without freedom, beside the one that it holds."""
    if (held := coordinates.get(next(iter(targets(prim, LATCHED_JOINT)), None))) is None:
        return None
    sides = [UsdPhysics.Joint(each) for each in (prim, held.prim)]
    own, base = (stated_rotation(side.GetLocalRot0Attr().Get(), "", "", []) for side in sides)
    if held.joint.kind == "revolute":
        position = twist(held.joint, base.T @ own)
    else:
        shift = np.subtract(*(side.GetLocalPos0Attr().Get() for side in sides), dtype=np.float64)
        position = float(shift @ base @ held.joint.axis) + (authored(prim, "physics:lowerLimit") or 0.0)
    return Latch(prim.GetName(), held.joint.name, position - held.offset, bool(authored(prim, "physics:jointEnabled")))


def tendon(prim: Usd.Prim, coordinates: Mapping[Sdf.Path, Coordinate]) -> Tendon | None:
    members = [coordinates.get(path) for path in targets(prim, "afb:tendon:joints")]
    if not (members and all(members)):
        return None
    weights = np.array(prim.GetAttribute("afb:tendon:weights").Get()).tolist()
    terms = tuple((member.joint.name, weight) for member, weight in zip(filter(None, members), weights, strict=False))
    stated = {key.name: prim.GetAttribute(f"afb:tendon:drive:{key.name}") for key in fields(Drive)}
    values = {key: attribute.Get() for key, attribute in stated.items() if attribute}
    return Tendon(prim.GetName(), terms, replace(Drive(0.0, 0.0), **values) if values else None)
