"""The assets and the check that Dagster shows for each declared stage."""

import warnings

import dagster as dg

from afb_dag.assets.names import Names
from afb_dag.engine.code import Code
from afb_dag.engine.graph import DECLARATIONS, SOURCE_FILES, Stage
from afb_dag.engine.staleness import manifest_keys

GATES = tuple(declaration.name for declaration in DECLARATIONS if declaration.gate)
CHECK_NAME = "passes"
_SHORT = 16


def code_version(fingerprint: str) -> str:
    return fingerprint[:_SHORT]


def parents(stage: Stage) -> list[str]:
    """The assets that the stage reads."""
    return [SOURCE_FILES] * (SOURCE_FILES in stage.parameters) + stage.upstream


def asset_specs(names: Names, code: Code) -> list[dg.AssetSpec]:
    sources = dg.AssetSpec(
        names.key(SOURCE_FILES),
        description="The item's source, with the meshes and textures that it names, each with its checksum.",
        group_name=names("geometry"),
    )
    stages = [
        dg.AssetSpec(
            names.key(stage.name),
            deps=[names.inputs(stage.name), *map(names.key, parents(stage))],
            description=stage.description,
            group_name=names(declaration.group),
            code_version=code_version(code.of_stage(stage.name)),
        )
        for declaration, stage in zip(DECLARATIONS, code.stages.values(), strict=True)
    ]
    return [
        spec.replace_attributes(partitions_def=names.items, skippable=True).with_io_manager_key(names.io_manager)
        for spec in (sources, *stages)
    ]


def input_specs(names: Names, code: Code) -> list[dg.AssetSpec]:
    """Dagster calls a partition unsynced only when a direct parent changes, so each stage has inputs of its own."""
    return [
        dg.AssetSpec(
            names.inputs(stage.name),
            description=f"The settings and files behind {stage.name}, and behind all that it rests on. "
            f"It is observed when they change. Its own settings: {', '.join(manifest_keys(stage)) or 'none'}.",
            group_name=names("inputs"),
            partitions_def=names.items,
        )
        for stage in code.stages.values()
    ]


def check_specs(names: Names) -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)  # Checks by partition are in preview.
        return [
            dg.AssetCheckSpec(
                CHECK_NAME, asset=names.key(gate), description="No finding is an error.", partitions_def=names.items
            )
            for gate in GATES
        ]
