"""The approvals file: signed statements about an item's claims, as JSON that reads well in a diff."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import JsonValue, ValidationError

from afb_dag.model.claims import Claim, ClaimKind
from afb_dag.model.errors import InputError
from afb_dag.model.plain import to_json, to_plain
from afb_dag.model.settings.base import Settings
from afb_dag.model.settings.review import PublicKey

APPROVALS_FORMAT = 1
PUBLISHED_APPROVALS = "evidence/approvals.json"
"""Where a package holds the approvals that it rests on."""
_CONTEXT = f"afb-dag approval {APPROVALS_FORMAT}\n".encode()
"""Begins every signed message, so that a signature means nothing to SSH or to another format version."""


class Statement(Settings):
    """What a signature covers. `basis` says whether the values rest on evidence files or on review alone."""

    kind: ClaimKind
    subject: str
    summary: str
    method: str
    values: dict[str, JsonValue]
    geometry_checksum: str
    evidence: dict[str, str]
    basis: Literal["evidence", "review"]
    reviewer: str
    key: PublicKey
    date: str

    @property
    def claim(self) -> Claim:
        return Claim(
            self.kind, self.subject, self.summary, self.method, self.values, self.geometry_checksum, self.evidence
        )

    @property
    def message(self) -> bytes:
        return _CONTEXT + json.dumps(self.model_dump(), sort_keys=True, separators=(",", ":")).encode()


class Revocation(Settings):
    date: str
    reason: str = ""


class Approval(Settings):
    """Revoking removes the signature, so that deleting the `revoked` note brings nothing back."""

    statement: Statement
    signature: str = ""
    revoked: Revocation | None = None

    @property
    def authentic(self) -> bool:
        """Whether the statement is just what its key signed. It says nothing of whether that key is trusted."""
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(self.statement.key.split()[1])[-32:])
        try:
            key.verify(base64.b64decode(self.signature), self.statement.message)
        except (InvalidSignature, ValueError):
            return False
        return True


def sign(claim: Claim, key: Ed25519PrivateKey, public: str, reviewer: str, date: str) -> Approval:
    if claim.refusal:
        raise InputError("claim_not_approvable", f"{claim.id} cannot be approved.", claim.refusal)
    fields = {name: value for name, value in to_plain(claim).items() if name in Statement.model_fields}
    basis = "evidence" if claim.evidence else "review"
    statement = Statement.model_validate(fields | {"basis": basis, "reviewer": reviewer, "key": public, "date": date})
    return Approval(statement=statement, signature=base64.b64encode(key.sign(statement.message)).decode())


def revoked(approval: Approval, date: str, reason: str) -> Approval:
    return Approval(statement=approval.statement, revoked=Revocation(date=date, reason=reason))


def approvals_bytes(approvals: Sequence[Approval], **unsigned_notes: str) -> bytes:
    entries = [{key: value for key, value in approval.model_dump().items() if value} for approval in approvals]
    return to_json({"format_version": APPROVALS_FORMAT, "approvals": entries, **unsigned_notes})


def read_approvals(path: Path | None) -> list[Approval]:
    """The approvals in a file, oldest first; none where there is no file."""
    if path is None or not path.is_file():
        return []
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] != APPROVALS_FORMAT:
            raise InputError(
                "approvals_format",
                f"{path.name} has format version {document['format_version']}, and this afb reads {APPROVALS_FORMAT}.",
                "Use the version of afb that wrote it, or delete it and approve again.",
            )
        return [Approval.model_validate(entry) for entry in document["approvals"]]
    except (ValueError, KeyError, TypeError) as error:
        detail = "an entry is not an approval" if isinstance(error, ValidationError) else str(error)
        raise InputError(
            "approvals_unreadable",
            f"{path.name} is not an approvals file: {detail}.",
            "Restore it, resolve its merge conflict, or delete it and approve again.",
        ) from error
