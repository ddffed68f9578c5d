"""Loads the records and packages that the workers stored, and writes the catalogue and the report."""

from pathlib import Path
from typing import Any

import dagster as dg

from afb_dag.engine.catalog import load_catalog, update_catalog
from afb_dag.engine.graph import SOURCE_FILES, WHOLE_CATALOG, WHOLE_REPORT
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import UNUSABLE, load_assets
from afb_dag.report.site import Site
from afb_dag.resources.dagster_internals import instance_of
from afb_dag.resources.liveness import heartbeat


class RecordIOManager(dg.ConfigurableIOManager):
    """An input is its asset's record; for `package`, the package's folder. Several items come as a dict by name.

    Nothing of a failed or blocked item is handed on, nor an asset that is stale. A run for that one item fails, and a
    dict leaves it out. `source_files` gives checksums by path, `library_catalog` the DataFrame of `load_catalog`, and
    `report` the path of its first page.
    """

    library: str
    out: str

    def load_input(self, context: dg.InputContext) -> Any:
        asset = context.asset_key.path[-1]
        if asset == WHOLE_CATALOG:
            return load_catalog(self.out)
        plan = Plan(self.library, self.out)
        if asset == WHOLE_REPORT:
            return Site(plan).index
        outputs = Outputs(self.out)
        items = context.asset_partition_keys
        is_single = context.has_partition_key and len(items) == 1
        loaded: dict[str, Path | Any] = {}
        for item in items:
            reason = _why_unusable(plan, item, asset)
            if reason is None:
                loaded[item] = _load(plan, outputs, item, asset)
            elif is_single:
                raise dg.Failure(f"The {asset} of `{item}` is not loaded. {reason}", allow_retries=False)
            else:
                context.log.warning(f"The {asset} of `{item}` is left out. {reason}")
        return loaded[items[0]] if is_single else loaded

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        asset = context.asset_key.path[-1]
        if isinstance(obj, Site):
            with heartbeat(instance_of(context), context.run_id):
                for note in obj.write().notes:
                    context.log.warning(note)
        elif asset == WHOLE_CATALOG and isinstance(obj, dict):
            update_catalog(OutputLayout(Path(self.out)), obj)
        else:
            raise dg.DagsterInvariantViolationError(
                "Only afb's workers write to its store, under the key of their inputs. Use another IO manager."
            )


def _load(plan: Plan, outputs: Outputs, item: str, asset: str) -> Any:
    if asset == SOURCE_FILES:
        return plan.source_checksums(item, load_assets(plan.layout, item))
    return outputs.package_dir(item) if asset == "package" else outputs.record(item, asset)


def _why_unusable(plan: Plan, item: str, asset: str) -> str | None:
    state = plan.states.get(item)
    if state is None:
        return "The item has not been built, or has left the library."
    if state.status in UNUSABLE:
        return f"The item is {state.status}. {state.first_error}"
    if plan.is_current(item):
        return None
    reasons = plan.reasons(item).get(asset)
    return f"It is stale: {'; '.join(reasons)}." if reasons else None
