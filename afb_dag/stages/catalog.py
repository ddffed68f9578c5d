"""The `catalog` asset."""

from collections.abc import Mapping
from typing import Any

from afb_dag.checks.verdicts import has_error, release_blockers
from afb_dag.model.digests import sha256
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Figure, Result
from afb_dag.model.settings.item import Profile


def catalog(
    results: Mapping[str, Result[Any]], *, profile: Profile, material: str | None, tags: tuple[str, ...], notes: str
) -> Result[dict[str, Figure]]:
    """The item's row in catalog.parquet: the key figures of every other asset, with its tags and notes."""
    figures = {name: value for result in results.values() for name, value in result.figures.items()}
    package = sha256(b"".join(results["package"].files.values()))
    labels = {"profile": profile, "material": material or "", "tags": ", ".join(tags), "notes": notes}
    if has_physics(profile):
        findings = [*results["scenarios"].findings, *results["joint_validation"].findings]
        figures["engine_mujoco"] = "failed" if has_error(findings) or release_blockers(findings) else "passed"
    return Result(labels | figures | {"package_checksum": package})
