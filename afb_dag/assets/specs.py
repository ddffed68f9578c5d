"""The asset and check that Dagster shows for each declared stage."""

import warnings

import dagster as dg

from afb_dag.engine.code import Code
from afb_dag.engine.graph import DECLARATIONS, Stage
from afb_dag.io_managers.records import IO_MANAGER_KEY

ITEMS = dg.DynamicPartitionsDefinition(name="afb_items")
GATES = tuple(declaration.name for declaration in DECLARATIONS if declaration.gate)
CHECK_NAME = "passes"
_SHORT = 16


def code_version(fingerprint: str) -> str:
    return fingerprint[:_SHORT]


def asset_specs(code: Code) -> list[dg.AssetSpec]:
    return [
        dg.AssetSpec(
            declaration.name,
            deps=parents(code, code.stages[declaration.name]),
            description=code.stages[declaration.name].description,
            group_name=declaration.group,
            code_version=code_version(code.of_stage(declaration.name)),
            partitions_def=ITEMS,
            skippable=True,
        ).with_io_manager_key(IO_MANAGER_KEY)
        for declaration in DECLARATIONS
    ]


def check_specs() -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)  # Checks by partition are in preview.
        return [
            dg.AssetCheckSpec(CHECK_NAME, asset=gate, description="No finding is an error.", partitions_def=ITEMS)
            for gate in GATES
        ]


def parents(code: Code, stage: Stage) -> list[str]:
    """What the stage reads. Of a stage that reads everything, only what it does not reach through another parent."""
    if not stage.results:
        return stage.records
    indirect = {name for other in stage.results for name in code.stages[other].upstream}
    layers = [name for name in stage.results if name.endswith("_layer") and "package" not in stage.results]
    return [name for name in stage.results if name not in indirect or name in layers]
