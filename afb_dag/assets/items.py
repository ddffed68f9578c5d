"""All stages as one subsettable Dagster asset definition, and the job that runs it.

A step or a run for each item would cost seconds of overhead per item. So one step serves any set of items, builds
them in our worker processes, and yields an event for each partition itself.
"""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from afb_dag.assets.reporter import Event, Reporter, sync_partitions, unreported
from afb_dag.assets.specs import asset_specs, check_specs
from afb_dag.engine.build import Build
from afb_dag.engine.code import Code
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.selection import checked_assets
from afb_dag.engine.state import UNUSABLE
from afb_dag.model.errors import AfbError
from afb_dag.resources.dagster_internals import AssetJob
from afb_dag.resources.library import RESOURCE_KEY
from afb_dag.resources.liveness import heartbeat

JOB_NAME = "afb_build"
STEP_NAME = "afb_items"
_BACKFILL_BATCH = 100
_MAX_NAMED = 20
_MAX_ERRORS = 3
"""A failed run names this many errors of each of `_MAX_NAMED` items."""


class BuildConfig(dg.Config):
    """For a run with no partition: which items (all, by default), and which assets with all that they rest on."""

    names: list[str] | None = None
    assets: list[str] | None = None
    rehash: bool = False


def run_config(names: list[str] | None, assets: list[str] | None = None, rehash: bool = False) -> dict[str, object]:
    return {"ops": {STEP_NAME: {"config": {"names": names, "assets": assets, "rehash": rehash}}}}


def configured_names(run: dg.DagsterRun) -> list[str] | None:
    """The items that a run was launched for; None is all of them."""
    config: Any = run.run_config
    return config.get("ops", {}).get(STEP_NAME, {}).get("config", {}).get("names")


def item_assets(code: Code) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=STEP_NAME,
        specs=asset_specs(code),
        check_specs=check_specs(),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(_BACKFILL_BATCH),
        required_resource_keys={RESOURCE_KEY},
    )
    def build_items(context: dg.AssetExecutionContext, config: BuildConfig) -> Iterator[Event]:
        partitioned = context.has_partition_key or context.has_partition_key_range
        names = context.partition_keys if partitioned else config.names
        selected = {key.path[-1] for key in context.selected_asset_keys}
        checked = {key.asset_key.path[-1] for key in context.selected_asset_check_keys}
        try:
            assets = checked_assets(config.assets or [asset for asset in ASSETS if asset in selected | checked])
            library = getattr(context.resources, RESOURCE_KEY)
            with heartbeat(context.instance, context.run.run_id), library.build(names, assets, config.rehash) as build:
                yield from _run(context, build, partitioned)
            for note in build.notes:
                context.log.warning(note)
        except AfbError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    return build_items


def build_job(assets: dg.AssetsDefinition) -> AssetJob:
    return dg.define_asset_job(
        JOB_NAME,
        [assets],
        description="Brings items up to date. Only what is stale is computed.",
        executor_def=dg.in_process_executor,
    )


def _run(context: dg.AssetExecutionContext, build: Build, partitioned: bool) -> Iterator[Event]:
    plan = build.plan
    reporter = Reporter(context, build.plan, build.assets)
    sync_partitions(context.instance, plan)
    current = {name: plan.states[name] for name in build.names if name not in build.due}
    reported = list(current) if partitioned else unreported(context.instance, current)
    for name in reported:
        yield from reporter.events(name, ())
    for outcome in build.outcomes():
        if outcome.unsaved:
            context.log.error(f"{outcome.name}: {outcome.unsaved}")
        else:
            yield from reporter.events(outcome.name, outcome.computed)
    covered = {*reported, *build.due}
    if failed := [item for item in build.report(covered).items if item.status in UNUSABLE]:
        causes = {
            item.name: " ".join(error.message for error in item.errors[:_MAX_ERRORS]) for item in failed[:_MAX_NAMED]
        }
        description = f"{len(failed)} of {len(covered)} items are blocked or failed. The others were built."
        raise dg.Failure(description, metadata=causes, allow_retries=False)
