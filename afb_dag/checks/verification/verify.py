"""Checks a package from its own files: checksums, signatures, and that it says what was signed."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from pydantic import TypeAdapter, ValidationError

from afb_dag.approval.approvals import PUBLISHED_APPROVALS, Approval, Statement, read_approvals
from afb_dag.approval.keys import fingerprint
from afb_dag.approval.seal import RESTORE, check_seal, package_format
from afb_dag.approval.structure import ASSEMBLY
from afb_dag.checks.verdicts import has_error
from afb_dag.checks.verification.claimed import claimed_item
from afb_dag.checks.verification.geometry import measure_colliders, pose_faults, surface_faults
from afb_dag.checks.verification.grasp_sets import grasp_set_faults
from afb_dag.checks.verification.planning import planning_faults
from afb_dag.checks.verification.stage import mismatch, opened, stated_status, unreadable_error
from afb_dag.checks.verification.whole_files import file_faults
from afb_dag.formats.usd.write.layers import PROPOSALS
from afb_dag.model.bindings import EVIDENCE_COPIES, changes, differing
from afb_dag.model.claim_values import AssemblyValues, MassValues, values_of
from afb_dag.model.claims import Claim, Review
from afb_dag.model.digests import sha256
from afb_dag.model.errors import AfbError, InputError, UsageError
from afb_dag.model.exports import MANIFEST
from afb_dag.model.findings import Finding
from afb_dag.physics.mass.amounts import ACCEPTED_METHODS

_CLAIM = TypeAdapter(Claim)
_RECORD = re.compile(r"evidence/[^/]+\.json")
_MAY_BE_OPTIONAL = ("nonvisual", "grasp")
"""The mark `optional` is not signed, so it excuses only the kinds that change no simulation."""
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ParseError)
"""What the readers and writers raise when a file or a record does not have the form that a build gives it."""


@dataclass(frozen=True)
class Verification:
    """`status` is the one that the package states, and `signed` are its authentic approvals.

    `collider_error_m` is the largest distance found between a collider and its body's surface, if any was measured.
    """

    status: str
    signed: tuple[Statement, ...]
    findings: tuple[Finding, ...]
    collider_error_m: float | None = None

    @property
    def passed(self) -> bool:
        return not self.findings


def verify_package(package: str | Path, trusted: Collection[str] | None = None) -> Verification:
    """`trusted` holds public keys as `ssh-ed25519 AAAA...`. Without it, any key's authentic signature counts."""
    package = Path(package)
    if not package.is_dir():
        raise UsageError("not_a_package", f"{package} is not a folder.", "Name one, such as build/released/NAME.")
    try:
        if broken := check_seal(package):
            return Verification("unknown", (), tuple(broken))
        return _verify_content(package, trusted)
    except InputError as error:
        return Verification("unknown", (), (error.finding,))


def _verify_content(package: Path, trusted: Collection[str] | None) -> Verification:
    """The checksum list is not signed, so a forger can rewrite it and every record. Only signatures are believed."""
    files = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    approvals = read_approvals(package / PUBLISHED_APPROVALS)
    findings = [finding for approval in approvals for finding in _approval_faults(approval, trusted)]
    statements = tuple(approval.statement for approval in approvals if approval.authentic)
    signed = {statement.claim.id: statement.claim for statement in statements}
    findings += _copy_faults(files, signed)
    records = {name: _parsed(name, data) for name, data in files.items() if _RECORD.fullmatch(name)}
    findings += [fault for name, record in records.items() for fault in _record_faults(name, record, signed)]
    recorded = (_as_claim(entry) for record in records.values() for entry in _entries(record))
    claims = {claim.id: claim for claim in recorded if claim} | signed
    error_m = None
    version = package_format(package)
    with opened(files) as (name, stage):
        status = stated_status(stage, records.get(MANIFEST))
        try:
            if status == "released":
                findings += [*_unsigned(claims, signed), *_unfinished(files, records)]
            claimed = claimed_item(name, stage, claims, records[MANIFEST], version)
            findings += surface_faults(claimed.item)
            review = Review(tuple(claims.values()), tuple(signed))
            findings += file_faults(claimed, review, files, version)
            findings += grasp_set_faults(files, records, claims.values())
            # A failed package says itself that its joints or colliders may be wrong.
            if claimed.item.shapes and status != "failed" and not findings:
                error_m, findings = measure_colliders(claimed, signed)
                findings += [*pose_faults(claimed.item), *planning_faults(claimed.item, files)]
        except AfbError as error:
            findings.append(error.finding)
        except _MALFORMED as error:
            findings.append(
                unreadable_error(f"A model, a claim or the manifest cannot be read: {error!r:.200}.").finding
            )
    return Verification(status, statements, tuple(dict.fromkeys(findings)), error_m)


def _approval_faults(approval: Approval, trusted: Collection[str] | None) -> Iterator[Finding]:
    statement = approval.statement
    claim = approval.statement.claim
    if not approval.authentic:
        yield Finding("signature_invalid", "error", f"The signature of {claim.id} does not match its text.", RESTORE)
        return
    if trusted is not None and statement.key not in trusted:
        message = f"{claim.id} is signed by {fingerprint(statement.key)}, which is not a trusted key."
        yield Finding("key_untrusted", "error", message, "Ask the key's owner to confirm it, then add it to the list.")
    if claim.kind == "mass" and not (claim.evidence and set(claim.method.split(" + ")) <= set(ACCEPTED_METHODS)):
        yield mismatch(f"{claim.id} is signed, but its method ({claim.method}) or its evidence cannot be accepted.")


def _copy_faults(files: Mapping[str, bytes], signed: Mapping[str, Claim]) -> Iterator[Finding]:
    """A package need not hold copies of its evidence files, but those that it holds are the signed ones."""
    checksums = {checksum for claim in signed.values() for checksum in claim.evidence.values()}
    for name, data in files.items():
        if name.startswith(EVIDENCE_COPIES) and sha256(data) not in checksums:
            yield mismatch(f"{name} is not evidence that any claim was signed with.")


def _unsigned(claims: Mapping[str, Claim], signed: Mapping[str, Claim]) -> Iterator[Finding]:
    """The claims that the records use, and those that signed claims rest on."""
    needed = [claim.id for claim in claims.values() if not (claim.optional and claim.kind in _MAY_BE_OPTIONAL)]
    for claim in signed.values():
        if claim.kind == "mass":
            needed += values_of(claim, MassValues).repairs or ()
        elif claim.id == ASSEMBLY:
            assembly = values_of(claim, AssemblyValues)
            needed += [*assembly.joints, *assembly.motion_claims]
    for claim_id in needed:
        if claim_id not in signed:
            message = f"The package says that it is released, but {claim_id} has no valid approval."
            yield Finding("approval_missing", "error", message, RESTORE)


def _unfinished(files: Mapping[str, bytes], records: Mapping[str, object]) -> Iterator[Finding]:
    """What only a draft or a failed package may hold."""
    if PROPOSALS in files:
        message = f"The package says that it is released, but has {PROPOSALS}."
        yield Finding("approval_missing", "error", message, RESTORE)
    for name, record in records.items():
        if isinstance(record, dict) and has_error(Finding(**entry) for entry in record.get("findings", ())):
            yield mismatch(f"The package says that it is released, but {name} reports an error.")


def _parsed(name: str, data: bytes) -> object:
    try:
        return json.loads(data)
    except ValueError as error:
        raise unreadable_error(f"{name} is not JSON.") from error


def _record_faults(name: str, record: object, signed: Mapping[str, Claim]) -> Iterator[Finding]:
    """A record may hold a whole claim, or, as the manifest does, a claim's id beside some of its numbers."""
    for entry in _entries(record):
        claim = _as_claim(entry)
        if claim and claim.id in signed and (changed := changes(signed[claim.id], claim)):
            yield mismatch(f"{name} differs from the signed claim {claim.id}: {' and '.join(changed)}.")
        elif cited := signed.get(str(entry.get("claim"))):
            numbers = {key: value for key, value in cited.values.items() if key in entry and _is_numeric(value)}
            for key, _, _ in differing(numbers, {key: entry[key] for key in numbers}):
                yield mismatch(f"{name} differs from the signed claim {cited.id} in {key}.")


def _is_numeric(value: object) -> bool:
    return all(map(_is_numeric, value)) if isinstance(value, list) else isinstance(value, float)


def _entries(record: object) -> Iterator[dict[str, Any]]:
    """Every object in an evidence record, however deep."""
    if isinstance(record, dict):
        yield record
    if isinstance(record, dict | list):
        for member in record.values() if isinstance(record, dict) else record:
            yield from _entries(member)


def _as_claim(entry: dict[str, Any]) -> Claim | None:
    try:
        return _CLAIM.validate_python(entry) if "geometry_checksum" in entry else None
    except ValidationError:
        return None
