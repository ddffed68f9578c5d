"""Loads the records and packages that the workers stored."""

from pathlib import Path
from typing import Any

import dagster as dg

from afb_dag.engine.outputs import Outputs

IO_MANAGER_KEY = "afb_records"


class RecordIOManager(dg.ConfigurableIOManager):
    """An input is its asset's record; for `package`, the package's folder. Several items come as a dict by name."""

    out: str

    def load_input(self, context: dg.InputContext) -> Any:
        outputs = Outputs(self.out)
        asset = context.asset_key.path[-1]

        def load(item: str) -> Path | Any:
            return outputs.package_dir(item) if asset == "package" else outputs.record(item, asset)

        items = context.asset_partition_keys
        if context.has_partition_key and len(items) == 1:
            return load(items[0])
        return {item: load(item) for item in items if outputs.has(item, asset)}

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        raise dg.DagsterInvariantViolationError(
            "Only afb's workers write to its store, under the key of their inputs. Give this asset another IO manager."
        )
