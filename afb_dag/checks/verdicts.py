"""A package's status, its three separate results, and each stage's evidence as a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from afb_dag.checks.privacy import published_finding
from afb_dag.model.findings import Finding
from afb_dag.model.plain import to_json
from afb_dag.model.results import Figure, Result

Results = Mapping[str, Result[Any]]
NOT_RUN = "not_run"
_UNPROVEN = ("scenario_failed", "grasp_failed", "observation_disagrees", "scenario_not_run", "servo_failed")
"""A simulated test failed or did not run. As warnings these leave a usable draft, which no approval releases."""
SIZE_UNCONFIRMED = "size_unconfirmed"
"""The size is implausible and nobody has stated it, so nothing that rests on it is signed or released."""
_UNSIGNED = ("approval_pending", "claim_not_approvable")


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def release_blockers(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that keep an item a draft even when all of its claims are approved."""
    return [finding for finding in findings if finding.code in (*_UNPROVEN, SIZE_UNCONFIRMED)]


def draft_reasons(findings: Sequence[Finding]) -> list[Finding]:
    """All that stands between a draft and its release."""
    return release_blockers(findings) + [finding for finding in findings if finding.code in _UNSIGNED]


def status_of(results: Results, own_findings: Iterable[Finding], proposes: bool) -> str:
    """An item is released only if every check ran and passed, and it proposes nothing that is unapproved."""
    findings = [*own_findings, *(finding for result in results.values() for finding in result.findings)]
    if has_error(findings):
        return "failed"
    return "draft" if proposes or release_blockers(findings) else "released"


def verdicts(results: Results) -> dict[str, Figure]:
    """None implies another: a sound mesh may be unfit for its task, and a repeatable test unlike the real object."""
    simulated = results["scenarios"].figures
    return {
        "profile_conformance": "failed" if has_error(results["mesh_validation"].findings) else "passed",
        "task_fitness": simulated.get("task_fitness", NOT_RUN),
        "physical_correspondence": simulated.get("physical_correspondence", NOT_RUN),
    }


def evidence_files(results: Results) -> dict[str, bytes]:
    return {
        f"evidence/{asset}.json": to_json(
            {
                "figures": result.figures,
                "findings": [*map(published_finding, result.findings)],
                "evidence": result.evidence,
            }
        )
        for asset, result in results.items()
        if result.evidence is not None or result.findings or result.figures
    }
