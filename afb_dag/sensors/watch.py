"""The sensor that builds what changed, and the schedule that trusts no remembered checksum."""

import json
import os
from collections.abc import Iterator

import dagster as dg

from afb_dag.assets.items import JOB_NAME, configured_names, run_config
from afb_dag.assets.reporter import sync_partitions, unreported
from afb_dag.engine.catalog import catalog_is_current
from afb_dag.engine.disk import changed_within, stamp
from afb_dag.engine.plan import MAX_ATTEMPTS, Plan
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.resources.library import LibraryResource
from afb_dag.resources.liveness import unfinished_runs

_TICK_S = 15


def library_sensor(library: LibraryResource, running: bool) -> dg.SensorDefinition:
    @dg.sensor(
        name="afb_library_changes",
        job_name=JOB_NAME,
        description="Builds the items that were added or edited, and withdraws those that were removed.",
        minimum_interval_seconds=_TICK_S,
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def library_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        try:
            plan = library.plan()
        except UsageError as error:
            return dg.SensorResult(skip_reason=f"Nothing is built or withdrawn. {error}")
        if any(_unsettled(plan, path) for path in plan.library.manifests if "/" not in path):
            return dg.SensorResult(skip_reason="A manifest is still being written.")
        names = _wanted(context.instance, plan)
        if names is None:
            return dg.SensorResult(
                skip_reason="Everything is up to date, being built, or still being copied.", cursor=""
            )
        # A run that dies before it saves anything leaves the same work due, which must not start for ever.
        work = digest(
            [(n, plan.items[n].checksum, repr(plan.states.get(n)), _stamps(plan, n)) for n in names], plan.removed
        )
        last, tries = json.loads(context.cursor or "[null, 0]")
        if last == work and tries >= MAX_ATTEMPTS:
            return dg.SensorResult(
                skip_reason=f"The same run failed {tries} times. It waits for a change or `afb build`."
            )
        return dg.SensorResult(
            list(_requests(plan, names)), cursor=json.dumps([work, tries + 1 if last == work else 1])
        )

    return library_changes


def rehash_schedule(library: LibraryResource, cron: str, running: bool) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="afb_rehash",
        job_name=JOB_NAME,
        cron_schedule=cron,
        execution_timezone="UTC",
        description="Reads every input again, so it also finds an edit that kept the file's size and times.",
        default_status=dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED,
    )
    def rehash(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            library.plan()
        except UsageError as error:
            return dg.SkipReason(f"Nothing is built or withdrawn. {error}")
        return dg.RunRequest(run_config=run_config(None, rehash=True))

    return rehash


def _wanted(instance: dg.DagsterInstance, plan: Plan) -> list[str] | None:
    """The items to launch. With none, a run may still be needed to withdraw items; None means that none is."""
    due = plan.due(unattended=True) | set(unreported(instance, plan.states))
    plan.remember()
    if not due and not plan.removed and catalog_is_current(plan.layout, plan.states):
        return None
    running = [configured_names(run) for run in unfinished_runs(instance, JOB_NAME)]
    due = due.difference(*(plan.items if names is None else names for names in running))
    names = sorted(name for name in due if not any(_unsettled(plan, path) for path in _files(plan, name)))
    sync_partitions(instance, plan)
    return names if names or (not running and (plan.removed or not due)) else None


def _requests(plan: Plan, names: list[str]) -> Iterator[dg.RunRequest]:
    size = plan.library.options.items_per_run
    for start in range(0, len(names) or 1, size):
        yield dg.RunRequest(run_config=run_config(names[start : start + size]))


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
