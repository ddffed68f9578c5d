"""All stages as one subsettable Dagster asset definition, and the job that runs it.

A step or a run for each item would cost seconds of overhead per item. So one step serves any set of items, builds
them in our worker processes, and yields an event for each partition itself.
"""

from collections.abc import Iterator, Set
from typing import Any

import dagster as dg

from afb_dag.assets.ledger import Ledger
from afb_dag.assets.metadata import errors_metadata, items_tag
from afb_dag.assets.names import Names
from afb_dag.assets.overview import catalog_events, report_headlines, report_staleness
from afb_dag.assets.reporter import Event, Reporter
from afb_dag.assets.specs import asset_specs, check_specs
from afb_dag.engine.build import Build
from afb_dag.engine.code import Code
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.selection import checked_assets
from afb_dag.engine.state import UNUSABLE
from afb_dag.model.errors import AfbError
from afb_dag.resources.liveness import heartbeat

_BACKFILL_BATCH = 100
_MAX_NAMED = 20
"""A failed run gives the errors of so many items."""


class BuildConfig(dg.Config):
    """For a run with no partition: which items (all, by default), and which assets with all that they rest on."""

    names: list[str] | None = None
    assets: list[str] | None = None
    rehash: bool = False


def run_config(
    names: Names, items: list[str] | None, assets: list[str] | None = None, rehash: bool = False
) -> dict[str, object]:
    return {"ops": {names.step: {"config": {"names": items, "assets": assets, "rehash": rehash}}}}


def configured_items(names: Names, run: dg.DagsterRun) -> list[str] | None:
    """The items that a run was launched for; None is all of them."""
    config: Any = run.run_config
    return config.get("ops", {}).get(names.step, {}).get("config", {}).get("names")


def item_assets(names: Names, code: Code) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=names.step,
        specs=asset_specs(names, code),
        check_specs=check_specs(names),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(_BACKFILL_BATCH),
        required_resource_keys={names.library},
    )
    def build_items(context: dg.AssetExecutionContext, config: BuildConfig) -> Iterator[Event]:
        partitioned = context.has_partition_key or context.has_partition_key_range
        keys = context.selected_asset_keys | {check.asset_key for check in context.selected_asset_check_keys}
        # The source files are known only once they have been read.
        selected = [asset for asset in ASSETS if names.key(asset) in keys] or ASSETS[:1]
        items = list(context.partition_keys) if partitioned else config.names
        chosen = BuildConfig(names=items, assets=config.assets or list(selected), rehash=config.rehash)
        awaited = {key.path[-1] for key in keys} if partitioned else set()
        yield from _step(context.op_execution_context, names, chosen, awaited)

    return build_items


def build_job(names: Names) -> dg.JobDefinition:
    """The same step, for any scattered set of items.

    It is no asset job, since a run of one would mark each check that it had no reason to evaluate as skipped.
    """

    @dg.op(name=names("afb_chosen_items"), out={}, required_resource_keys={names.library})
    def chosen_items(context: dg.OpExecutionContext, config: BuildConfig) -> Iterator[Event]:
        yield from _step(context, names, config, set())

    @dg.job(name=names.job, executor_def=dg.in_process_executor)
    def build_stale() -> None:
        """Brings items up to date. Only what is stale is computed, and without `names` that is every stale item."""
        chosen_items.alias(names.step)()

    return build_stale


def _step(context: dg.OpExecutionContext, names: Names, config: BuildConfig, awaited: Set[str]) -> Iterator[Event]:
    """A backfill waits for an event of each of `awaited` for each of its partitions, cache hits included."""
    library = getattr(context.resources, names.library)
    try:
        assets = checked_assets(config.assets or ())
        with heartbeat(context.instance, context.run_id), library.build(config.names, assets, config.rehash) as build:
            yield from _run(context, Ledger(context.instance, names), build, awaited)
        for note in build.notes:
            context.log.warning(note)
    except AfbError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def _run(context: dg.OpExecutionContext, ledger: Ledger, build: Build, awaited: Set[str]) -> Iterator[Event]:
    plan = build.plan
    context.instance.add_run_tags(context.run.run_id, items_tag(build.names))
    ledger.sync_partitions(plan)
    current = {name: plan.states[name] for name in build.names if name not in build.due}
    reported = list(current) if awaited else ledger.unreported(current)
    covered = {*reported, *build.due}
    reporter = Reporter(ledger, plan, covered, context, awaited)
    for name in reported:
        yield from reporter.built(name, build.assets)
    for outcome in build.outcomes():
        if outcome.unsaved:
            context.log.error(f"{outcome.name}: {outcome.unsaved}")
        else:
            yield from reporter.built(outcome.name, build.assets, outcome.computed)
    yield from catalog_events(ledger, plan)
    report_headlines(ledger, plan)
    report_staleness(ledger, plan)
    if failed := [item for item in build.report(covered).items if item.status in UNUSABLE or item.errors]:
        causes = {item.name: " ".join(errors_metadata(item.findings).values()) for item in failed[:_MAX_NAMED]}
        description = f"{len(failed)} of {len(covered)} items are blocked or failed. The others were built."
        raise dg.Failure(description, metadata=causes, allow_retries=False)
