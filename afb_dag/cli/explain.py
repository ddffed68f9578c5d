"""`afb explain`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.model.errors import UsageError

if TYPE_CHECKING:
    from afb_dag.approval.explanation import Trace
    from afb_dag.engine.plan import Plan


def explain(
    library: Library,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The item.")],
    value: Annotated[
        str | None,
        typer.Argument(metavar="[VALUE]", help="Part of a USD attribute's path or a claim's id, such as mass."),
    ] = None,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the traces as JSON.")] = False,
) -> None:
    """Trace an item's values to their records, evidence, approvals and geometry. Computes nothing."""
    from afb_dag.approval.explanation import traces
    from afb_dag.engine.outputs import Outputs
    from afb_dag.engine.plan import Plan
    from afb_dag.model.plain import to_json

    plan = Plan(library, out)
    outputs = Outputs(plan.layout.out)
    state = outputs.state(plan.item(name).name)
    found = []
    if state.area:
        scene = outputs.record(name, "source_geometry")
        meshes = outputs.record(name, "repaired_mesh")
        states = outputs.result(name, "review").evidence
        found = traces(name, outputs.package_dir(name), scene, meshes, outputs.record(name, "review"), states)
    shown = _matching(found, value) if value and found else found
    stale = (
        sorted({reason for reasons in plan.reasons(name).values() for reason in reasons}) if name in plan.stale else []
    )
    if as_json:
        report = {"name": name, "status": state.status, "stale": stale, "findings": state.findings, "traces": shown}
        typer.echo(to_json(report), nl=False)
        return
    typer.secho(f"{name} is {state.status}" + (f": {outputs.package_dir(name)}" if state.area else ""), bold=True)
    if stale:
        typer.secho(f"This describes the last build. Since then: {'; '.join(stale)}.", fg="yellow")
    for trace in shown:
        if value or trace.claim:
            typer.echo("\n".join(["", *_trace_lines(trace)]))
    if not value:
        typer.echo("\n".join(["", *_asset_lines(plan, name)]))
        for finding in state.findings:
            typer.echo(f"{finding.severity}: {finding.message} {finding.remedy}".strip())


def _matching(found: list["Trace"], value: str) -> list["Trace"]:
    matches = []
    for trace in found:
        values = tuple(each for each in trace.values if value.casefold() in each.path.casefold())
        if trace.claim and value.casefold() in trace.claim.id.casefold():
            matches.append(trace)
        elif values:
            matches.append(replace(trace, values=values))
    if not matches:
        remedy = "Give part of a name, such as mass, friction, limit or Colliders, or leave it out to see every claim."
        raise UsageError("unknown_value", f"No attribute or claim has `{value}` in its name.", remedy)
    return matches


def _trace_lines(trace: "Trace") -> Iterator[str]:
    from afb_dag.approval.wording import claim_lines

    rows = [("record", f"{trace.record}, in evidence/{trace.record}.json")]
    if trace.claim and trace.review:
        yield from claim_lines(trace.claim)
        review = trace.review
        signer = (
            " ".join("by {reviewer} {key} on {date}, on {basis}".format_map(review).split()) if "key" in review else ""
        )
        rows.append(
            ("approval", "; ".join(filter(None, [review["state"], review.get("reason"), signer, trace.claim.refusal])))
        )
    else:
        yield f"{trace.record}  needs no approval: it is derived from the source, and checked by every build"
        rows += [("geometry", trace.geometry_checksum[:16])] if trace.geometry_checksum else []
    rows += [("authored", f"{each.path} = {each.value}  ({each.layer})") for each in trace.values]
    yield from (f"    {label:<10} {text}" for label, text in rows)


def _asset_lines(plan: "Plan", name: str) -> Iterator[str]:
    """Each asset with its version, and the assets and files that it was computed from."""
    from afb_dag.engine.state import load_assets
    from afb_dag.model.files import MISSING

    for asset, entry in load_assets(plan.layout, name).items():
        files = [f"{file} ({checksum[:8]})" for file, checksum in entry.files.items() if checksum != MISSING]
        upstream = ["every asset above"] if plan.code.stages[asset].results else list(entry.upstream)
        yield f"{asset:<20} {entry.version[:8]}  from {', '.join([*upstream, *files]) or 'its settings'}"
    yield ""
