"""Read a USD stage: its surfaces and looks, and the bodies and joints of UsdPhysics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.mass.inertia import combine
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Part, Reading
from afb_dag.sources.conversion import transform_part
from afb_dag.sources.faults import no_surface
from afb_dag.sources.model_bodies import (
    contact_not_carried,
    left_out,
    make_body,
    make_scene,
    mass_only,
    not_represented,
)
from afb_dag.sources.usd_bodies import Owner, Owners, stated_mass
from afb_dag.sources.usd_joints import read_joints
from afb_dag.sources.usd_prims import Placed, survey_stage
from afb_dag.sources.usd_shapes import Shapes
from afb_dag.sources.usd_stage import admit_used_layers, open_stage


def read_usd(path: Path, files: Files, variants: Mapping[str, str]) -> Reading:
    stage, findings = open_stage(path, files, variants)
    reading = read_stage(stage, files)
    admit_used_layers(stage, files)
    return replace(reading, scene=replace(reading.scene, findings=(*findings, *reading.scene.findings)))


def read_stage(stage: Usd.Stage, files: Files | None = None, visuals: bool = True) -> Reading:
    """An open stage, in its own unit and up axis. Without `files`, surfaces have no texture maps.

    Without `visuals`, only the colliders' geometry is read.
    """
    survey = survey_stage(stage)
    owners, shapes = Owners(stage, survey), Shapes(survey.time, files)
    findings = [
        *_fallbacks(stage),
        *left_out(owners.scenery + ["the animation after its first frame"] * survey.animated),
    ]
    if any(placed.prim.HasAPI(UsdPhysics.MaterialAPI) for placed in survey.by_path.values()):
        findings.append(contact_not_carried("physics materials"))
    # A proxy stands in for render geometry, so it counts only where there is none.
    rendered = any(shape.visible and shape.purpose in ("default", "render") for shape in survey.shapes)
    purposes = ("default", "render") if rendered else ("proxy",)
    bodies = [_body(owner, shapes, purposes if visuals else (), findings) for owner in owners.bodies]
    if visuals and not any(body.parts for body in bodies):
        clouds = [UsdGeom.PointBased(shape.prim) for shape in survey.shapes]
        raise no_surface(sum(len(cloud.GetPointsAttr().Get(survey.time) or ()) for cloud in clouds if cloud))
    mechanism, frames = read_joints(survey, owners, findings)
    mechanism = replace(mechanism, filtered_pairs=tuple(sorted(owners.filtered_pairs(stage))))
    scene = make_scene(bodies + frames, mechanism, shapes.palette, findings + shapes.findings)
    return Reading(scene, UsdGeom.GetStageMetersPerUnit(stage), str(UsdGeom.GetStageUpAxis(stage)))


def _fallbacks(stage: Usd.Stage) -> list[Finding]:
    return [
        Finding("usd_fallback", "warning", f"The stage states no {key}, which in USD means {meaning}.", remedy)
        for key, meaning, remedy in (
            ("metersPerUnit", "centimetres", "If that is wrong, set `unit` in item.yaml."),
            ("upAxis", "that Y is up", "If that is wrong, set `up_axis` in item.yaml."),
        )
        if not stage.HasAuthoredMetadata(key)
    ]


def _body(owner: Owner, shapes: Shapes, purposes: Sequence[str], findings: list[Finding]) -> Body:
    def parts(chosen: Sequence[Placed], painted: bool) -> dict[Placed, Part]:
        found = ((shape, shapes.read(shape.prim, painted)) for shape in chosen)
        # A scale of zero is a common way to hide a prim.
        return {
            shape: transform_part(owner.local(shape), part)
            for shape, part in found
            if part and np.linalg.matrix_rank(shape.world_from_prim[:3, :3]) > 1
        }

    visuals = parts([shape for shape in owner.shapes if shape.visible and shape.purpose in purposes], painted=True)
    hidden = parts([shape for shape in owner.shapes if shape.collides and shape not in visuals], painted=False)
    colliders = [part for shape in owner.shapes if shape.collides and (part := visuals.get(shape) or hidden.get(shape))]
    if any("Deformable" in name for shape in owner.shapes for name in _schemas(shape.prim)):
        findings.append(not_represented(owner.name, "Deformable physics", "The mesh is packaged as a rigid surface."))
    return make_body(owner.name, owner.pose, list(visuals.values()), colliders, _inertial(owner, findings))


def _schemas(prim: Usd.Prim) -> Sequence[str]:
    """The applied schemas, registered or not."""
    return list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())


def _inertial(owner: Owner, findings: list[Finding]) -> Inertial | None:
    """The body's own values, or else the sum of its colliders', if each states a mass. A density states none."""
    pieces = [stated_mass(owner, owner.placed, findings)]
    if pieces[0].mass is None:
        pieces = [stated_mass(owner, shape, findings) for shape in owner.shapes if shape.collides]
    masses = [piece.mass for piece in pieces if piece.mass]
    if not masses or len(masses) < len(pieces):
        return None
    whole = [
        Inertial(piece.mass, piece.centre, piece.tensor)
        for piece in pieces
        if piece.mass and piece.centre is not None and piece.tensor is not None
    ]
    if len(whole) == len(pieces):
        return whole[0] if len(whole) == 1 else combine(whole)
    if any(piece.centre is not None or piece.tensor is not None for piece in pieces):
        message = f"The body {owner.name} states only one of its centre of mass and inertia, so only its mass is kept."
        remedy = "Author centerOfMass, diagonalInertia and principalAxes together."
        findings.append(Finding("mass_partly_stated", "info", message, remedy, place=owner.name))
    return mass_only(sum(masses))
