"""Compares the physics that USD and MuJoCo find in a package with its claims, by the build's own read-back."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import ParseError

import mujoco
import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.evidence.seal import RESTORE
from afb_dag.geometry.meshes import body_surface
from afb_dag.inspection.verify_records import claimed_records
from afb_dag.inspection.verify_stage import is_proposed, mismatch, stage_faults, variants
from afb_dag.mass.signature import signature_differences
from afb_dag.mjcf.load import physical_xml
from afb_dag.model.claims import Claim
from afb_dag.model.errors import InputError
from afb_dag.model.exports import mjcf_path
from afb_dag.model.findings import Finding
from afb_dag.model.results import uncached
from afb_dag.model.settings.tasks import Tuning
from afb_dag.openusd.paths import PrimPaths
from afb_dag.release.mjcf_check import check_mjcf
from afb_dag.release.records import Records
from afb_dag.release.usd_check import compare_physics

_GRASP_SLACK = 1e-5
"""A grasp's claim states its width to a hundredth of a millimetre."""


def check_physics(
    item: str, stage: Usd.Stage, files: Mapping[str, bytes], claims: Mapping[str, Claim], signed: Collection[str]
) -> list[Finding]:
    """`claims` holds each signed claim, and for the others what the package's own records say."""
    findings = list(stage_faults(stage))
    models = {name for name in files if name.startswith("mjcf/") and name.endswith(".xml")}
    physical = any("Physics" in "".join([prim.GetTypeName(), *prim.GetAppliedSchemas()]) for prim in stage.Traverse())
    if not (physical or models or any(claim.kind == "mass" for claim in claims.values())):
        return findings
    try:
        records = claimed_records(item, stage, claims, variants(stage))
        tuning = [Tuning.model_validate(claim.values) for claim in claims.values() if claim.kind == "tuning"]
        findings += [*_surfaces(records), *_grasps(stage, claims)]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            "package_unreadable", "A claim of the package lacks the values of its kind.", RESTORE
        ) from error
    findings += _unmuted(stage, records, claims, signed)
    findings += map(_reworded, compare_physics(stage, records))
    expected = {mjcf_path(item, configuration) for configuration in (None, *records.mass.configurations)}
    if models != expected:
        return [
            *findings,
            mismatch(f"The models and the claims do not agree on {', '.join(sorted(models ^ expected))}."),
        ]
    try:
        differing = check_mjcf(records, files, tuning, uncached)
    except (ParseError, UnicodeDecodeError) as error:
        raise InputError("package_unreadable", f"An MJCF model is not XML: {error}.", RESTORE) from error
    findings += map(_reworded, differing)
    return (
        findings
        if differing
        else findings + [fault for name in sorted(models) for fault in _additions(name, files, records)]
    )


def _reworded(finding: Finding) -> Finding:
    message = finding.message.removeprefix("Reopened, ").replace("from the records", "from the claims")
    if finding.expected:
        message += f" Claimed: {finding.expected}. Found: {finding.actual}."
    return mismatch(message, finding.expected, finding.actual)


def _surfaces(records: Records) -> Iterator[Finding]:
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
    stage: Usd.Stage, records: Records, claims: Mapping[str, Claim], signed: Collection[str]
) -> Iterator[Finding]:
    """Even in a draft, what stands outside the proposals must be signed."""
    paths = PrimPaths.of(records.item, records.scene)
    prims = {f"mass:{body}": paths.body(body) for body in records.mass.bodies if body in paths.body_names}
    prims |= {f"joint:{joint.name}": paths.joint(joint.name) for joint in records.mechanism.joints}
    unsigned = [path for claim_id, path in prims.items() if claim_id not in signed]
    if not any(claims[claim_id].kind == "contact" for claim_id in signed):
        unsigned += [str(prim.GetPath()) for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.MaterialAPI)]
    for path in unsigned:
        if (prim := stage.GetPrimAtPath(path)) and not is_proposed(prim):
            message = f"{path} has physics values outside the proposals, but no approval."
            yield Finding("approval_missing", "error", message, RESTORE)


def _additions(name: str, files: Mapping[str, bytes], records: Records) -> Iterator[Finding]:
    """What the build never writes, and so its read-back does not look at."""
    model = mujoco.MjModel.from_xml_string(physical_xml(files[name].decode()))
    strangers = [body for body in range(1, model.nbody) if model.body(body).name not in records.names.values()]
    if model.body_mass[strangers].any() or model.body_geomnum[[0, *strangers]].any() or model.body_gravcomp.any():
        yield mismatch(f"{name} has mass, geometry or gravity compensation that no claim covers.")
    sliding = model.geom_friction[:, 0]
    if not np.allclose(model.pair_friction[:, :2].T, np.maximum(sliding[model.pair_geom1], sliding[model.pair_geom2])):
        yield mismatch(f"{name} has a contact pair whose friction differs from the claims.")
    if (model.geom_condim < 3).any():
        yield mismatch(f"{name} has a collision geom without friction.")
