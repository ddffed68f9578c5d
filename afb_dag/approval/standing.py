"""Whether a claim is approved as it now stands, and if not, why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from afb_dag.approval.approvals import Approval
from afb_dag.approval.keys import fingerprint
from afb_dag.model.bindings import changes
from afb_dag.model.claims import Claim

State = Literal["accepted", "proposed", "void", "revoked", "untrusted", "forged"]


@dataclass(frozen=True)
class Standing:
    """`approval` is the one that decides the state, and `reason` a clause that says why it does not count."""

    claim: Claim
    state: State
    approval: Approval | None = None
    reason: str = ""


def standing(claim: Claim, approvals: Sequence[Approval], trusted: Collection[str]) -> Standing:
    """Judge a claim by the approvals of its id. Old ones stay valid, so that undoing an edit restores one."""
    judged = [_judge(claim, approval, trusted) for approval in reversed(approvals)]
    return min(judged, key=_rank, default=Standing(claim, "proposed"))


def _rank(judged: Standing) -> tuple[bool, bool]:
    """Lowest first. An approval of the claim as it stands explains more than a later one of other values."""
    assert judged.approval
    return judged.state != "accepted", bool(changes(judged.approval.statement.claim, judged.claim))


def _judge(claim: Claim, approval: Approval, trusted: Collection[str]) -> Standing:
    statement = approval.statement
    if approval.revoked:
        why = f" ({approval.revoked.reason})" if approval.revoked.reason else ""
        return Standing(claim, "revoked", approval, f"it was revoked on {approval.revoked.date}{why}")
    if not approval.authentic:
        return Standing(claim, "forged", approval, "its signature does not match its text, which was edited")
    if statement.key not in trusted:
        reason = f"its key {fingerprint(statement.key)} is untrusted, as it is not under `reviewers` in library.yaml"
        return Standing(claim, "untrusted", approval, reason)
    if changed := changes(statement.claim, claim):
        return Standing(claim, "void", approval, " and ".join(changed))
    if claim.refusal:
        return Standing(claim, "void", approval, "the claim is not one that can be approved")
    return Standing(claim, "accepted", approval)
