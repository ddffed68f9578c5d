"""What Dagster shows of the library as a whole: its catalogue, what is stale, and the headline of each check."""

from collections import defaultdict
from typing import Any

import dagster as dg

from afb_dag.assets.ledger import Ledger
from afb_dag.assets.metadata import literal
from afb_dag.assets.reporter import gate_evaluation
from afb_dag.assets.specs import CHECK_NAME, GATES
from afb_dag.engine.catalog import catalog_metadata, states_version
from afb_dag.engine.graph import WHOLE_CATALOG
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.store import DamagedCacheError
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.resources.dagster_internals import (
    check_evaluation,
    last_check_passed,
    latest_record,
    report_outside_run,
    version_tags,
)

UP_TO_DATE = "up_to_date"
_MAX_LISTED = 200
"""Finding the causes of more items would slow every tick."""


def catalog_events(ledger: Ledger, plan: Plan) -> list[dg.AssetMaterialization]:
    """Every build writes the catalogue, also one in which an item fails."""
    key = ledger.names.key(WHOLE_CATALOG)
    version = states_version(plan.states)
    if ledger.read("library", ["catalog"]).get("catalog") == version:
        return []
    ledger.write("catalog", library=version)
    tags = version_tags(ledger.instance, version, "", {ledger.names.key("catalog"): version})
    return [dg.AssetMaterialization(key, metadata=catalog_metadata(plan.layout, plan.states), tags=tags)]


def staleness_summary(plan: Plan) -> tuple[bool, str, dict[str, Any]]:
    """Whether nothing is stale, each cause and its items, and figures."""
    stale = sorted(name for name in plan.stale if not plan.is_current(name))
    by_cause = defaultdict(list)
    for name in stale[:_MAX_LISTED]:
        by_cause["; ".join(plan.causes(name))].append(name)
    if not stale:
        return True, "Nothing is stale.", {}
    lines = [f"- {literal(cause)}: {literal(', '.join(names))}" for cause, names in by_cause.items()]
    description = "\n".join([f"{len(stale):,} of {len(plan.items):,} items are stale.\n", *lines])
    return False, description, {"stale_items": len(stale), "partitions": ", ".join(stale[:_MAX_LISTED])}


def report_staleness(ledger: Ledger, plan: Plan) -> None:
    passed, description, metadata = staleness_summary(plan)
    _report_up_to_date(ledger, passed, dg.AssetCheckSeverity.WARN, description, metadata)


def report_broken_library(ledger: Ledger, error: UsageError) -> None:
    description = f"Nothing is built or withdrawn. {literal(str(error))}"
    _report_up_to_date(ledger, False, dg.AssetCheckSeverity.ERROR, description, {})


def _report_up_to_date(
    ledger: Ledger, passed: bool, severity: dg.AssetCheckSeverity, description: str, metadata: dict[str, Any]
) -> None:
    check = dg.AssetCheckKey(ledger.names.key(WHOLE_CATALOG), UP_TO_DATE)
    catalog = latest_record(ledger.instance, check.asset_key, None)
    token = digest(description, catalog.storage_id if catalog else None)
    if ledger.read("library", [UP_TO_DATE]).get(UP_TO_DATE) != token:
        evaluation = check_evaluation(ledger.instance, check, None, passed, severity, description, metadata)
        ledger.instance.report_runless_asset_event(evaluation)
        ledger.write(UP_TO_DATE, library=token)


def report_headlines(ledger: Ledger, plan: Plan) -> None:
    """Dagster heads a check with its last evaluation, of whichever item. While any item fails, so must that."""
    for gate in GATES:
        failing = [name for name, state in plan.states.items() if gate in state.failed_assets]
        passing = (name for name, state in plan.states.items() if state.area and not state.failed_assets)
        item = failing[0] if failing else next(passing, None)
        passed = last_check_passed(ledger.instance, dg.AssetCheckKey(ledger.names.key(gate), CHECK_NAME))
        if item is None or passed == (not failing) or ledger.unreported({item: plan.states[item]}):
            continue
        findings = plan.states[item].findings
        if gate in plan.states[item].faulty and gate != "package":
            try:
                findings = Outputs(plan.layout.out).result(item, gate).findings
            except (DamagedCacheError, UsageError):
                continue  # The item is being built again.
        report_outside_run(ledger.instance, gate_evaluation(ledger, item, gate, findings))
