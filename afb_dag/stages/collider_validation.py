"""The collider_validation asset."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.colliders import Collider
from afb_dag.model.findings import Finding
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.collider import ColliderLimits
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.collision.features.fidelity import Fidelity, measure_features
from afb_dag.physics.collision.features.findings import feature_findings
from afb_dag.physics.collision.hollows import hollow_disagreement
from afb_dag.physics.collision.measure import Measurement, measure_collider
from afb_dag.physics.collision.picture import draw_collider
from afb_dag.physics.collision.verdicts import judge_collider
from afb_dag.physics.mass.integrate import integrate

DISTANCE = "Euclidean, to the unrepaired source surface without its sealed voids; maxima are bounds, averages sampled"
ESTIMATED_DISTANCE = (
    "Euclidean, to the unrepaired source surface without its sealed voids; the missing is a bound, averages are "
    "sampled, and the excess is an estimate, since the surface has too many open edges to prove what is inside"
)


@dataclass(frozen=True)
class ColliderEvidence:
    """`volume_ratio` is the collider's volume over the solid's. `features` is None where they were not measured."""

    measured: Measurement
    volume_ratio: float | None
    limits: ColliderLimits
    picture: str
    distance: str
    features: Fidelity | None


def collider_validation(
    repaired_mesh: Mapping[str, RepairedMesh],
    collider: Mapping[str, Collider],
    memo: Memo,
    *,
    collider_limits: ColliderLimits,
) -> Result[None]:
    """Each collider's error against the source surface, both ways, and the clearances and features that it keeps."""
    evidence = {}
    files: dict[str, bytes] = {}
    findings: list[Finding] = []
    for body in announced(collider):
        shapes = collider[body]
        mesh = repaired_mesh[body]
        measured = memo(measure_collider, mesh.source, shapes)
        ratio = measured.volume_m3 / integrate(mesh.solid).mass_kg if mesh.solid else None
        picture = f"evidence/collider_{len(files) + 1}.png"
        solid = mesh.solid.mesh if mesh.solid else None
        wish = shapes.features
        fidelity = memo(measure_features, mesh.source, solid, shapes.shapes, wish.up) if wish.measured else None
        distance = DISTANCE if measured.excess_is_proven else ESTIMATED_DISTANCE
        evidence[body] = ColliderEvidence(measured, ratio, collider_limits, picture, distance, fidelity)
        files[picture] = memo(draw_collider, mesh.source, shapes)
        findings += judge_collider(body, measured, ratio, collider_limits)
        if fidelity:
            findings += feature_findings(body, fidelity, "warning" if wish.keep else "info", _remedy(shapes))
        if (
            solid
            and (wish.measured or mesh.repairs)
            and (disagreement := memo(hollow_disagreement, body, solid, shapes))
        ):
            findings.append(disagreement)
    if not evidence:
        return Result(None)
    bodies = [one.measured for one in evidence.values()]
    figures = {
        "collider_error_mm": 1000 * max(max(one.excess.bound_m, one.missing.bound_m) for one in bodies),
        "collider_rms_mm": 1000 * max(one.surface_to_collider.rms_m for one in bodies),
    }
    return Result(None, tuple(findings), figures, evidence, files)


def _remedy(collider: Collider) -> str:
    if collider.method != "auto":
        return "Use `collider: {method: auto}`, or set `keep_features: false` if nothing touches the body there."
    if not collider.features.keep:
        return "Set `collider: {keep_features: true}` if a robot touches the body there."
    return "Raise `collider.max_hulls`, or declare a region or a keep-clear volume there."
