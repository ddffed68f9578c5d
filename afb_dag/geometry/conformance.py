"""Judges what verification measured against a profile's thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.findings import Finding, Severity
from afb_dag.model.measure import Measure
from afb_dag.model.settings.mesh import AppearanceLimits, ClosedSurfaceLimits, ProfileLimits
from afb_dag.model.solids import DefectKind, MeshReport, Point, RepairedMesh, ViewChange
from afb_dag.model.wording import point_text


@dataclass(frozen=True)
class MeshCheck:
    """One measure of one mesh, under the `condition` that it bears on. `points_m` are in the body's frame."""

    code: str
    condition: str
    measure: Measure
    remedy: str
    points_m: tuple[Point, ...] = ()

    def published(self) -> dict[str, object]:
        """`passed` is None where the profile sets no limit."""
        measure = self.measure
        passed = None if measure.limit is None else measure.passed
        values = {"expected": measure.allowed, "actual": measure.measured, "passed": passed}
        return {**vars(self), "measure": measure.quantity, **values}


DEFECTS: Mapping[DefectKind, tuple[str, str, str]] = {
    "non_manifold_edges": (
        "manifoldness",
        "edges with more than two faces",
        "Delete the inner walls or fins there, or unite the parts that touch.",
    ),
    "non_manifold_vertices": (
        "manifoldness",
        "vertices that pinch separate surfaces together",
        "Move the surfaces apart there, or unite them.",
    ),
    "boundary_loops": ("watertightness", "boundary loops", "Close the holes, or give the sheet a thickness."),
    "inconsistent_edges": ("orientation", "edges between oppositely wound faces", "Recalculate the face normals."),
    "inverted_shells": ("orientation", "inside-out shells", "Flip the normals of those shells."),
    "self_intersections": (
        "self_intersection",
        "pairs of faces that cross or touch",
        "Unite the overlapping parts, or remesh the fold.",
    ),
    "degenerate_faces": ("degeneracy", "faces without area", "Dissolve the degenerate faces."),
    "duplicate_faces": ("duplicate_faces", "duplicate faces", "Delete the repeated faces."),
    "interior_faces": ("interior_faces", "faces buried in the volume", "Delete the buried faces, or unite the parts."),
}
"""Each defect's condition, what is counted, and the remedy at the source."""


def closed_surface_checks(report: MeshReport, limits: ProfileLimits) -> list[MeshCheck]:
    """What a solid must meet. It may have no defect at all."""
    return [*(_defect_check(report, kind, 0) for kind in DEFECTS), *_shared_checks(report, limits)]


def appearance_checks(report: MeshReport, limits: AppearanceLimits) -> list[MeshCheck]:
    defects = (_defect_check(report, kind, getattr(limits, f"max_{kind}")) for kind in DEFECTS)
    return [*defects, *_shared_checks(report, limits)]


def repair_checks(body: RepairedMesh, views: tuple[ViewChange, ...], limits: ClosedSurfaceLimits) -> list[MeshCheck]:
    """How far the repairs took the solid from its source."""
    if not body.repairs or not views:
        return []
    farthest = max(body.repairs, key=lambda repair: repair.displacement_m)
    lost = max(views, key=lambda view: view.lost_percent)
    added = max(views, key=lambda view: view.added_percent)
    remedy = "Look at evidence/pictures/mesh_repair.png, then mend the source or change `repairs` in item.yaml."
    measures = (
        ("repair_displacement", "mm between repaired and original surface", 1000 * farthest.displacement_m),
        ("repair_view_lost", f"percent of the {lost.view} view lost in repair", lost.lost_percent),
        ("repair_view_added", f"percent of the {added.view} view added by repair", added.added_percent),
    )
    bounds = (limits.max_displacement_mm, limits.max_view_lost_percent, limits.max_view_added_percent)
    points = (farthest.points_m, lost.lost_points_m, added.added_points_m)
    return [
        MeshCheck(code, "repair", _at_most(measure, actual, bound), remedy, where)
        for (code, measure, actual), bound, where in zip(measures, bounds, points, strict=True)
    ]


def finding(check: MeshCheck, body: str, severity: Severity, outcome: str) -> Finding:
    """`outcome` ends the message, and says what became of the defect or which limit it broke."""
    measure = check.measure
    actual = f"{measure.measured:.3g}" if isinstance(measure.measured, float) else str(measure.measured)
    message = f"Body '{body}': {measure.quantity}: {actual}. {outcome}"
    found = Finding(check.code, severity, message, check.remedy, measure.allowed, actual, place(body, check.points_m))
    return found.at(body, next(iter(check.points_m), None))


def place(body: str, points: tuple[Point, ...]) -> str:
    return f"{body} at {point_text(points[0])}" if points else body


def _defect_check(report: MeshReport, kind: DefectKind, limit: int | None) -> MeshCheck:
    condition, measure, remedy = DEFECTS[kind]
    count = report.count(kind)
    points = report.defects[kind].points_m if kind in report.defects else ()
    return MeshCheck(kind, condition, _at_most(measure, count, limit), remedy, points)


def _shared_checks(report: MeshReport, limits: ProfileLimits) -> tuple[MeshCheck, MeshCheck]:
    least = limits.min_triangle_quality
    return (
        MeshCheck(
            code="components",
            condition="connectedness",
            measure=_at_most("separate components", report.components, limits.max_components),
            remedy="If a loose piece is debris, delete it or set `repairs: {remove_fragments_below_mm: ...}`.",
            points_m=report.loose_points_m,
        ),
        MeshCheck(
            code="triangle_quality",
            condition="triangle_quality",
            measure=Measure("quality of the worst triangle", report.min_quality, None, least, "at_least"),
            remedy="Remesh the slivers.",
            points_m=(report.worst_face_m,),
        ),
    )


def _at_most(quantity: str, measured: float, limit: float | None) -> Measure:
    return Measure(quantity, measured, None, limit, "at_most")
