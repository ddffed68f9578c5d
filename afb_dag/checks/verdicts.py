"""A package's status, its three separate results, and each stage's evidence as a file."""

from collections.abc import Iterable, Mapping
from typing import Any

from afb_dag.model.findings import Finding
from afb_dag.model.plain import to_json
from afb_dag.model.results import Figure, Result

Results = Mapping[str, Result[Any]]
NOT_RUN = "not_run"


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def status_of(results: Results, own_findings: Iterable[Finding], proposes: bool) -> str:
    if has_error(own_findings) or any(has_error(result.findings) for result in results.values()):
        return "failed"
    return "draft" if proposes else "released"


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
            {"figures": result.figures, "findings": result.findings, "evidence": result.evidence}
        )
        for asset, result in results.items()
        if result.evidence is not None or result.findings or result.figures
    }
