"""The stage that judges each body's mesh against its profile."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.comparison import compare_views, repair_picture
from afb_dag.geometry.conformance import (
    DEFECTS,
    MeshCheck,
    appearance_checks,
    closed_surface_checks,
    finding,
    repair_checks,
)
from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import body_surface, concatenate, transform_mesh
from afb_dag.geometry.render.drawing import CLAY, Painted, palette, png, render
from afb_dag.geometry.topology import Edges, collapsed
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Figure, Memo, Result
from afb_dag.model.scene import Body, Scene
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.mesh import AppearanceLimits, MeshLimits, ProfileLimits
from afb_dag.model.solids import MeshReport, Point, RepairedMesh, ViewChange

_MAX_MARKERS = 200
"""More would hide the mesh in its picture."""


@dataclass(frozen=True)
class CheckedMesh:
    """The measures of one mesh, and its checks."""

    measures: MeshReport
    checks: tuple[MeshCheck, ...]


@dataclass(frozen=True)
class MeshEvidence:
    """The profile judges `solid`, or `source` where no solid is needed."""

    geometry_checksum: str
    source: CheckedMesh
    solid: CheckedMesh | None
    views: tuple[ViewChange, ...]
    needs_solid: bool = True


@dataclass(frozen=True)
class Marker:
    """Where a defect of the source or a repair is, in the body's frame."""

    body: str
    kind: str
    is_repair: bool
    point_m: Point


def mesh_validation(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    memo: Memo,
    *,
    profile: Profile,
    mesh_limits: MeshLimits,
) -> Result[None]:
    """The six geometric conditions of each body, before and after repair, against the profile's thresholds."""
    bodies = [body for body in source_geometry.bodies if body.name in repaired_mesh]
    judged = {}
    findings = []
    for body in bodies:
        repaired = repaired_mesh[body.name]
        judged[body.name] = evidence = _judge(body, repaired, memo, profile, mesh_limits)
        findings += _findings(body.name, evidence, repaired, profile)

    markers = [marker for name in judged for marker in _markers(name, judged[name], repaired_mesh[name])]
    markers = markers[:: len(markers) // _MAX_MARKERS + 1]
    conforms = not any(found.severity == "error" for found in findings)
    figures: dict[str, Figure] = {
        "source_is_solid": all(body.source.measures.bounds_solid for body in judged.values()),
    }
    summary = {
        "profile": profile,
        "conforms": conforms,
        "limits": getattr(mesh_limits, profile),
        "bodies": judged,
        "markers": markers,
    }
    return Result(None, tuple(findings), figures, summary, _pictures(bodies, repaired_mesh, markers, memo))


def _judge(body: Body, repaired: RepairedMesh, memo: Memo, profile: Profile, limits: MeshLimits) -> MeshEvidence:
    assert repaired.before is not None
    before = _without_contacts(repaired.before, body)
    if not has_physics(profile):
        source = CheckedMesh(before, tuple(appearance_checks(before, limits.appearance_mesh)))
        return MeshEvidence(repaired.geometry_checksum, source, None, (), needs_solid=False)
    if repaired.spared:
        shared = limits.simulation_closed_surface.model_dump(include=set(ProfileLimits.model_fields))
        source = CheckedMesh(before, tuple(appearance_checks(before, AppearanceLimits(**shared))))
        return MeshEvidence(repaired.geometry_checksum, source, None, (), needs_solid=False)
    source = CheckedMesh(before, tuple(closed_surface_checks(before, ProfileLimits())))
    if repaired.solid is None or repaired.after is None:
        return MeshEvidence(repaired.geometry_checksum, source, None, ())
    views = memo(compare_views, repaired.source, repaired.solid.mesh) if repaired.repairs else ()
    closed = limits.simulation_closed_surface
    checks = (*closed_surface_checks(repaired.after, closed), *repair_checks(repaired, views, closed))
    return MeshEvidence(repaired.geometry_checksum, source, CheckedMesh(repaired.after, checks), views)


def _without_contacts(report: MeshReport, body: Body) -> MeshReport:
    """Where the file itself indexes a closed manifold, its surfaces only touch: merging equal points pinched them."""
    others = {kind: defect for kind, defect in report.defects.items() if not kind.startswith("non_manifold")}
    if len(others) == len(report.defects):
        return report
    faces = compact(body_surface(body)).faces
    edges = Edges(faces[~collapsed(faces)])
    return replace(report, defects=others) if (edges.uses == 2).all() and edges.is_manifold else report


def _findings(name: str, evidence: MeshEvidence, repaired: RepairedMesh, profile: Profile) -> list[Finding]:
    """Errors for the checks that the profile holds to, and remarks on the defects that do no harm."""
    findings = []
    for check in (evidence.solid or evidence.source).checks:
        if not check.measure.passed:
            findings.append(finding(check, name, "error", f"The profile {profile} expects {check.measure.allowed}."))
        elif check.code == "components" and check.measure.measured > 1:
            findings.append(finding(check, name, "info", "All are kept."))
        elif check.code in DEFECTS and check.measure.measured:
            reason = "The link needs no solid." if repaired.spared else f"The profile {profile} allows this."
            findings.append(finding(check, name, "info", reason))
    if evidence.solid is not None:
        outcome = f"The solid has none, after these repairs: {', '.join(done.kind for done in repaired.repairs)}."
        findings += [
            finding(check, name, "info", outcome) for check in evidence.source.checks if not check.measure.passed
        ]
    return findings


def _markers(name: str, evidence: MeshEvidence, repaired: RepairedMesh) -> Iterable[Marker]:
    for kind, defect in evidence.source.measures.defects.items():
        yield from (Marker(name, kind, False, point) for point in defect.points_m)
    for done in repaired.repairs:
        yield from (Marker(name, done.kind, True, point) for point in done.points_m)


def _pictures(
    bodies: list[Body], repaired: Mapping[str, RepairedMesh], markers: list[Marker], memo: Memo
) -> dict[str, bytes]:
    """The thumbnail, and the views before and after repair if there is anything to mark."""
    if not bodies:
        return {}
    frames = {body.name: body.item_from_body for body in bodies}

    def placed(pick: Callable[[RepairedMesh], Mesh]) -> tuple[Mesh, ...]:
        return tuple(transform_mesh(frame, pick(repaired[name])) for name, frame in frames.items())

    def marked(is_repair: bool) -> Floats:
        points = [transform_points(frames[mark.body], mark.point_m) for mark in markers if mark.is_repair == is_repair]
        return np.reshape(points, (-1, 3))

    sources = placed(lambda body: body.source)
    files = {"evidence/pictures/mesh.png": memo(thumbnail, sources)}
    if markers:
        solids = concatenate(placed(lambda body: body.solid.mesh if body.solid else body.source))
        after = solids if any(body.solid and body.repairs for body in repaired.values()) else None
        picture = memo(repair_picture, concatenate(sources), after, marked(False), marked(True))
        files["evidence/pictures/mesh_repair.png"] = picture
    return files


def thumbnail(bodies: tuple[Mesh, ...]) -> bytes:
    """The first body in clay, and each further one in a colour of its own."""
    colours = [CLAY, *palette(len(bodies))[1:]]
    return png(render([Painted(mesh, colour) for mesh, colour in zip(bodies, colours, strict=True)], size=320))
