"""The sensor that builds what changed, and the schedule that trusts no remembered checksum."""

import json
import os
from collections.abc import Iterator, Sequence

import dagster as dg

from afb_dag.assets.items import configured_items, run_config
from afb_dag.assets.ledger import Ledger
from afb_dag.assets.metadata import items_tag
from afb_dag.assets.names import Names
from afb_dag.engine.catalog import catalog_is_current
from afb_dag.engine.disk import changed_within, stamp
from afb_dag.engine.plan import MAX_ATTEMPTS, Plan
from afb_dag.model.digests import digest
from afb_dag.report.site import Site
from afb_dag.resources.dagster_internals import AssetJob
from afb_dag.resources.library import LibraryResource
from afb_dag.resources.liveness import fail_dead_runs, unfinished_runs

_TICK_S = 15


def library_sensor(
    names: Names, library: LibraryResource, jobs: Sequence[dg.JobDefinition | AssetJob], running: bool
) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.sensor,
        jobs=jobs,
        description="Builds the items that were added or edited, and withdraws those that were removed.",
        minimum_interval_seconds=_TICK_S,
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def library_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if not os.path.isdir(library.library):
            return dg.SensorResult(skip_reason=f"Nothing is built or withdrawn, as {library.library} is not there.")
        plan = library.plan_or_fail()
        if any(_unsettled(plan, path) for path in plan.library.manifests if "/" not in path):
            return dg.SensorResult(skip_reason="A manifest is still being written.")
        items = _wanted(Ledger(context.instance, names), plan)
        if items is not None:
            work = [(n, plan.items[n].checksum, repr(plan.states.get(n)), _stamps(plan, n)) for n in items]
            return _bounded(context, digest(work, plan.removed), list(_requests(names, plan, items)))
        if version := _due_report(context.instance, names, plan):
            return _bounded(context, version, [dg.RunRequest(job_name=names.report_job)])
        return dg.SensorResult(skip_reason="Everything is up to date, being built, or still being copied.", cursor="")

    return library_changes


def rehash_schedule(names: Names, library: LibraryResource, cron: str, running: bool) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=names.schedule,
        job_name=names.job,
        cron_schedule=cron,
        execution_timezone="UTC",
        description="Reads every input and every stored record again, as `afb build --rehash` does.",
        default_status=dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED,
    )
    def rehash() -> dg.RunRequest:
        items = library.plan_or_fail().items
        return dg.RunRequest(run_config=run_config(names, None, rehash=True), tags=items_tag(items))

    return rehash


def _bounded(context: dg.SensorEvaluationContext, work: str, requests: list[dg.RunRequest]) -> dg.SensorResult:
    """A run that dies before it saves anything leaves the same work due, which must not start for ever."""
    last, tries = json.loads(context.cursor or "[null, 0]")
    if last == work and tries >= MAX_ATTEMPTS:
        return dg.SensorResult(skip_reason=f"The same run failed {tries} times. It waits for a change or `afb build`.")
    return dg.SensorResult(requests, cursor=json.dumps([work, tries + 1 if last == work else 1]))


def _wanted(ledger: Ledger, plan: Plan) -> list[str] | None:
    """The items to launch. With none, a run may still be needed to withdraw items; None means that none is."""
    names = ledger.names
    due = plan.due(unattended=True) | set(ledger.unreported(plan.states))
    plan.remember()
    if not due and not plan.removed and catalog_is_current(plan.layout, plan.states):
        return None
    fail_dead_runs(ledger.instance, names.built, names.job)
    running = [configured_items(names, run) for run in unfinished_runs(ledger.instance, names.job)]
    due = due.difference(*(plan.items if items is None else items for items in running))
    items = sorted(name for name in due if not any(_unsettled(plan, path) for path in _files(plan, name)))
    ledger.sync_partitions(plan)
    return items if items or (not running and (plan.removed or not due)) else None


def _due_report(instance: dg.DagsterInstance, names: Names, plan: Plan) -> str | None:
    """The version of a report that exists and is behind, once the builds are over."""
    if not plan.states or plan.stale or not (site := Site(plan)).is_behind:
        return None
    return None if unfinished_runs(instance, names.job) or unfinished_runs(instance, names.report_job) else site.version


def _requests(names: Names, plan: Plan, items: list[str]) -> Iterator[dg.RunRequest]:
    size = plan.library.options.items_per_run
    for start in range(0, len(items) or 1, size):
        batch = items[start : start + size]
        yield dg.RunRequest(run_config=run_config(names, batch), tags=items_tag(batch), job_name=names.job)


def _files(plan: Plan, name: str) -> list[str]:
    """What an item is known to read, and everything in its own folder, where the rest is likely to arrive."""
    item = plan.items[name]
    state = plan.states.get(name)
    walk = os.walk(os.path.join(plan.library.root, item.folder)) if item.folder else ()
    return [
        item.source,
        *(state.files if state else ()),
        *(f"{folder}/{file}" for folder, _, files in walk for file in files),
    ]


def _stamps(plan: Plan, name: str) -> list[str]:
    return [stamp(os.path.join(plan.library.root, path)) for path in _files(plan, name)]


def _unsettled(plan: Plan, path: str) -> bool:
    return bool(path) and changed_within(os.path.join(plan.library.root, path), plan.library.options.settle_s)
