"""One item from its job to its published package and its state. This runs in a worker."""

from collections.abc import Callable
from functools import partial

from afb_dag.approval.settled import settled
from afb_dag.engine.code import Code
from afb_dag.engine.disk import locked
from afb_dag.engine.failures import record_failure
from afb_dag.engine.jobs import ItemJob, WorkerEvent
from afb_dag.engine.publish import package_stamp, publish, withdraw
from afb_dag.engine.runner import ItemRun, SourceEditedError
from afb_dag.engine.staleness import fingerprint, stale_assets
from afb_dag.engine.state import AssetState, ItemState, load_assets, load_state, save_state
from afb_dag.engine.steps import StoredFiles, StoredResult
from afb_dag.engine.store import DamagedCacheError, Store
from afb_dag.model.errors import AfbError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.progress import observed_by

_TRIES = 3
"""A source that changes during each of these is still being written."""


def build_item(job: ItemJob, code: Code, emit: Callable[[WorkerEvent, str], None]) -> None:
    """Start again, trusting nothing in the cache, if an object proves damaged or a source changes meanwhile."""
    store = Store(job.store)
    with locked(job.layout.item_lock(job.item.name)):
        for attempt in range(_TRIES):
            run = ItemRun(
                job, job.item, store, code, verify=job.verify or attempt > 0, on_start=partial(emit, "started")
            )
            try:
                with observed_by(partial(emit, "working")):
                    run.evaluate(job.assets)
                emit("publishing", "package")
                _conclude(job, run, store, code)
                return
            except (DamagedCacheError, SourceEditedError) as error:
                problem: AfbError = error
        record_failure(job, code, {"source_geometry": problem})


def _conclude(job: ItemJob, run: ItemRun, store: Store, code: Code) -> None:
    layout = job.layout
    name = job.item.name
    if not run.errors and len(run.results) < len(code.stages):
        assets = load_assets(layout, name) | run.assets
        if stale := stale_assets(job.item, assets, code, Files(job.library, allowed=job.allowed)):
            _leave_stale(job, run, assets, list(stale))
            return
        run.evaluate(code.stages)
    findings = tuple(finding for result in run.results.values() for finding in result.findings)
    if review := run.results.get("review"):
        findings = tuple(settled(finding, review.record) for finding in findings)
    if run.errors:
        record_failure(job, code, run.errors, run.files, run.assets, findings, _faulty(run))
        return
    status = run.results["package"].record
    figures = run.results["catalog"].record
    checksums = {path: checksum for result in run.results.values() for path, checksum in result.step.files.items()}
    area = "released" if status == "released" else "drafts"
    publish(layout, name, area, StoredFiles(store, checksums))
    inputs = fingerprint(job.item, code.of_graph)
    stamp = package_stamp(layout, area, name)
    state = ItemState(status, inputs, run.files, findings, figures, area, stamp, faulty=_faulty(run))
    save_state(layout, name, state, run.assets)


def _errors(result: StoredResult) -> list[Finding]:
    return [finding for finding in result.findings if finding.severity == "error"]


def _faulty(run: ItemRun) -> list[str]:
    return [asset for asset, result in run.results.items() if _errors(result)]


def _leave_stale(job: ItemJob, run: ItemRun, assets: dict[str, AssetState], stale: list[str]) -> None:
    """After a backfill of some assets. A draft stays for use, but nothing known to be stale stays released."""
    layout = job.layout
    name = job.item.name
    withdraw(layout, name, ["released"])
    before = load_state(layout, name) or ItemState("stale")
    message = f"These assets were not selected, and are stale: {', '.join(stale)}."
    finding = Finding("partly_built", "info", message, "Build it again without `--asset`.")
    area = "drafts" if before.area == "drafts" else None
    findings = (*(error for result in run.results.values() for error in _errors(result)), finding)
    state = ItemState("stale", findings=findings, figures=before.figures, area=area, faulty=_faulty(run))
    save_state(layout, name, state, assets)
