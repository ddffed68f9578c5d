"""The Dagster definitions of a library. `workspace.yaml` and `afb ui` load `defs`."""

import os
from contextlib import suppress
from pathlib import Path

import dagster as dg

from afb_dag.assets.items import build_job, item_assets
from afb_dag.engine.code import load_code
from afb_dag.engine.layout import OutputLayout
from afb_dag.io_managers.records import IO_MANAGER_KEY, RecordIOManager
from afb_dag.model.errors import UsageError
from afb_dag.model.settings.library import LibraryManifest
from afb_dag.resources.library import RESOURCE_KEY, LibraryResource
from afb_dag.sensors.watch import library_sensor, rehash_schedule


def library_definitions(
    library: str | Path, out: str | Path | None = None, *, watch: bool = True, jobs: int | None = None
) -> dg.Definitions:
    """The assets, checks, job, sensor, schedule and resources, to merge with your own.

    With `watch` off, the sensor and the schedule start out stopped.
    """
    layout = OutputLayout.of(library, out)
    resource = LibraryResource(library=os.path.realpath(library), out=str(layout.out), jobs=jobs)
    cron = LibraryManifest().schedule
    with suppress(UsageError):  # The UI must load while the library is missing or broken; the sensor says why.
        cron = resource.plan().library.options.schedule
    assets = item_assets(load_code(layout.code_cache))
    return dg.Definitions(
        assets=[assets],
        jobs=[build_job(assets)],
        sensors=[library_sensor(resource, watch)],
        schedules=[rehash_schedule(resource, cron, watch)],
        resources={RESOURCE_KEY: resource, IO_MANAGER_KEY: RecordIOManager(library=resource.library, out=resource.out)},
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The library in AFB_LIBRARY, built into AFB_OUT. AFB_WATCH=0 leaves the sensor and the schedule stopped."""
    library = os.environ.get("AFB_LIBRARY", "data_catalog")
    watch = os.environ.get("AFB_WATCH") != "0"
    ours = library_definitions(library, os.environ.get("AFB_OUT"), watch=watch)
    return dg.Definitions.merge(ours, dg.Definitions(executor=dg.in_process_executor))
