"""The sensor that launches nothing. It shows what is stale, and fails the runs that have died."""

import time

import dagster as dg

from afb_dag.assets.ledger import Ledger
from afb_dag.assets.names import Names
from afb_dag.assets.overview import report_broken_library, report_headlines, report_staleness
from afb_dag.assets.reporter import Reporter
from afb_dag.engine.plan import Plan
from afb_dag.model.errors import UsageError
from afb_dag.resources.dagster_internals import report_outside_run
from afb_dag.resources.library import LibraryResource
from afb_dag.resources.liveness import fail_dead_runs

_TICK_S = 10
_BUDGET_S = 30
"""Dagster gives up on a tick after a minute. The next one goes on where this stops."""


def observing_sensor(names: Names, library: LibraryResource) -> dg.SensorDefinition:
    @dg.sensor(
        name=names("afb_observe"),
        description="Marks the partitions that `afb status` calls stale, and fails dead runs. It builds nothing.",
        minimum_interval_seconds=_TICK_S,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def observe_inputs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        ledger = Ledger(context.instance, names)
        fail_dead_runs(context.instance, names.built, names.job)
        try:
            plan = library.plan()
        except UsageError as error:
            report_broken_library(ledger, error)
            raise dg.Failure(f"Nothing is built or withdrawn. {error}") from None
        observe(ledger, plan)
        return dg.SkipReason(f"{len(plan.stale):,} of {len(plan.items):,} items are stale.")

    return observe_inputs


def observe(ledger: Ledger, plan: Plan) -> None:
    deadline = time.monotonic() + _BUDGET_S
    ledger.sync_partitions(plan)
    report_staleness(ledger, plan)
    report_headlines(ledger, plan)
    seen = ledger.read("observed", plan.states)
    wanted = {name: plan.inputs_version(name) for name in plan.stale & plan.states.keys()}
    changed = sorted(name for name in seen.keys() | wanted.keys() if seen.get(name) != wanted.get(name))
    reporter = Reporter(ledger, plan, changed)
    for name in changed:
        if time.monotonic() > deadline:
            break
        for event in reporter.observed(name, wanted.get(name, "")):
            report_outside_run(ledger.instance, event)
    if plan.layout.state.is_dir():
        plan.remember()
