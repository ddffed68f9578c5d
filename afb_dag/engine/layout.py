"""Where things are in an output folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from afb_dag.library.scan import OUTPUT_RECORD, STATE_FOLDER

AREAS = ("released", "drafts")
HISTORY_DIGITS = 6


@dataclass(frozen=True)
class OutputLayout:
    """Packages, the catalogue, its history and the report are for users. The cache is under one hidden folder."""

    out: Path

    @classmethod
    def of(cls, library: str | Path, out: str | Path | None) -> "OutputLayout":
        return cls(Path(out or Path(library, "build")).resolve())

    @cached_property
    def state(self) -> Path:
        return self.out / STATE_FOLDER

    @property
    def catalog(self) -> Path:
        return self.out / "catalog.parquet"

    @property
    def history(self) -> Path:
        return self.out / "history"

    def catalog_history(self) -> dict[int, Path]:
        """The catalogue after each build that changed it, by the build's number."""
        return {int(path.stem): path for path in sorted(self.history.glob(f"{'[0-9]' * HISTORY_DIGITS}.parquet"))}

    @property
    def report(self) -> Path:
        return self.out / "report"

    @property
    def kept(self) -> Path:
        """Users' edits to our files, set aside."""
        return self.out / "kept"

    @property
    def record(self) -> Path:
        return self.out / OUTPUT_RECORD

    @property
    def dagster_home(self) -> Path:
        return self.state / "dagster"

    @property
    def dagster_marker(self) -> Path:
        """Says which item states the Dagster instance knows. It is inside that, so a wipe takes it too."""
        return self.dagster_home / "afb_reported.json"

    @property
    def code_cache(self) -> Path:
        return self.state / "code.json"

    @property
    def local_store(self) -> Path:
        return self.state / "store"

    @property
    def discovery_cache(self) -> Path:
        return self.state / "discovery.json"

    @property
    def options(self) -> Path:
        return self.state / "options.json"

    @cached_property
    def item_states(self) -> Path:
        return self.state / "items"

    def item_lock(self, name: str) -> Path:
        return self.state / "locks" / "items" / name

    def event_lock(self, name: str) -> Path:
        """Held while Dagster is told about the item."""
        return self.state / "locks" / "events" / name

    def lock(self, purpose: str) -> Path:
        return self.state / "locks" / f"{purpose}.lock"

    @property
    def log(self) -> Path:
        return self.state / "logs" / "workers.log"
