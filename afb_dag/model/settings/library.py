"""The keys of library.yaml."""

from typing import Annotated

from pydantic import AfterValidator, PositiveInt

from afb_dag.model.settings.base import MaterialName, NonNegative, Positive, Settings
from afb_dag.model.settings.grasps import Gripper
from afb_dag.model.settings.item import Acceptance, ItemManifest
from afb_dag.model.settings.materials import MaterialDefinition
from afb_dag.model.settings.review import Reviewer
from afb_dag.model.settings.runtime import Runtime


def _cron_line(line: str) -> str:
    from croniter import croniter

    # Dagster takes neither seconds nor the W of the nearest weekday.
    fields = line.split()
    takes = len(fields) == 1 or (len(fields) == 5 and "w" not in fields[2].lower())
    if not (takes and croniter.is_valid(line, strict=True)):
        raise ValueError("it must be a cron line of minute, hour, day, month and weekday, such as `0 2 * * *`")
    return line


class Workers(Settings):
    """Limits on the processes that build items."""

    step_timeout_s: Positive = 900.0
    """A step that takes longer is stopped."""
    memory_gb: Positive = 8.0
    """A worker that holds more is stopped."""
    items_per_run: PositiveInt = 100
    """The size of the batches that the sensor and the schedule launch."""
    settle_s: NonNegative = 10.0
    """How long a file must have been left alone before the sensor takes it to be completely copied."""


class LibraryManifest(Settings):
    """What all items of a library share."""

    defaults: ItemManifest = ItemManifest()
    """Any item key. A default unit or up axis applies only to files that declare none."""
    acceptance: Acceptance = Acceptance()
    """The thresholds that the checks apply."""
    materials: dict[MaterialName, MaterialDefinition] = {}
    """Additions to the material library, by name."""
    runtimes: dict[str, Runtime] = {}
    """Simulator settings, by name."""
    grippers: dict[str, Gripper] = {}
    """Grippers, by name."""
    reviewers: tuple[Reviewer, ...] = ()
    """The keys whose approvals count."""
    allow_folders: tuple[str, ...] = ()
    """Folders outside the library from which sources may take files."""
    ignore: tuple[str, ...] = ()
    """Patterns of paths, relative to the library, that hold no items."""
    schedule: Annotated[str, AfterValidator(_cron_line)] = "0 2 * * *"
    """The cron line, in UTC, of the build that rehashes every file."""
    store: str | None = None
    """A shared folder or an fsspec URL for the cache. By default it is in the output folder."""
    workers: Workers = Workers()
    """Limits on the processes that build items."""
