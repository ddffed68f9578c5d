"""Reopen the composed USD, validate it, and compare it with the records."""

from collections.abc import Iterator, Mapping

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade, UsdValidation

from afb_dag.checks.readback.quantities import PRESENT, EntryDifference, Numbers, Table, differences, filters, tabulate
from afb_dag.checks.verdicts import has_error
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mimics import with_direct_mimics
from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.formats.usd.write.geometry import saved_mesh
from afb_dag.formats.usd.write.layers import open_stage
from afb_dag.formats.usd.write.masses import VARIANT_SET, variant_names
from afb_dag.model.exports import shape_name
from afb_dag.model.findings import Finding


def check_usd(item: ExportedItem, files: Mapping[str, bytes]) -> list[Finding]:
    with open_stage(item.name, files) as stage:
        findings = list(validate(stage))
        found = differences(*_surfaces(stage, item), f"{item.name}.usda")
        if item.shapes and not found and not has_error(findings):
            found = _compare_physics(stage, item)
    return findings + [difference.finding for difference in found]


def _compare_physics(stage: Usd.Stage, item: ExportedItem) -> list[EntryDifference]:
    """Contact values, and the bodies and joints of every configuration. Variants are selected in the session layer."""
    file = f"{item.name}.usda"
    found = differences(*_contacts(stage, item), file)
    for configuration, variant in variant_names(item.mass).items():
        if configuration:
            with Usd.EditContext(stage, stage.GetSessionLayer()):
                stage.GetDefaultPrim().GetVariantSet(VARIANT_SET).SetVariantSelection(variant)
        found += differences(*_physics(stage, item, configuration), file)
    return list(dict.fromkeys(found))


def validate(stage: Usd.Stage) -> Iterator[Finding]:
    """The errors and warnings of every validator that USD ships, which include a missing layer or texture."""
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    folder = stage.GetRootLayer().realPath.rpartition("/")[0]
    # The validators run in parallel, and quote the folder that the stage is in.
    reports = sorted(
        (report.GetMessage().replace(f"{folder}/", ""), report.GetType() == UsdValidation.ValidationErrorType.Error)
        for report in context.Validate(stage)
    )
    for message, is_error in reports:
        yield Finding("usd_invalid", "error" if is_error else "warning", f"UsdValidation: {message}")


def _surfaces(stage: Usd.Stage, item: ExportedItem) -> tuple[Table, Table]:
    paths = item.paths
    units = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
    expected: Table = {"its units and up axis": Numbers([1, 1, True])}
    found: Table = {"its units and up axis": Numbers([*units, UsdGeom.GetStageUpAxis(stage) == "Z"])}
    for body in item.scene.bodies:
        for part in body.parts:
            label = f"the mesh {part.name}"
            mesh = UsdGeom.Mesh.Get(stage, paths.part(body.name, part.name))
            saved = saved_mesh(part.mesh)
            expected[label] = PRESENT
            if (
                mesh
                and np.array_equal(mesh.GetPointsAttr().Get(), saved.vertices.astype(np.float32))
                and np.array_equal(mesh.GetFaceVertexIndicesAttr().Get(), saved.faces.ravel())
            ):
                found[label] = PRESENT
    return expected, found


def _contacts(stage: Usd.Stage, item: ExportedItem) -> tuple[Table, Table]:
    paths = item.paths
    expected: Table = {}
    found: Table = {}
    for body, shapes in item.shapes.items():
        for index, (shape, contact) in enumerate(shapes):
            label = f"the contact values of shape {index} of {item.names[body]}"
            expected[label] = Numbers([contact.static_friction, contact.dynamic_friction, contact.restitution])
            prim = stage.GetPrimAtPath(paths.collider(body, shape_name(index, shape)))
            if prim and (material := UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0]):
                names = ("staticFriction", "dynamicFriction", "restitution")
                found[label] = Numbers([material.GetPrim().GetAttribute(f"physics:{name}").Get() for name in names])
    return expected, found


def _physics(stage: Usd.Stage, item: ExportedItem, configuration: str | None) -> tuple[Table, Table]:
    scene = read_stage(stage, visuals=False).scene
    expected = tabulate(item.bodies(configuration), with_direct_mimics(item.exported_mechanism), item.reach_m)
    found = tabulate(scene.bodies, scene.mechanism, item.reach_m)
    for table, mechanism, pairs in (
        (expected, item.mechanism, item.filtered),
        (found, scene.mechanism, scene.mechanism.filtered_pairs),
    ):
        table |= filters(pairs)
        for joint in mechanism.joints:
            if joint.drive and (joint.drive.stiffness or joint.drive.damping):
                table[f"the {joint.drive.mode} drive of {joint.name}"] = PRESENT
    return expected, found
