"""Rebuilds the records that a package must have been written from: the values from claims, the shapes from its USD."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Usd, UsdShade

from afb_dag.approval.seal import RESTORE
from afb_dag.approval.structure import ASSEMBLY
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Claim
from afb_dag.model.errors import InputError
from afb_dag.model.exports import shape_name
from afb_dag.model.joints import Drive, Joint, Latch, Loop, Mechanism, Mimic, Tendon
from afb_dag.model.mass import BodyMass, Inertial, MassRecord
from afb_dag.model.materials import Contact
from afb_dag.model.names import exported_body_names
from afb_dag.model.scene import Body, Scene
from afb_dag.model.shapes import Convex
from afb_dag.physics.materials.contact import COEFFICIENTS


def claimed_records(
    item: str, stage: Usd.Stage, claims: Mapping[str, Claim], configurations: Sequence[str]
) -> ExportedItem:
    scene = _scene(item, stage, claims)
    paths = PrimPaths.of(item, scene)
    solid = [body for body in scene.bodies if body.parts]
    masses: dict[str, dict[str, BodyMass]] = {name: {} for name in ("", *configurations)}
    for claim in _of_kind(claims, "mass"):
        body, _, configuration = claim.subject.partition("@")
        masses.setdefault(configuration, {})[body] = BodyMass(_inertial(claim.values), claim)
    for body_id in (f"{kind}:{body.name}" for body in solid for kind in ("mass", "contact")):
        if body_id not in claims:
            raise InputError("approval_missing", f"The package has no claim {body_id} for its physics values.", RESTORE)
    shapes = {body.name: _shapes(stage, paths, body, claims) for body in solid}
    return ExportedItem(item, scene, _mechanism(claims), shapes, MassRecord(masses.pop(""), masses))


def _of_kind(claims: Mapping[str, Claim], kind: str) -> list[Claim]:
    return [claim for claim in claims.values() if claim.kind == kind]


def _scene(item: str, stage: Usd.Stage, claims: Mapping[str, Claim]) -> Scene:
    """The USD's bodies, under the names that the claims use."""
    masses = [claim.subject for claim in _of_kind(claims, "mass") if "@" not in claim.subject]
    assembly: Mapping[str, Any] = claims[ASSEMBLY].values if ASSEMBLY in claims else {"bodies": masses[:1]}
    exported = exported_body_names(item, assembly["bodies"])
    found = {body.name: body for body in read_stage(stage).scene.bodies}
    if found.keys() != set(exported.values()):
        covered = ", ".join(exported.values()) or "none"
        message = f"The USD has the bodies {', '.join(found)}, but the claims cover {covered}."
        raise InputError("claim_mismatch", message, RESTORE)
    return Scene(tuple(replace(found[published], name=name) for name, published in exported.items()))


def _inertial(values: Mapping[str, Any]) -> Inertial:
    centre = np.array(values["centre_m"], float).reshape(3)
    tensor = np.array(values["inertia_kg_m2"], float).reshape(3, 3)
    return Inertial(float(values["mass_kg"]), centre, tensor)


def _shapes(
    stage: Usd.Stage, paths: PrimPaths, body: Body, claims: Mapping[str, Claim]
) -> tuple[tuple[Convex, Contact], ...]:
    """Which part a shape belongs to is not signed, so it may have the values of its body or of any of its parts."""
    ids = [f"contact:{body.name}", *(f"contact:part/{part.name}" for part in body.parts)]
    choices = [_contact(claims[each]) for each in ids if each in claims]
    shapes = []
    for index, shape in enumerate(body.colliders):
        prim = stage.GetPrimAtPath(paths.collider(body.name, shape_name(index, shape)))
        material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0] if prim else None
        names = ("staticFriction", "dynamicFriction", "restitution")
        found = np.array(
            [material.GetPrim().GetAttribute(f"physics:{name}").Get() or 0.0 for name in names] if material else 0.0
        )
        shapes.append(
            (shape, min(choices, key=lambda each: np.abs(found - [getattr(each, key) for key in COEFFICIENTS]).max()))
        )
    return tuple(shapes)


def _contact(claim: Claim) -> Contact:
    values: Mapping[str, Any] = claim.values
    static, dynamic, restitution = (float(values[key]) for key in COEFFICIENTS)
    return Contact(static, dynamic, restitution, claim)


def _mechanism(claims: Mapping[str, Claim]) -> Mechanism:
    assembly: Mapping[str, Any] = (
        claims[ASSEMBLY].values if ASSEMBLY in claims else {"joints": (), "filtered_pairs": ()}
    )
    members = [_member(claims[each].values) for each in assembly["joints"] if each in claims]

    def only(kind: type) -> tuple[Any, ...]:
        return tuple(member for member in members if isinstance(member, kind))

    return Mechanism(only(Joint), only(Loop), only(Tendon), only(Latch), _pairs(assembly["filtered_pairs"]))


def _pairs(pairs: Iterable[Sequence[Any]]) -> tuple[tuple[Any, Any], ...]:
    return tuple((first, second) for first, second in pairs)


def _member(values: Mapping[str, Any]) -> Joint | Loop | Tendon | Latch:
    """The inverse of `to_plain`. Only its keys tell which record a joint claim holds."""
    drive = values.get("drive") and Drive(**values["drive"])
    if "child" in values:
        frames = {key: np.array(values[key], float) for key in ("parent_from_joint", "child_from_joint", "axis")}
        limits = values["limits"] and tuple(map(float, values["limits"]))
        return Joint(
            **{
                **values,
                **frames,
                "limits": limits,
                "drive": drive,
                "mimic": values["mimic"] and Mimic(**values["mimic"]),
            }
        )
    if "anchor_m" in values:
        return Loop(values["name"], _pairs([values["bodies"]])[0], np.array(values["anchor_m"], float))
    return Tendon(values["name"], _pairs(values["joints"]), drive) if "joints" in values else Latch(**values)
