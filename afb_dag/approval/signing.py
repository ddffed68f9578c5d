"""Writes approvals, revocations and the first reviewer into a library. Nothing else of ours writes there."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import approvals_bytes, read_approvals, revoked, sign
from afb_dag.approval.enrolment import with_first_reviewer
from afb_dag.approval.keys import public_line
from afb_dag.engine.disk import write_atomic
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.library.manifests import MAX_BYTES, read_layer, validate
from afb_dag.library.scan import top_level_file
from afb_dag.library.text import read_text
from afb_dag.model.claims import Claim, Review
from afb_dag.model.errors import UsageError
from afb_dag.model.settings.library import LibraryManifest


@dataclass(frozen=True)
class Request:
    """An item's unapproved claims: those that can be signed, and those that keep it a draft and cannot.

    `errors` are the messages of an item that is failed or blocked, of which nothing is signed.
    """

    name: str
    status: str
    signable: tuple[Claim, ...] = ()
    refused: tuple[Claim, ...] = ()
    errors: tuple[str, ...] = ()


def request(outputs: Outputs, name: str, selectors: Sequence[str]) -> Request:
    state = outputs.state(name)
    if state.status not in ("draft", "released"):
        errors = (f"{each.message} {each.remedy}" for each in state.findings if each.severity == "error")
        return Request(name, state.status, errors=tuple(errors))
    review: Review = outputs.record(name, "review")
    if selectors and not any(_selected(claim, selectors) for claim in review.claims):
        known = ", ".join(claim.id for claim in review.claims)
        return Request(name, state.status, errors=(f"No claim is {' or '.join(selectors)}. The claims are {known}.",))
    waiting = [claim for claim in review.claims if claim.id not in review.accepted and _selected(claim, selectors)]
    signable = tuple(claim for claim in waiting if not claim.obstacle)
    return Request(
        name, state.status, signable, tuple(claim for claim in waiting if claim.obstacle and not claim.optional)
    )


def trusted_reviewers(plan: Plan) -> dict[str, str]:
    """The name that goes with each key that the library trusts."""
    path = _library_file(plan)
    if not path.exists():
        return {}
    layer = read_layer(plan.library.root, path.name, LibraryManifest)
    manifest = validate(LibraryManifest, {"reviewers": layer.values.get("reviewers") or ()}, [layer])
    return {reviewer.key: reviewer.name for reviewer in manifest.reviewers}


def enrol(plan: Plan, name: str, public: str) -> Path:
    path = _library_file(plan)
    text = read_text(path, path.name, MAX_BYTES) if path.exists() else ""
    _write(path, with_first_reviewer(text, name, public).encode())
    return path


def add_approvals(plan: Plan, name: str, claims: Sequence[Claim], key: Ed25519PrivateKey, reviewer: str) -> Path:
    """Earlier approvals stay in the file, so that undoing an edit restores the release."""
    path = _approvals_path(plan, name)
    public = public_line(key)
    signed = [sign(claim, key, public, reviewer, _today()) for claim in claims]
    _write(path, approvals_bytes([*read_approvals(path), *signed]))
    return path


def revoke_approvals(plan: Plan, name: str, selectors: Sequence[str], reason: str) -> list[str]:
    """Revoke every approval of the selected ids or kinds, or of all claims, and return their ids."""
    path = _approvals_path(plan, name)
    approvals = read_approvals(path)
    chosen = {
        index: approval.statement.claim.id
        for index, approval in enumerate(approvals)
        if not approval.revoked and _selected(approval.statement.claim, selectors)
    }
    if chosen:
        _write(
            path,
            approvals_bytes(
                [revoked(each, _today(), reason) if at in chosen else each for at, each in enumerate(approvals)]
            ),
        )
    return list(dict.fromkeys(chosen.values()))


def _selected(claim: Claim, selectors: Sequence[str]) -> bool:
    return not selectors or claim.kind in selectors or claim.id in selectors


def _approvals_path(plan: Plan, name: str) -> Path:
    item = plan.item(name)
    if item.problem:
        raise UsageError(item.problem.code, item.problem.message, item.problem.remedy)
    return Path(plan.library.root, item.folder, item.views["approvals_file"])


def _library_file(plan: Plan) -> Path:
    return Path(plan.library.root, top_level_file(plan.library.root, "library.yaml", "library.yml") or "library.yaml")


def _today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()


def _write(path: Path, data: bytes) -> None:
    try:
        write_atomic(path.resolve(), data)
    except OSError as error:
        raise UsageError(
            "library_unwritable",
            f"{path} cannot be written: {error.strerror}.",
            "Approvals are kept in the library, so approve in a copy that you can write to.",
        ) from error
