"""Judges what verification measured against a profile's thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.findings import Finding, Severity
from afb_dag.model.settings.mesh import AppearanceLimits, ClosedSurfaceLimits, ProfileLimits
from afb_dag.model.solids import DefectKind, MeshReport, Point, RepairedMesh, ViewChange
from afb_dag.model.wording import point_text


@dataclass(frozen=True)
class Check:
    """One measure of one mesh. `passed` is None where the profile sets no limit; `points_m` are in the body's frame."""

    code: str
    condition: str
    measure: str
    expected: str
    actual: float
    passed: bool | None
    remedy: str
    points_m: tuple[Point, ...] = ()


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


def closed_surface_checks(report: MeshReport, limits: ProfileLimits) -> list[Check]:
    """What a solid must meet. It may have no defect at all."""
    return [*(_defect_check(report, kind, 0) for kind in DEFECTS), *_shared_checks(report, limits)]


def appearance_checks(report: MeshReport, limits: AppearanceLimits) -> list[Check]:
    defects = (_defect_check(report, kind, getattr(limits, f"max_{kind}")) for kind in DEFECTS)
    return [*defects, *_shared_checks(report, limits)]


def repair_checks(body: RepairedMesh, views: tuple[ViewChange, ...], limits: ClosedSurfaceLimits) -> list[Check]:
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
        Check(code, "repair", measure, _at_most(bound), actual, _within(actual, bound), remedy, where)
        for (code, measure, actual), bound, where in zip(measures, bounds, points, strict=True)
    ]


def finding(check: Check, body: str, severity: Severity, outcome: str) -> Finding:
    """`outcome` ends the message, and says what became of the defect or which limit it broke."""
    actual = f"{check.actual:.3g}" if isinstance(check.actual, float) else str(check.actual)
    message = f"Body '{body}': {check.measure}: {actual}. {outcome}"
    return Finding(check.code, severity, message, check.remedy, check.expected, actual, place(body, check.points_m))


def place(body: str, points: tuple[Point, ...]) -> str:
    return f"{body} at {point_text(points[0])}" if points else body


def _defect_check(report: MeshReport, kind: DefectKind, limit: int | None) -> Check:
    condition, measure, remedy = DEFECTS[kind]
    count = report.count(kind)
    points = report.defects[kind].points_m if kind in report.defects else ()
    return Check(kind, condition, measure, _at_most(limit), count, _within(count, limit), remedy, points)


def _shared_checks(report: MeshReport, limits: ProfileLimits) -> tuple[Check, Check]:
    most = limits.max_components
    least = limits.min_triangle_quality
    return (
        Check(
            code="components",
            condition="connectedness",
            measure="separate components",
            expected=_at_most(most),
            actual=report.components,
            passed=_within(report.components, most),
            remedy="If a loose piece is debris, delete it or set `repairs: {remove_fragments_below_mm: ...}`.",
            points_m=report.loose_points_m,
        ),
        Check(
            code="triangle_quality",
            condition="triangle_quality",
            measure="quality of the worst triangle",
            expected="any" if least is None else f"at least {least:g}",
            actual=report.min_quality,
            passed=None if least is None else report.min_quality >= least,
            remedy="Remesh the slivers.",
            points_m=(report.worst_face_m,),
        ),
    )


def _at_most(limit: float | None) -> str:
    return "any" if limit is None else f"at most {limit:g}" if limit else "0"


def _within(actual: float, limit: float | None) -> bool | None:
    return None if limit is None else actual <= limit
