"""What a partition shows."""

import base64
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import dagster as dg

from afb_dag.engine.steps import Step
from afb_dag.engine.store import Store
from afb_dag.model.findings import Finding

REPAIR_PICTURE = "evidence/pictures/mesh_repair.png"
_MAX_PICTURE_BYTES = 200_000
_MAX_LISTED = 30
_MAX_NAMED = 8


def step_metadata(store: Store, step: Step, files: Mapping[str, str]) -> dict[str, Any]:
    metadata: dict[str, Any] = {**errors_metadata(step.findings), **step.figures, "checksum": step.version}
    if files:
        metadata["input_checksums"] = checksums_value(files)
    if step.findings:
        metadata["findings"] = dg.MetadataValue.md("\n".join(map(_bullet, step.findings[:_MAX_LISTED])))
    pictures = [path for path in step.files if path.startswith("evidence/") and PurePosixPath(path).suffix == ".png"]
    if pictures:
        metadata |= picture_metadata(store, "picture", step.files[pictures[0]])
    return metadata | picture_metadata(store, "repair_picture", step.files.get(REPAIR_PICTURE))


def errors_metadata(findings: Sequence[Finding]) -> dict[str, str]:
    """Plain text, which Dagster shows without a click."""
    errors = [finding for finding in findings if finding.severity == "error"][:_MAX_NAMED]
    causes = " ".join(error.message for error in errors)
    remedies = " ".join(dict.fromkeys(error.remedy for error in errors))
    return {"cause": causes, "remedy": remedies} if errors else {}


def checksums_value(files: Mapping[str, str]) -> dg.MetadataValue[Any]:
    return dg.MetadataValue.json(dict(list(files.items())[:_MAX_LISTED]))


def picture_metadata(store: Store, label: str, checksum: str | None) -> dict[str, Any]:
    if checksum is None or len(data := store.get(checksum)) > _MAX_PICTURE_BYTES:
        return {}
    return {label: dg.MetadataValue.md(f"![{label}](data:image/png;base64,{base64.b64encode(data).decode()})")}


def items_tag(items: Collection[str]) -> dict[str, str]:
    """Names a run's items in the list of runs."""
    others = f" and {len(items) - _MAX_NAMED:,} more" if len(items) > _MAX_NAMED else ""
    return {"afb/items": ", ".join(sorted(items)[:_MAX_NAMED]) + others or "none"}


def literal(text: str) -> str:
    """Messages quote users' names, which must not become links, images or markup."""
    return re.sub(
        r"([^\w\s]|_)", lambda match: f"\\{match[0]}" if match[0].isascii() else match[0], " ".join(text.split())
    )


def _bullet(finding: Finding) -> str:
    return f"- **{finding.severity}** {literal(finding.message)} {literal(finding.remedy)}"
