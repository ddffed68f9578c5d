"""Compares the physics that USD and MuJoCo find in a package with its claims, by the build's own read-back."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.approval.seal import RESTORE
from afb_dag.checks.readback.usd_check import compare_physics
from afb_dag.checks.verification.models import check_models, model_files
from afb_dag.checks.verification.records import claimed_records
from afb_dag.checks.verification.stage import is_proposed, mismatch, reworded, stage_faults, variants
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.usd.write.joints import define_joint, put_mimic
from afb_dag.formats.usd.write.layers import new_layer
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.geometry.meshes import body_surface
from afb_dag.model.claims import Claim
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.settings.runtime import Tuning
from afb_dag.physics.mass.signature import signature_differences

_GRASP_SLACK = 1e-5
"""A grasp's claim states its width to a hundredth of a millimetre."""


def check_physics(
    item: str, stage: Usd.Stage, files: Mapping[str, bytes], claims: Mapping[str, Claim], signed: Collection[str]
) -> list[Finding]:
    """`claims` holds each signed claim, and for the others what the package's own records say."""
    findings = list(stage_faults(stage))
    physical = any("Physics" in "".join([prim.GetTypeName(), *prim.GetAppliedSchemas()]) for prim in stage.Traverse())
    if not (physical or model_files(files) or any(claim.kind == "mass" for claim in claims.values())):
        return findings
    try:
        records = claimed_records(item, stage, claims, variants(stage))
        tuning = [Tuning.model_validate(claim.values) for claim in claims.values() if claim.kind == "tuning"]
        findings += [*_surfaces(records), *_grasps(stage, claims)]
    except (KeyError, TypeError, ValueError) as error:
        message = "A claim of the package lacks the values of its kind."
        raise InputError("package_unreadable", message, RESTORE) from error
    findings += [*_unmuted(stage, records, claims, signed), *map(reworded, compare_physics(stage, records))]
    return (findings or list(_joint_attributes(stage, records))) + check_models(records, files, tuning)


def _joint_attributes(stage: Usd.Stage, records: ExportedItem) -> Iterator[Finding]:
    """A joint states some values once for each engine, and the read-back takes only the first of them."""
    paths = PrimPaths.of(records.name, records.scene)
    layer = new_layer(records.name)
    joints = {joint.name: joint for joint in records.mechanism.joints}
    for joint in joints.values():
        spec = define_joint(layer, paths, joint)
        if joint.mimic and joint.mimic.joint in joints:
            put_mimic(spec, paths, joint, joints[joint.mimic.joint])
        claimed = {attribute.name: attribute.default for attribute in spec.attributes}
        prim = stage.GetPrimAtPath(spec.path)
        found = {attribute.GetName(): attribute.Get() for attribute in prim.GetAuthoredAttributes()} if prim else {}
        for name in sorted(claimed.keys() | found.keys()):
            if not name.startswith("physics:local") and claimed.get(name) != found.get(name):
                yield mismatch(f"{spec.path}.{name} is {found.get(name)}, but its claim gives {claimed.get(name)}.")


def _surfaces(records: ExportedItem) -> Iterator[Finding]:
    for body in records.scene.bodies:
        if stated := records.mass.bodies.get(body.name):
            signature: Any = stated.claim.values["surface"]
            if keys := signature_differences(signature, body_surface(body)):
                name = records.names[body.name]
                yield mismatch(
                    f"The surface of {name} is not the one that {stated.claim.id} rests on ({', '.join(keys)})."
                )


def _grasps(stage: Usd.Stage, claims: Mapping[str, Claim]) -> Iterator[Finding]:
    for prim in (prim for prim in stage.Traverse() if prim.IsA(UsdGeom.BasisCurves)):
        claim = claims.get(f"grasp:{prim.GetName().removeprefix('grasp_identifier_')}")
        values: Any = claim and claim.values
        # Gf's rows are the frame's X, Y and Z axes, and its origin.
        rows = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default()))[1:, :3]
        if not (
            values
            and np.allclose(rows, [values[key] for key in ("closing", "approach", "position_m")], atol=_GRASP_SLACK)
            and np.isclose(prim.GetAttribute("afb:grasp:width").Get(), values["width_mm"] / 1000, atol=_GRASP_SLACK)
        ):
            yield mismatch(f"The grasp {prim.GetPath()} is not one that is claimed.")


def _unmuted(
    stage: Usd.Stage, records: ExportedItem, claims: Mapping[str, Claim], signed: Collection[str]
) -> Iterator[Finding]:
    """Even in a draft, what stands outside the proposals must be signed."""
    paths = PrimPaths.of(records.name, records.scene)
    prims = {f"mass:{body}": paths.body(body) for body in records.mass.bodies if body in paths.body_names}
    prims |= {f"joint:{joint.name}": paths.joint(joint.name) for joint in records.mechanism.joints}
    unsigned = [path for claim_id, path in prims.items() if claim_id not in signed]
    if not any(claims[claim_id].kind == "contact" for claim_id in signed):
        unsigned += [str(prim.GetPath()) for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.MaterialAPI)]
    for path in unsigned:
        if (prim := stage.GetPrimAtPath(path)) and not is_proposed(prim):
            message = f"{path} has physics values outside the proposals, but no approval."
            yield Finding("approval_missing", "error", message, RESTORE)
