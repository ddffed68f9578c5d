"""What the URDF, MJCF and USD readers say about content that does not reach the item."""

from collections import defaultdict
from collections.abc import Iterable

from afb_dag.formats.multibody.names import listing
from afb_dag.model.findings import Finding

_LOST = "not_represented"


def scene_left_out(names: Iterable[str]) -> list[Finding]:
    """The remark on what belongs to a scene or a controller, and not to the item."""
    text = listing(names)
    return [Finding("scene_left_out", "info", f"Not part of the item, so left out: {text}.")] if text else []


def contact_not_carried(what: str) -> Finding:
    message = f"The source's {what} are not carried over. Its dynamic friction stands for both frictions."
    return Finding("contact_not_carried", "info", message, "State them under `contact` in item.yaml.")


def not_represented(what: str, place: str = "", remedy: str = "If it matters, add it in your own scene.") -> Finding:
    """Something that changes how the source behaves, and that our records cannot hold. `merged` completes it."""
    return Finding(_LOST, "warning", what, remedy, place=place)


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, and each kind of loss as one sentence with all its places."""
    kept = []
    places = defaultdict(list)
    for finding in dict.fromkeys(findings):
        if finding.code == _LOST:
            places[finding.message, finding.remedy].append(finding.place)
        else:
            kept.append(finding)
    for (what, remedy), names in places.items():
        where = listing(filter(None, names))
        message = f"Left out, because it cannot be represented: {what}{f' ({where})' if where else ''}."
        kept.append(Finding(_LOST, "warning", message, remedy, place=where))
    return tuple(kept)
