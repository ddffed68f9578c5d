"""`afb approve` and `afb revoke`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.model.errors import UsageError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from afb_dag.approval.signing import ItemApprovals, SigningRequest
    from afb_dag.engine.plan import Plan
    from afb_dag.engine.reports import BuildReport

PASSPHRASE_VARIABLE = "AFB_KEY_PASSPHRASE"
Claims = Annotated[
    list[str] | None,
    typer.Option("--claim", metavar="ID", help="Only this claim, such as mass:body, or this kind, such as joint."),
]


def approve(
    library: Library,
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME...", help="The items to approve.")] = None,
    out: Out = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An OpenSSH Ed25519 private key. By default, afb's own.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing. Enrol the key if nobody is trusted yet.")
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="Approve every item of the library.")] = False,
    claim: Claims = None,
    reviewer: Annotated[
        str | None, typer.Option(help="A name to enrol the key under and publish. By default, none.")
    ] = None,
) -> None:
    """Show the pending claims of items, sign them, and rebuild."""
    from afb_dag.api import refresh
    from afb_dag.cli.progress import show_progress
    from afb_dag.engine.plan import Plan

    if bool(names) == every:
        raise UsageError("no_items", "Name the items to approve, or give --all.", "`afb status` lists them.")
    plan = Plan(library, out)
    chosen = list(dict.fromkeys(plan.item(name).name for name in names or plan.items))
    private = _load_key(key, yes) if key else None
    with show_progress() as listener:
        before = refresh(library, out, chosen, listener)
    requests = [_request(plan, name, claim or ()) for name in chosen]
    for each in requests:
        _show(each)
    if ready := [each for each in requests if each.signable]:
        if not yes:
            count = sum(len(each.signable) for each in ready)
            typer.confirm(f"Sign {'this claim' if count == 1 else f'these {count} claims'}?", abort=True)
        private = private or _own_key(plan, yes)
        signer = _trusted_name(plan, private, reviewer or "", yes)
        for each in ready:
            approvals = _approvals(plan, each.name)
            approvals.add(each.signable, private, signer)
            typer.echo(f"Signed {len(each.signable)} in {approvals.path}")
        statuses = _rebuild(library, out, [each.name for each in ready])
        if set(statuses) - {"draft", "released"}:
            raise typer.Exit(1)
    unproven = _show_blockers(before, [each.name for each in requests if not each.errors])
    if unfinished := [each.name for each in requests if each.refused or each.errors]:
        typer.echo(f"Not fully approved: {', '.join(unfinished)}.", err=True)
    if unfinished or unproven:
        raise typer.Exit(1)


def revoke(
    library: Library,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="The items whose approvals to revoke.")],
    out: Out = None,
    claim: Claims = None,
    reason: Annotated[str, typer.Option(help="Why. It is kept in the approvals file.")] = "",
) -> None:
    """Revoke the approvals of items, and withdraw their packages from released/."""
    from afb_dag.engine.plan import Plan

    plan = Plan(library, out)
    chosen = list(dict.fromkeys(plan.item(name).name for name in names))
    revoked = {name: _approvals(plan, name).revoke(claim or (), reason) for name in chosen}
    for name, ids in revoked.items():
        typer.echo(f"{name}: revoked {', '.join(ids)}" if ids else f"{name} has no such approval to revoke.")
    _rebuild(library, out, chosen)
    if not all(revoked.values()):
        raise typer.Exit(1)


def _request(plan: "Plan", name: str, selectors: Sequence[str]) -> "SigningRequest":
    from afb_dag.approval.signing import SigningRequest, signing_request
    from afb_dag.checks.verdicts import SIZE_UNCONFIRMED
    from afb_dag.engine.outputs import Outputs

    outputs = Outputs(plan.layout.out)
    state = outputs.state(name)
    faults = [each for each in state.findings if each.severity == "error" or each.code == SIZE_UNCONFIRMED]
    if faults or state.status not in ("draft", "released"):
        return SigningRequest(name, state.status, errors=tuple(f"{each.message} {each.remedy}" for each in faults))
    return signing_request(name, state.status, outputs.record(name, "review"), selectors)


def _approvals(plan: "Plan", name: str) -> "ItemApprovals":
    from afb_dag.approval.signing import ItemApprovals

    item = plan.item(name)
    if item.problem:
        raise UsageError(item.problem.code, item.problem.message, item.problem.remedy)
    return ItemApprovals(Path(plan.library.root, item.folder, item.settings["approvals_file"]), item.name, item.source)


def _show(request: "SigningRequest") -> None:
    from afb_dag.approval.wording import claim_lines

    waiting = request.signable or request.refused or request.errors
    typer.secho(f"{request.name} is {request.status}" + ("" if waiting else ", with nothing to approve"), bold=True)
    for error in request.errors:
        typer.secho(f"  Nothing is signed. {error}", fg="red")
    reserves = [claim for claim in request.signable if claim.kind == "grasp" and claim.optional]
    for claim in request.signable:
        if claim not in reserves:
            typer.echo("\n".join(f"  {line}" for line in claim_lines(claim)))
    if reserves:
        typer.echo(f"  Proposed grasps in reserve: {', '.join(claim.subject for claim in reserves)}")
        typer.echo("    One is published only if it passes after a change of collider or runtime.")
    for claim in request.refused:
        typer.secho(f"  {claim.id} cannot be approved. {claim.refusal}", fg="red")


def _show_blockers(report: "BuildReport", names: Sequence[str]) -> bool:
    """Whether any of the items stays a draft for a reason that no signature removes."""
    from afb_dag.checks.verdicts import release_blockers

    drafts = [item for item in report.items if item.name in names and item.status == "draft"]
    blockers = [(item.name, finding) for item in drafts for finding in release_blockers(item.findings)]
    for name, finding in blockers:
        typer.secho(f"{name} stays a draft. {finding.message} {finding.remedy}", fg="yellow", err=True)
    return bool(blockers)


def _rebuild(library: Path, out: Path | None, names: Sequence[str]) -> list[str]:
    from afb_dag.api import refresh

    items = [item for item in refresh(library, out, only=names).items if item.name in names]
    for item in items:
        typer.secho(f"{item.name} is {item.status}" + (f": {item.usd}" if item.usd else ""), bold=True)
    return [item.status for item in items]


def _load_key(path: Path, yes: bool) -> "Ed25519PrivateKey":
    from afb_dag.approval.keys import load_key

    def passphrase() -> str:
        if given := os.environ.get(PASSPHRASE_VARIABLE):
            return given
        if yes:
            remedy = f"Leave out --yes to be asked for it, or set {PASSPHRASE_VARIABLE}."
            raise UsageError("key_passphrase", f"{path} is protected by a passphrase.", remedy)
        return str(typer.prompt(f"Passphrase for {path}", hide_input=True))

    return load_key(path.expanduser(), passphrase)


def _own_key(plan: "Plan", yes: bool) -> "Ed25519PrivateKey":
    from afb_dag.approval.keys import create_key, default_key_path

    path = default_key_path()
    if path.exists():
        return _load_key(path, yes)
    if any(path.resolve().is_relative_to(shared) for shared in (plan.library.root, plan.layout.out)):
        raise UsageError(
            "key_in_library",
            f"A new private key would go to {path}, which is inside the library or its output.",
            "Name a key with --key, or set XDG_CONFIG_HOME to a folder outside them.",
        )
    key = create_key(path)
    typer.echo(f"Made your signing key, {path}. Keep it private.")
    return key


def _trusted_name(plan: "Plan", key: "Ed25519PrivateKey", name: str, yes: bool) -> str:
    """The name to sign under, which may be empty. The key is enrolled if the library trusts nobody yet."""
    from afb_dag.approval.enrolment import enrol_first, reviewer_lines, trusted_reviewers
    from afb_dag.approval.keys import fingerprint, public_line

    root = Path(plan.library.root)
    public = public_line(key)
    signer = f"{name} ({fingerprint(public)})" if name else fingerprint(public)
    if not trusted_reviewers(root):
        if not yes:
            typer.confirm(f"The library trusts nobody yet. Trust {signer}?", abort=True)
        if path := enrol_first(root, name, public):
            typer.echo(f"Enrolled {signer} in {path}")
    trusted = trusted_reviewers(root)
    if public not in trusted:
        remedy = [
            "Use a trusted key, or have this added under `reviewers` in library.yaml:",
            *reviewer_lines(name, public),
        ]
        message = f"The library does not trust the key {fingerprint(public)}, so nothing is signed."
        raise UsageError("key_untrusted", message, "\n".join(remedy))
    return trusted[public] or name
