"""Loads the records and packages that the workers stored."""

from pathlib import Path
from typing import Any

import dagster as dg

from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import UNUSABLE

IO_MANAGER_KEY = "afb_records"


class RecordIOManager(dg.ConfigurableIOManager):
    """An input is its asset's record; for `package`, the package's folder. Several items come as a dict by name.

    Nothing of a failed or blocked item is handed on, nor an asset that is stale. A run for that one item fails, and a
    dict leaves it out.
    """

    library: str
    out: str

    def load_input(self, context: dg.InputContext) -> Any:
        plan = Plan(self.library, self.out)
        outputs = Outputs(self.out)
        asset = context.asset_key.path[-1]
        items = context.asset_partition_keys
        is_single = context.has_partition_key and len(items) == 1
        loaded: dict[str, Path | Any] = {}
        for item in items:
            reason = _why_unusable(plan, item, asset)
            if reason is None:
                loaded[item] = outputs.package_dir(item) if asset == "package" else outputs.record(item, asset)
            elif is_single:
                raise dg.Failure(f"The {asset} of `{item}` is not loaded. {reason}", allow_retries=False)
            else:
                context.log.warning(f"The {asset} of `{item}` is left out. {reason}")
        return loaded[items[0]] if is_single else loaded

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        raise dg.DagsterInvariantViolationError(
            "Only afb's workers write to its store, under the key of their inputs. Give this asset another IO manager."
        )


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
