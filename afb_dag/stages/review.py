"""The stage that separates proposals from accepted evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from afb_dag.approval.approvals import PUBLISHED_APPROVALS, Approval, approvals_bytes, read_approvals
from afb_dag.approval.keys import fingerprint
from afb_dag.approval.standing import Standing, standing
from afb_dag.approval.structure import assembly_claims, tuning_claims
from afb_dag.model.bindings import published_evidence
from afb_dag.model.claims import Claim, Review
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.review import Reviewer
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.solids import RepairedMesh

_MOST_LISTED = 6


def review(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    drives: Mechanism,
    grasps: tuple[Grasp, ...],
    item_files: Files,
    *,
    reviewers: tuple[Reviewer, ...],
    approvals_file: str,
    publish_evidence: bool,
    tuning: tuple[Tuning, ...],
) -> Result[Review]:
    """Every claim of the item, and whether a trusted reviewer has signed it as it now stands."""
    masses = (mass_record.bodies, *mass_record.configurations.values())
    whole = (*assembly_claims(source_geometry, drives), *tuning_claims(tuning)) if mass_record.bodies else ()
    claims = (
        *(claim for mesh in repaired_mesh.values() for claim in mesh.claims),
        *(body.claim for bodies in masses for body in bodies.values()),
        *(contact.claim for contact in (*material_record.bodies.values(), *material_record.parts.values())),
        *material_record.nonvisual,
        *drives.claims,
        *drives.motion_claims,
        *whole,
        *(grasp.claim for grasp in grasps if grasp.claim),
    )
    approvals: dict[str, list[Approval]] = defaultdict(list)
    for approval in read_approvals(item_files.find(approvals_file)):
        approvals[approval.statement.claim.id].append(approval)
    trusted = {reviewer.key for reviewer in reviewers}
    standings = [standing(claim, approvals[claim.id], trusted) for claim in claims]
    accepted = [each for each in standings if each.state == "accepted"]
    record = Review(claims, tuple(each.claim.id for each in accepted))
    return Result(
        record,
        (*_lapses(standings), *_waiting(record.pending)),
        {"claims_pending": len(record.pending)},
        {each.claim.id: _entry(each) for each in standings},
        _published_approvals(accepted) | (_evidence_copies(accepted, item_files) if publish_evidence else {}),
    )


def _published_approvals(accepted: list[Standing]) -> dict[str, bytes]:
    """The approvals that count, so that the package can be verified alone."""
    signed = [each.approval for each in accepted if each.approval]
    return {PUBLISHED_APPROVALS: approvals_bytes(signed)} if signed else {}


def _evidence_copies(accepted: list[Standing], item_files: Files) -> dict[str, bytes]:
    return {
        published_evidence(name, checksum): item_files.require(name).read_bytes()
        for each in accepted
        for name, checksum in each.claim.evidence.items()
    }


def _entry(judged: Standing) -> dict[str, object]:
    entry: dict[str, object] = {"claim": judged.claim, "state": judged.state}
    if judged.reason:
        entry["reason"] = judged.reason
    if judged.approval:
        signed = judged.approval.statement
        entry |= {
            "reviewer": signed.reviewer,
            "key": fingerprint(signed.key),
            "date": signed.date,
            "basis": signed.basis,
        }
    return entry


def _lapses(standings: list[Standing]) -> Iterator[Finding]:
    remedies = {
        "void": "Undo the edit, or check the new state and run `afb approve`.",
        "revoked": "Run `afb approve` once the claim is right.",
        "untrusted": "Add the key to `reviewers`, or have a trusted reviewer run `afb approve`.",
        "forged": "Restore the approvals file, or run `afb approve`.",
    }
    for each in standings:
        if each.state in remedies:
            message = f"The approval of {each.claim.id} does not count: {each.reason}."
            yield Finding(f"approval_{each.state}", "warning", message, remedies[each.state], place=each.claim.subject)


def _waiting(pending: tuple[Claim, ...]) -> Iterator[Finding]:
    by_refusal = defaultdict(list)
    for claim in pending:
        by_refusal[claim.refusal].append(claim.id)
    for refusal, ids in by_refusal.items():
        listed = ", ".join(ids[:_MOST_LISTED])
        if len(ids) > _MOST_LISTED:
            listed += f" and {len(ids) - _MOST_LISTED} more"
        if refusal:
            yield Finding("claim_not_approvable", "info", f"Not yet fit for approval: {listed}.", refusal)
        else:
            yield Finding("approval_pending", "info", f"Waiting for approval: {listed}.", "Run `afb approve`.")
