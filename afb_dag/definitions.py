"""The Dagster definitions of a library. `workspace.yaml` and `afb ui` load `defs`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg

from afb_dag.assets.items import build_job, item_assets
from afb_dag.assets.names import Names
from afb_dag.assets.specs import input_specs
from afb_dag.assets.whole import report_job, whole_assets
from afb_dag.engine.code import load_code
from afb_dag.engine.layout import OutputLayout
from afb_dag.io_managers.records import RecordIOManager
from afb_dag.model.errors import UsageError
from afb_dag.model.settings.library import LibraryManifest
from afb_dag.resources.library import LibraryResource
from afb_dag.sensors.observe import observing_sensor
from afb_dag.sensors.watch import library_sensor, rehash_schedule


def library_definitions(
    library: str | Path,
    out: str | Path | None = None,
    *,
    watch: bool = True,
    jobs: int | None = None,
    key_prefix: str | Sequence[str] | None = None,
) -> dg.Definitions:
    """The assets, checks, jobs, sensors, schedule and resources, to merge with your own.

    With `watch` off, the sensor that builds and the schedule start out stopped. Libraries with different values of
    `key_prefix` can share a deployment, and `item_partitions(key_prefix)` gives the partitions of each.
    """
    names = Names.of(key_prefix)
    layout = OutputLayout.of(library, out)
    resource = LibraryResource(library=os.path.realpath(library), out=str(layout.out), jobs=jobs)
    cron = LibraryManifest().schedule
    with suppress(UsageError):  # The UI must load while the library is missing or broken; the sensors say why.
        cron = resource.plan().library.options.schedule
    code = load_code(layout.code_cache)
    both_jobs: list[Any] = [build_job(names), report_job(names)]
    return dg.Definitions(
        assets=[item_assets(names, code), *input_specs(names, code), *whole_assets(names)],
        jobs=both_jobs,
        sensors=[library_sensor(names, resource, both_jobs, watch), observing_sensor(names, resource)],
        schedules=[rehash_schedule(names, resource, cron, watch)],
        resources={
            names.library: resource,
            names.io_manager: RecordIOManager(library=resource.library, out=resource.out),
        },
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The library in AFB_LIBRARY, built into AFB_OUT. AFB_WATCH=0 leaves the sensor and the schedule stopped."""
    library = os.environ.get("AFB_LIBRARY", "data_catalog")
    watch = os.environ.get("AFB_WATCH") != "0"
    ours = library_definitions(library, os.environ.get("AFB_OUT"), watch=watch)
    return dg.Definitions.merge(ours, dg.Definitions(executor=dg.in_process_executor))
