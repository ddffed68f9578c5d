"""The two assets that cover the whole library. The IO manager writes both."""

from typing import Any

import dagster as dg

from afb_dag.assets.names import Names
from afb_dag.assets.overview import UP_TO_DATE, staleness_summary
from afb_dag.engine.catalog import catalog_metadata, states_version
from afb_dag.engine.graph import WHOLE_CATALOG, WHOLE_REPORT
from afb_dag.engine.plan import Plan
from afb_dag.report.site import Site
from afb_dag.resources.dagster_internals import AssetJob
from afb_dag.resources.library import LibraryResource


def whole_assets(names: Names) -> list[dg.AssetsDefinition]:
    shared: dict[str, Any] = {
        "group_name": names("release"),
        "io_manager_key": names.io_manager,
        "required_resource_keys": {names.library},
    }

    def plan_of(context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext) -> Plan:
        library: LibraryResource = getattr(context.resources, names.library)
        return library.plan_or_fail()

    @dg.asset(key=names.key(WHOLE_CATALOG), deps=[names.key("catalog")], **shared)
    def library_catalog(context: dg.AssetExecutionContext) -> dg.Output[Any]:
        """catalog.parquet, with a row for each item, the failed ones included. Every build brings it up to date."""
        plan = plan_of(context)
        plan.prepare_output()
        version = dg.DataVersion(states_version(plan.states))
        return dg.Output(plan.states, metadata=catalog_metadata(plan.layout, plan.states), data_version=version)

    @dg.asset(key=names.key(WHOLE_REPORT), deps=[library_catalog], **shared)
    def report(context: dg.AssetExecutionContext) -> dg.Output[Any]:
        """The HTML report, as `afb report` writes it. Once it exists, the sensor keeps it up to date."""
        site = Site(plan_of(context))
        return dg.Output(site, metadata=site.metadata, data_version=dg.DataVersion(site.version))

    @dg.asset_check(asset=library_catalog, name=UP_TO_DATE, required_resource_keys={names.library})
    def up_to_date(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        """No item is stale, and library.yaml can be read. It lists what `afb status` does."""
        passed, description, metadata = staleness_summary(plan_of(context))
        severity = dg.AssetCheckSeverity.WARN
        return dg.AssetCheckResult(passed=passed, description=description, metadata=metadata, severity=severity)

    return [library_catalog, report, up_to_date]


def report_job(names: Names) -> AssetJob:
    return dg.define_asset_job(
        names.report_job,
        [names.key(WHOLE_REPORT)],
        description="Writes the pages of the items that changed.",
        executor_def=dg.in_process_executor,
    )
