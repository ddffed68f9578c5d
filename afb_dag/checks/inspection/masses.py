"""The mass checks on someone else's file.

A link's mass often includes a motor or a cable that is not drawn, so a small breach of our bounds is a warning.
It fails where it is gross even against everything that is welded to the body.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from afb_dag.checks.inspection.loaded import LoadedModel, collider_points, visual_points
from afb_dag.checks.inspection.report import Check, counted, judged
from afb_dag.geometry.canonical import distinct_points
from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.meshes import body_surface, extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body
from afb_dag.model.settings.mass import MassLimits
from afb_dag.physics.articulation.kinematics import welded_groups
from afb_dag.physics.mass.checks import admissibility, density_finding, even_solid_finding, plausibility
from afb_dag.physics.mass.integrate import enclosed

STRICT = MassLimits()
GROSS = MassLimits(max_density_kg_m3=4 * STRICT.max_density_kg_m3, inertia_margin=1.0)
ROOM_SHARE = 0.5
ROOM_M = (0.1, 1.0)
"""For a gross breach, the bounding box grows on every side by this share of its longest side, within these lengths."""
_TENSOR_CODES = ("inertia_too_large", "inertia_too_small", "inertia_placeholder")


def check_masses(loaded: LoadedModel) -> Check:
    groups = welded_groups(loaded.scene, loaded.scene.mechanism)
    weighed = [body for body in loaded.scene.bodies if body.inertial]
    if not weighed:
        return Check("mass", "not_run", "no body has a mass", loaded.mass)
    findings = [finding for body in weighed for finding in _body_findings(body, groups[body.name])]
    summary = f"mass, centre and inertia of {counted(len(weighed), 'body')} against the geometry"
    return judged("mass", summary, [*loaded.mass, *findings])


def _body_findings(body: Body, group: list[Body]) -> Iterator[Finding]:
    assert body.inertial
    inertial = body.inertial
    is_point = not body.inertial.inertia_kg_m2.any()
    if is_point:
        # Any tensor lets the mass and the centre be judged.
        inertial = replace(inertial, inertia_kg_m2=np.eye(3))
    if faults := admissibility(inertial, body.name):
        yield from faults
        return
    if is_point and body.parts:
        alone = not any(other.inertial and other.inertial.inertia_kg_m2.any() for other in group)
        message = f"{body.name} has a mass of {inertial.mass_kg:.4g} kg and no inertia, which no rigid body has."
        remedy = "State its inertia tensor: some engines refuse it, and others make one up."
        yield Finding("inertia_missing", "error" if alone else "warning", message, remedy, place=body.name)
    if body.parts and not is_point and sum(bool(other.parts) for other in group) == 1:
        yield from filter(None, [even_solid_finding(inertial, enclosed(body_surface(body)), body.name)])
    points = _points([body] if body.parts else group, body)
    found = plausibility(inertial, _hull(points), body.name, STRICT) if len(points) else ()
    for finding in found:
        if not (is_point and finding.code in _TENSOR_CODES):
            excused = finding.severity == "error" and finding.code not in _gross(inertial, _points(group, body))
            yield replace(finding, severity="warning") if excused else finding


def _gross(inertial: Inertial, points: Floats) -> list[str]:
    """The codes of the breaches that no undrawn part explains."""
    room = np.clip(ROOM_SHARE * extent(points).max(), *ROOM_M)
    corners = np.array(list(itertools.product(*zip(points.min(axis=0) - room, points.max(axis=0) + room, strict=True))))
    findings = [
        *plausibility(inertial, _hull(corners), "", GROSS),
        density_finding(inertial.mass_kg, _hull(points), "", GROSS),
    ]
    # Too small a tensor is how a dummy mass is usually written, and engines take it.
    return [f.code for f in findings if f and f.severity == "error" and f.code != "inertia_too_small"]


def _points(bodies: list[Body], frame_of: Body) -> Floats:
    """The visual surface and the colliders together, since either may leave something out."""
    return np.vstack([visual_points(bodies, frame_of), collider_points(bodies, frame_of)])


def _hull(points: Floats) -> Mesh:
    # Repeated points, as STL files have, slow the hull tenfold.
    hull = hull_mesh(distinct_points(points))
    return hull if len(hull.faces) else Mesh(points, hull.faces)
