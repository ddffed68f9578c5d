"""Writes approvals and revocations into a library. Apart from enrolment, nothing else of ours writes there."""

import datetime
import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import Approval, approvals_bytes, read_approvals, revoked, sign
from afb_dag.approval.keys import public_line
from afb_dag.model.atomic import write_atomic
from afb_dag.model.claims import Claim, Review
from afb_dag.model.errors import UsageError


@dataclass(frozen=True)
class SigningRequest:
    """An item's unapproved claims: those that can be signed, and those that keep it a draft and cannot.

    `errors` are the messages of an item that is failed or blocked, of which nothing is signed.
    """

    name: str
    status: str
    signable: tuple[Claim, ...] = ()
    refused: tuple[Claim, ...] = ()
    errors: tuple[str, ...] = ()


@dataclass(frozen=True)
class ItemApprovals:
    """The approvals file of an item. It notes the item's `name` and `source`, to be found again after a renaming."""

    path: Path
    name: str
    source: str

    def add(self, claims: Sequence[Claim], key: Ed25519PrivateKey, reviewer: str) -> None:
        """Earlier approvals stay in the file, so that undoing an edit restores the release."""
        signed = [sign(claim, key, public_line(key), reviewer, _today()) for claim in claims]
        with editing(self.path):
            self._write([*read_approvals(self.path), *signed])

    def revoke(self, selectors: Sequence[str], reason: str) -> list[str]:
        """Revoke every approval of the selected ids or kinds, or of all claims, and return their ids."""
        if not self.path.exists():
            return []
        with editing(self.path):
            approvals = read_approvals(self.path)
            chosen = [each for each in approvals if not each.revoked and _selected(each.statement.claim, selectors)]
            if chosen:
                self._write([revoked(each, _today(), reason) if each in chosen else each for each in approvals])
        return list(dict.fromkeys(each.statement.claim.id for each in chosen))

    def _write(self, approvals: Sequence[Approval]) -> None:
        write_atomic(self.path.resolve(), approvals_bytes(approvals, name=self.name, source=self.source))


def signing_request(name: str, status: str, review: Review, selectors: Sequence[str]) -> SigningRequest:
    if selectors and not any(_selected(claim, selectors) for claim in review.claims):
        known = ", ".join(claim.id for claim in review.claims)
        return SigningRequest(name, status, errors=(f"No claim is {' or '.join(selectors)}. The claims are {known}.",))
    waiting = [claim for claim in review.claims if claim.id not in review.accepted and _selected(claim, selectors)]
    signable = tuple(claim for claim in waiting if not claim.refusal)
    refused = tuple(claim for claim in waiting if claim.refusal and not claim.optional)
    return SigningRequest(name, status, signable, refused)


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Keeps every other afb from editing a file of the library, from reading it until it is written back.

    The lock is on its folder, since the file is replaced, and a lock file would be left in the user's library.
    """
    folder = path.resolve().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UsageError(
            "library_unwritable",
            f"{path} cannot be written: {error.strerror}.",
            "Approvals are kept in the library, so approve in a copy that you can write to.",
        ) from error


def _selected(claim: Claim, selectors: Sequence[str]) -> bool:
    return not selectors or claim.kind in selectors or claim.id in selectors


def _today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()
