"""Read a USD stage: its surfaces and looks, and the bodies and joints of UsdPhysics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.formats.conversion import transform_part
from afb_dag.formats.faults import no_surface
from afb_dag.formats.multibody.bodies import fresh_name, make_body, make_scene, primitive_part
from afb_dag.formats.multibody.findings import contact_not_carried, not_represented, scene_left_out
from afb_dag.formats.multibody.pieces import with_shared_mass
from afb_dag.formats.usd.read.bodies import Owner, Owners
from afb_dag.formats.usd.read.filters import Filters
from afb_dag.formats.usd.read.joints import read_joints
from afb_dag.formats.usd.read.masses import approximation, physics_material, stated_inertial
from afb_dag.formats.usd.read.prims import PlacedPrim, apply_skinning, authored, survey_stage
from afb_dag.formats.usd.read.shapes import PrimShapes
from afb_dag.formats.usd.read.stage import admit_used_layers, open_stage, usd_errors
from afb_dag.formats.usd.read.unread import unread_findings
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import extent
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Part, Reading

Weigh = Callable[[Owner, Mapping[PlacedPrim, Part], list[Finding]], Inertial | None]
"""Gives a body's inertial from the body and its colliders, and may add findings."""


def read_usd(path: Path, files: Files, variants: Mapping[str, str], weigh: Weigh | None = None) -> Reading:
    """The stage as it is written, defects included. By default, bodies have only the masses that it states."""
    with usd_errors():
        stage, findings = open_stage(path, files, variants)
        apply_skinning(stage)
        reading = read_stage(stage, files, weigh=weigh)
        admit_used_layers(stage, files)
    return replace(reading, scene=replace(reading.scene, findings=(*findings, *reading.scene.findings)))


def read_stage(
    stage: Usd.Stage, files: Files | None = None, visuals: bool = True, weigh: Weigh | None = None
) -> Reading:
    """An open stage, in its own unit and up axis.

    Without `files`, surfaces have no texture maps. Without `visuals`, only the colliders' geometry is read.
    """
    survey = survey_stage(stage)
    owners = Owners(stage, survey)
    shapes = PrimShapes(survey.time, files)
    fallbacks = _fallbacks(stage)
    findings = fallbacks + scene_left_out(owners.scenery + ["the animation after its start"] * survey.animated)
    if any(placed.prim.HasAPI(UsdPhysics.MaterialAPI) for placed in survey.by_path.values()):
        findings.append(contact_not_carried("static friction and restitution"))
    # A proxy stands in for render geometry, so it counts only where there is none.
    rendered = any(shape.visible and shape.purpose in ("default", "render") for shape in survey.shapes)
    purposes = () if not visuals else ("default", "render") if rendered else ("proxy",)
    filters = Filters(stage, survey, owners)
    # A check judges the bodies that the stage has.
    groups = {} if weigh else filters.unlike_groups()
    read = partial(_body, shapes=shapes, purposes=purposes, weigh=weigh or stated_inertial, findings=findings)
    pieces = [_pieces(owner, groups.get(owner, ()), owners, read, purposes) for owner in owners.bodies]
    bodies = [body for each in pieces for body in each.values()]
    clouds = [UsdGeom.Points(shape.prim) for shape in survey.shapes if shape.prim.IsA(UsdGeom.Points)]
    if clouds and not any(body.parts for body in bodies):
        raise no_surface(sum(len(cloud.GetPointsAttr().Get(survey.time) or ()) for cloud in clouds))
    mechanism, frames = read_joints(survey, owners, findings)
    pairs = filters.body_pairs([owner for each in pieces for owner in each], findings)
    joints = _with_welds(mechanism.joints, pieces, findings)
    mechanism = replace(mechanism, joints=joints, filtered_pairs=tuple(sorted(pairs)))
    findings += unread_findings(survey) if files else []
    scene = make_scene(bodies + frames, mechanism, shapes.palette, findings + shapes.findings)
    unstated = tuple(finding.place for finding in fallbacks)
    return Reading(scene, UsdGeom.GetStageMetersPerUnit(stage), str(UsdGeom.GetStageUpAxis(stage)), unstated)


def _pieces(
    owner: Owner,
    groups: Sequence[list[PlacedPrim]],
    owners: Owners,
    read: Callable[[Owner], Body],
    purposes: Sequence[str],
) -> dict[Owner, Body]:
    """The body, and one more for each group of its colliders that has a contact filter of its own.

    Colliders are made from what is drawn, so a hidden one stays: the surface that it stands for is not known.
    """
    whole = read(owner)
    drawn = {shape for shape in owner.shapes if shape.visible and shape.purpose in purposes}
    moved = {shape for group in groups for shape in group}
    if not moved or (drawn and not drawn >= moved):
        return {owner: whole}
    split = [replace(owner, shapes=[shape for shape in owner.shapes if shape not in moved])]
    split += [
        replace(owner, name=owners.fresh(f"{owner.name}_{group[0].prim.GetName()}"), shapes=group) for group in groups
    ]
    bodies = [replace(read(piece), inertial=None) for piece in split]
    shared = with_shared_mass(whole.inertial, bodies) if all(body.colliders for body in bodies) else None
    return dict(zip(split, shared, strict=True)) if shared else {owner: whole}


def _with_welds(
    joints: Sequence[Joint], pieces: Sequence[Mapping[Owner, Body]], findings: list[Finding]
) -> tuple[Joint, ...]:
    taken = {joint.name for joint in joints}
    welds = []
    for host, *others in pieces:
        for other in others:
            name = fresh_name(f"{other.name}_fixed", taken)
            welds.append(Joint(name, "fixed", host.name, other.name, np.eye(4), np.eye(4), np.eye(3)[0]))
            message = (
                f"A contact filter covers only part of {host.name}, so that part is the body {other.name}, "
                "which is welded to it and takes its share of the mass."
            )
            findings.append(Finding("body_split", "info", message, place=host.name))
    return (*joints, *welds)


def _fallbacks(stage: Usd.Stage) -> list[Finding]:
    return [
        Finding(
            "usd_fallback",
            "warning",
            f"The stage states no {key}, which in USD means {meaning}.",
            f"If that is wrong, set `{setting}` in item.yaml.",
            place=setting,
            source_remedy=f"Author {key} in the root layer.",
        )
        for key, meaning, setting in (("metersPerUnit", "centimetres", "unit"), ("upAxis", "that Y is up", "up_axis"))
        if not stage.HasAuthoredMetadata(key)
    ]


def _body(owner: Owner, shapes: PrimShapes, purposes: Sequence[str], weigh: Weigh, findings: list[Finding]) -> Body:
    visuals = []
    colliders = {}
    for shape in owner.shapes:
        drawn = shape.visible and shape.purpose in purposes
        rank = np.linalg.matrix_rank(shape.world_from_prim[:3, :3])
        # A scale of zero is a common way to hide a prim.
        if not (drawn or shape.collides) or rank < 2:
            continue
        if not (part := shapes.read(shape.prim, painted=drawn)):
            continue
        # A primitive that is scaled flat is only a mesh.
        placed = transform_part(owner.local(shape), part if rank == 3 else replace(part, primitive=None))
        visuals += [placed] if drawn else []
        if shape.collides:
            bounds = _bounding_shape(shape.prim, part)
            colliders[shape] = transform_part(owner.local(shape), bounds) if bounds and rank == 3 else placed
        if any("Deformable" in name for name in shape.prim.GetPrimTypeInfo().GetAppliedAPISchemas()):
            findings.append(not_represented("deformable physics", owner.name, "The mesh is packaged as rigid."))
    body = make_body(owner.name, owner.pose, visuals, list(colliders.values()), weigh(owner, colliders, findings))
    materials = filter(None, (physics_material(shape.prim) for shape in colliders))
    frictions = [authored(material, "physics:dynamicFriction") for material in materials]
    return replace(body, friction=max(filter(None, frictions), default=None))


def _bounding_shape(prim: Usd.Prim, part: Part) -> Part | None:
    if (kind := approximation(prim)) not in ("boundingCube", "boundingSphere") or not prim.IsA(UsdGeom.Mesh):
        return None
    points = part.mesh.vertices
    sides = extent(points)
    centre = points.min(axis=0) + sides / 2
    if kind == "boundingCube":
        return primitive_part(part.name, "box", sides / 2, frame(position=centre)) if sides.all() else None
    return primitive_part(part.name, "sphere", [np.linalg.norm(points - centre, axis=1).max()], frame(position=centre))
