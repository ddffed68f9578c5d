"""What a reviewer needs beside a claim: its evidence files, and what changed since it was signed.

Both come from the library, since a package holds no copies of evidence by default.
"""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from afb_dag.approval.approvals import Approval, read_approvals
from afb_dag.approval.standing import standing
from afb_dag.model.bindings import differing, published_evidence
from afb_dag.model.claims import SHORT_CHECKSUM, Claim, bare_names
from afb_dag.model.errors import AfbError
from afb_dag.model.files import file_sha256
from afb_dag.model.plain import to_plain
from afb_dag.model.text import decode
from afb_dag.report.page_item import PageItem

_NOTES = (".txt", ".md", ".csv", ".tsv", ".log", ".json", ".yaml", ".yml")
_NOTE_LETTERS = 4000
_PHOTO_PX = 1600


@dataclass(frozen=True)
class Exhibit:
    """An evidence file: its `text`, or the `address` of a copy beside the page, or a `remark` on why it has neither."""

    name: str
    text: str = ""
    address: str = ""
    data: bytes = b""
    remark: str = ""


@dataclass(frozen=True)
class ClaimCard:
    """Claims that rest on the same files. `changes` has, by claim, each thing that differs from what was signed."""

    claims: list[Claim]
    exhibits: list[Exhibit]
    changes: dict[str, list[tuple[str, object, object]]]


def claim_cards(item: PageItem, claims: Sequence[Claim]) -> list[ClaimCard]:
    """For the claims that have evidence or a void approval, masses first."""
    changes = dict(_changes(item, claims))
    by_files = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: claim.kind != "mass"):
        if claim.evidence or claim.id in changes:
            by_files[tuple(claim.evidence.items())].append(claim)
    return [ClaimCard(shared, [_exhibit(item, *file) for file in files], changes) for files, shared in by_files.items()]


def _exhibit(item: PageItem, name: str, checksum: str) -> Exhibit:
    try:
        path = item.own_files.require(name)
        if file_sha256(path) != checksum:
            return Exhibit(name, remark="It has changed since the build, so it is not shown.")
        return _shown(name, path, published_evidence(name, checksum))
    except (AfbError, OSError):
        return Exhibit(name, remark="It can no longer be read.")


def _shown(name: str, path: Path, address: str) -> Exhibit:
    """Nothing is copied that a browser would run, and a photo loses its record of where it was taken."""
    if path.suffix.lower() in _NOTES:
        text = decode(path.read_bytes())
        remark = "This is its beginning." if len(text) > _NOTE_LETTERS else ""
        return Exhibit(name, text[:_NOTE_LETTERS], remark=remark)
    if path.suffix.lower() == ".pdf":
        return Exhibit(name, address=address, data=path.read_bytes())
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as image:
        photo = ImageOps.exif_transpose(image).convert("RGBA")
        photo.thumbnail((_PHOTO_PX, _PHOTO_PX))
        on_white = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo)
        on_white.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=88)
        return Exhibit(name, address=f"{address}.jpg", data=buffer.getvalue())
    return Exhibit(name, remark="Open it in the item's folder of the library.")


def _changes(item: PageItem, claims: Sequence[Claim]) -> Iterator[tuple[str, list[tuple[str, object, object]]]]:
    void = [claim for claim in claims if item.evidence("review")[claim.id]["state"] == "void"]
    approvals: Sequence[Approval] = ()
    if void and item.approvals_file:
        with suppress(AfbError):
            approvals = read_approvals(item.own_files.find(item.approvals_file))
    for claim in void:
        own = [approval for approval in approvals if approval.statement.claim.id == claim.id]
        if approval := standing(claim, own, {approval.statement.key for approval in own}).approval:
            yield claim.id, list(differing(_signed(approval.statement.claim), _signed(claim)))


def _signed(claim: Claim) -> dict[str, object]:
    files = {name: checksum[:SHORT_CHECKSUM] for name, checksum in bare_names(claim.evidence).items()}
    bound = {"method": claim.method, "geometry": claim.geometry_checksum[:SHORT_CHECKSUM], "evidence": files}
    return {**bound, **to_plain(claim.values)}
