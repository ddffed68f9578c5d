"""`afb verify`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer


def verify(
    package: Annotated[Path, typer.Argument(metavar="PACKAGE_DIR", help="One item's folder, wherever it was copied.")],
    trust: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Accept only the keys in this .pub file, list of keys or library.yaml."),
    ] = None,
) -> None:
    """Check a package's checksums, signatures and physics values, from its own files."""
    from afb_dag.approval.keys import fingerprint, read_public_keys
    from afb_dag.checks.verification.verify import verify_package
    from afb_dag.model.wording import millimetres

    result = verify_package(package, set().union(*map(read_public_keys, trust)) if trust else None)
    for finding in result.findings:
        typer.secho(f"{finding.code}: {finding.message}", fg="red")
    if not result.passed:
        typer.echo(" ".join(["The package does not verify.", *dict.fromkeys(each.remedy for each in result.findings)]))
        raise typer.Exit(1)
    typer.secho(f"The package verifies. Its status is {result.status}.", fg="green")
    if result.collider_error_m is not None:
        typer.echo(f"Its colliders are within {millimetres(result.collider_error_m)} of its surfaces, as measured now.")
    by_signer = defaultdict(list)
    for statement in result.signed:
        by_signer[f"{statement.reviewer} {fingerprint(statement.key)}".strip()].append(statement.claim.id)
    for signer, ids in by_signer.items():
        typer.echo(f"Signed by {signer}: {', '.join(ids)}")
    if not result.signed:
        typer.echo("Nothing in it is signed, so its checksums show only that it was not changed by accident.")
    elif not trust:
        typer.echo("Anyone can make a key. Give --trust FILE to check whose these are.")
