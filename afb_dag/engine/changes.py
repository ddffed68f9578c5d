"""What differs between the catalogues of two builds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afb_dag.engine.catalog import PATH_COLUMNS, read_table
from afb_dag.engine.layout import OutputLayout
from afb_dag.model.errors import UsageError
from afb_dag.model.results import Figure


@dataclass(frozen=True)
class Change:
    """The columns of one item that differ, before and after. An added or removed item has a status of None."""

    name: str
    columns: dict[str, tuple[Figure | None, Figure | None]]


@dataclass(frozen=True)
class Difference:
    before: int
    after: int
    items: list[Change]


def compare_builds(layout: OutputLayout, before: int | None, after: int | None) -> Difference:
    """By default the last build against the one before it. Build 0 is the empty catalogue."""
    builds = layout.catalog_history()
    if not builds:
        raise UsageError("not_built", f"Nothing has been built in {layout.out}.", "Run `afb build`.")
    after = max(builds) if after is None else after
    before = max((number for number in builds if number < after), default=0) if before is None else before
    if unknown := {before, after} - {0, *builds}:
        raise UsageError(
            "unknown_build", f"There is no build {min(unknown)}.", f"Choose from {min(builds)} to {max(builds)}."
        )
    old = _rows(builds[before]) if before else {}
    new = _rows(builds[after]) if after else {}
    changes = []
    for name in sorted(old.keys() | new.keys()):
        then = old.get(name, {})
        now = new.get(name, {})
        compared = [column for column in then | now if column not in PATH_COLUMNS] if then and now else ["status"]
        if columns := {c: (then.get(c), now.get(c)) for c in compared if then.get(c) != now.get(c)}:
            changes.append(Change(name, columns))
    return Difference(before, after, changes)


def _rows(path: Path) -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in read_table(path, "Delete it, or name other builds.").to_pylist()}
