"""Records an item that has no package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.engine.code import Code
from afb_dag.engine.jobs import ItemJob
from afb_dag.engine.publish import withdraw
from afb_dag.engine.staleness import fingerprint
from afb_dag.engine.state import AssetState, ItemState, load_state, save_state
from afb_dag.model.errors import AfbError, InputError, TransientError
from afb_dag.model.findings import Finding


def record_failure(
    job: ItemJob,
    code: Code,
    errors: Mapping[str, AfbError],
    files: Mapping[str, str] | None = None,
    assets: Mapping[str, AssetState] | None = None,
    findings: Sequence[Finding] = (),
    faulty: Sequence[str] = (),
) -> None:
    """Withdraws the package, and saves why. `errors` are by asset. The caller holds the item's lock."""
    layout = job.layout
    name = job.item.name
    inputs = fingerprint(job.item, code.of_graph)
    withdraw(layout, name)
    before = load_state(layout, name)
    attempts = 0
    if any(isinstance(error, TransientError) for error in errors.values()):
        attempts = 1 + (before.attempts if before and before.fingerprint == inputs else 0)
    state = ItemState(
        status="blocked" if any(isinstance(error, InputError) for error in errors.values()) else "failed",
        fingerprint=inputs,
        files=dict(files or {}),
        findings=(*dict.fromkeys(_located(job, *failure) for failure in errors.items()), *findings),
        broken=list(errors),
        attempts=attempts,
        faulty=list(faulty),
    )
    save_state(layout, name, state, dict(assets or {}))


def _located(job: ItemJob, asset: str, error: AfbError) -> Finding:
    """Readers do not know the source's name, since copies share their results."""
    finding = error.finding
    source = job.item.source
    if asset != "source_geometry" or job.item.problem or source.rpartition("/")[2] in finding.message:
        return finding
    return replace(finding, message=f"{source}: {finding.message}")
