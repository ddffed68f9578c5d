"""A repair asks for approval before any review has run. This takes the request back once it is signed."""

from dataclasses import replace

from afb_dag.model.claims import Review
from afb_dag.model.findings import Finding


def settled(finding: Finding, review: Review) -> Finding:
    if finding.code != "repair_proposed":
        return finding
    signed = [
        claim.id in review.accepted
        for claim in review.claims
        if claim.kind == "repair"
        and claim.method == finding.actual
        and f"'{claim.subject.rpartition('/')[0]}'" in finding.message
    ]
    if not signed or not all(signed):
        return finding
    return replace(finding, severity="info", message=f"{finding.message} A reviewer has signed it.", remedy="")
