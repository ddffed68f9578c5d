"""The places that the viewer can go to: those of findings, the largest collider errors, repairs and grasps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from afb_dag.model.findings import Finding, Spot
from afb_dag.report.page_item import PageItem

_COLLIDER_ERRORS = {
    "excess": ("colliderError", "The collider of {body} takes free space to a depth of {error}"),
    "missing": ("surfaceError", "The collider of {body} falls short of the surface by {error}"),
}
"""For each direction of the error, the layer that shows it, and its words."""
_MOST_BODIES = 3
"""The collider errors of a robot's other bodies are in the heat map."""


@dataclass(frozen=True)
class Marker:
    """`tone` is a severity or `passed`, and `layer` one of the viewer's, which going there turns on.

    A marker that is no finding's own stands for those findings that hold `mention` in their message or their place.
    """

    text: str
    tone: str
    spot: Spot
    layer: str = ""
    mention: str = ""


def item_markers(item: PageItem, findings: Sequence[Finding]) -> tuple[list[Marker], list[int | None]]:
    """The markers, those that are no finding's own first, and for each finding the index of its marker."""
    if "source_geometry" not in item.results:
        return [], [None] * len(findings)
    markers = [*_collider_errors(item), *_repairs(item), *_grasps(item)]
    general = list(markers)
    bodies = {body.name for body in item.record("source_geometry").bodies}
    indices: list[int | None] = []
    for finding in findings:
        related = next((one for one in general if _stands_for(one, finding)), None)
        spot = finding.spot or (Spot(finding.place) if finding.place in bodies and len(bodies) > 1 else None)
        if spot and (finding.spot or not related) and spot.body in {*bodies, None}:
            markers.append(Marker(finding.message, finding.severity, spot, related.layer if related else ""))
            indices.append(len(markers) - 1)
        else:
            indices.append(markers.index(related) if related else None)
    return markers, indices


def _stands_for(marker: Marker, finding: Finding) -> bool:
    if marker.layer in ("colliderError", "surfaceError"):
        return finding.code == marker.mention and f"'{marker.spot.body}'" in finding.message
    return marker.mention in finding.message or marker.mention.strip("'") == finding.place


def _collider_errors(item: PageItem) -> Iterator[Marker]:
    extremes = [
        (evidence["measured"][direction], evidence["measured"]["tolerance_m"], body, direction)
        for body, evidence in item.evidence("collider_validation").items()
        for direction in _COLLIDER_ERRORS
        if evidence["measured"][direction]["at_m"]
    ]
    extremes.sort(key=lambda entry: -entry[0]["bound_m"])
    for extreme, tolerance, body, direction in extremes[: _MOST_BODIES * len(_COLLIDER_ERRORS)]:
        layer, words = _COLLIDER_ERRORS[direction]
        text = words.format(body=f"'{body}'", error=f"{1000 * extreme['bound_m']:.3g} mm")
        tone = "error" if extreme["bound_m"] > tolerance else "info"
        spot = Spot(body, tuple(extreme["at_m"]))
        yield Marker(f"{text}; {1000 * tolerance:.3g} mm is allowed.", tone, spot, layer, f"collider_{direction}")


def _repairs(item: PageItem) -> Iterator[Marker]:
    """Those that chose a shape, and so have a claim."""
    for body, mesh in item.record("repaired_mesh", {}).items():
        for repair in mesh.repairs:
            if any(claim.method == repair.kind for claim in mesh.claims):
                spot = Spot(body, repair.points_m[0] if repair.points_m else None)
                yield Marker(f"Repair of '{body}': {repair.summary}", "passed", spot, "patch", repair.summary)


def _grasps(item: PageItem) -> Iterator[Marker]:
    entries = {entry["name"]: entry for entry in item.evidence("grasps").get("grasps", ())}
    for grasp in item.record("grasps", ()):
        if not grasp.in_reserve and (entry := entries.get(grasp.name)):
            spot = Spot(grasp.body, tuple(grasp.body_from_grasp[:3, 3]))
            marker = Marker(f"Grasp '{grasp.name}' passed.", "passed", spot, "grasps", f"'{grasp.name}'")
            failure = f"Grasp '{grasp.name}' did not pass. {entry['detail']}"
            yield marker if grasp.passed else replace(marker, text=failure, tone="error")
