"""What the UI shows for one item's partition of an asset."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import dagster as dg

from afb_dag.engine.state import AssetState
from afb_dag.engine.steps import Step
from afb_dag.engine.store import Store
from afb_dag.model.findings import Finding

_MAX_PICTURE_BYTES = 200_000
_MAX_LISTED = 30


def partition_metadata(store: Store, asset: AssetState, step: Step, computed: bool) -> dict[str, Any]:
    metadata: dict[str, Any] = {**step.figures, "computed": computed, "checksum": asset.version}
    if asset.files:
        metadata["input_checksums"] = dg.MetadataValue.json(dict(list(asset.files.items())[:_MAX_LISTED]))
    if step.findings:
        metadata["findings"] = findings_text(step.findings)
    pictures = [path for path in step.files if path.startswith("evidence/") and path.endswith(".png")]
    if pictures and len(data := store.get(step.files[pictures[0]])) <= _MAX_PICTURE_BYTES:
        metadata["picture"] = dg.MetadataValue.md(
            f"![picture](data:image/png;base64,{base64.b64encode(data).decode()})"
        )
    return metadata


def findings_text(findings: Sequence[Finding]) -> dg.MetadataValue[Any]:
    lines = (f"- **{f.severity}** {_literal(f.message)} {_literal(f.remedy)}" for f in findings[:_MAX_LISTED])
    return dg.MetadataValue.md("\n".join(lines))


def _literal(text: str) -> str:
    """Messages quote users' names, which must not become links, images or markup."""
    return re.sub(
        r"([^\w\s]|_)", lambda match: f"\\{match[0]}" if match[0].isascii() else match[0], " ".join(text.split())
    )
