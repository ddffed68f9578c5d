"""One item's page, with its scene and its pictures."""

import io
from urllib.parse import quote

from PIL import Image

from afb_dag.approval.wording import claim_lines
from afb_dag.model.claims import Review
from afb_dag.report import plots
from afb_dag.report.claim_evidence import claim_cards
from afb_dag.report.markers import item_markers
from afb_dag.report.page_item import PageItem
from afb_dag.report.templating import render, script, sections
from afb_dag.report.viewer_data import viewer_data

_THUMBNAIL_PX = 96
_SEVERITIES = ("error", "warning", "info")


def item_files(item: PageItem) -> dict[str, bytes]:
    pictures = {
        asset: {
            path: result.files[path] for path in result.files if path.startswith("evidence/") and path.endswith(".png")
        }
        for asset, result in item.results.items()
        if asset != "review"  # Those are the user's own evidence files.
    }
    files = {path: data for found in pictures.values() for path, data in found.items()}
    findings = sorted(item.findings, key=lambda finding: _SEVERITIES.index(finding.severity))
    markers, marker_indices = item_markers(item, findings)
    if has_scene := "source_geometry" in item.results:
        files["scene.js"] = script("scene", viewer_data(item, markers))
    review = item.record("review", Review())
    cards = claim_cards(item, review.claims)
    files |= {exhibit.address: exhibit.data for card in cards for exhibit in card.exhibits if exhibit.address}
    if picture := next(iter(pictures.get("mesh_validation", {}).values()), None):
        files["thumbnail.png"] = _thumbnail(picture)
    runs = _runs(item)
    filmstrips = {run["filmstrip"] for run in runs}
    page = render(
        "item.html",
        claim_lines=claim_lines,
        item=item,
        package=f"../../../{item.area}/{quote(item.name)}",
        sections=sections(),
        has_scene=has_scene,
        markers=markers,
        findings=list(zip(findings, marker_indices, strict=True)),
        review=review,
        cards=cards,
        runs=runs,
        pictures={asset: [path for path in found if path not in filmstrips] for asset, found in pictures.items()},
    )
    return files | {"index.html": page}


def _runs(item: PageItem) -> list[dict[str, object]]:
    """Every simulated run that an asset's evidence lists, with the plots of its trajectory."""
    runs = []
    for asset in ("scenarios", "grasps"):
        evidence = item.evidence(asset)
        listed = [
            *evidence.get("scenarios", ()),
            *(grasp["run"] for grasp in evidence.get("grasps", ()) if grasp["run"]),
        ]
        for run in listed:
            trajectory = item.results[asset].files.get(run["trajectory"] or "")
            runs.append(run | {"plots": plots.trajectory_plots(trajectory) if trajectory else []})
    return runs


def _thumbnail(picture: bytes) -> bytes:
    image = Image.open(io.BytesIO(picture))
    buffer = io.BytesIO()
    image.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
    image.save(buffer, "PNG")
    return buffer.getvalue()
