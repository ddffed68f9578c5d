"""catalog.parquet, with a row for each item, its history, and what differs between two builds."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afb_dag.engine.disk import locked, read_json, stamp, write_json
from afb_dag.engine.layout import HISTORY_DIGITS, OutputLayout
from afb_dag.engine.ownership import write_own
from afb_dag.engine.state import ItemState, load_states
from afb_dag.model.atomic import write_atomic
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Figure

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

PATH_COLUMNS = ("usd", "mjcf")
_ALWAYS = {"name": "", "status": "", "usd": "", "mjcf": "", "errors": 0, "warnings": 0, "findings": ""}
"""The columns of every catalogue, each with a value of its type."""


def states_version(states: Mapping[str, ItemState]) -> str:
    return digest(sorted((name, state.version) for name, state in states.items()))


def package_paths(name: str, state: ItemState) -> dict[str, str | None]:
    """Relative to the output folder."""
    if state.area is None:
        return dict.fromkeys(PATH_COLUMNS)
    folder = f"{state.area}/{name}"
    physical = has_physics(state.figures.get("profile"))
    return {"usd": f"{folder}/{name}.usda", "mjcf": f"{folder}/mjcf/{name}.xml" if physical else None}


def catalog_is_current(layout: OutputLayout, states: Mapping[str, ItemState]) -> bool:
    return bool(read_json(layout.state / "catalog.json") == [states_version(states), stamp(layout.catalog)])


def catalog_metadata(layout: OutputLayout, states: Mapping[str, ItemState]) -> dict[str, Figure]:
    return {"path": str(layout.catalog), "items": len(states), **Counter(state.status for state in states.values())}


def update_catalog(layout: OutputLayout, states: Mapping[str, ItemState] | None = None) -> None:
    """Writes the catalogue from the items' states, and adds it to the history if it differs from the last."""
    with locked(layout.lock("catalog")):
        states = load_states(layout) if states is None else states
        builds = layout.catalog_history()
        data = _parquet([catalog_row(name, state) for name, state in states.items()])
        write_own(layout, layout.catalog, data)
        if not builds or builds[max(builds)].read_bytes() != data:
            write_atomic(layout.history / f"{max(builds, default=0) + 1:0{HISTORY_DIGITS}d}.parquet", data)
        write_json(layout.state / "catalog.json", [states_version(states), stamp(layout.catalog)])


def read_table(path: Path, remedy: str) -> "pa.Table":
    """The catalogue, or one from its history."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(path).read()
        table.select(list(_ALWAYS))
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise UsageError("catalog_damaged", f"{path} is damaged, or is no catalogue.", remedy) from error
    return table


def load_catalog(out: str | Path) -> "pd.DataFrame":
    """A row for each item of the last build into `out`. The `usd` and `mjcf` columns hold absolute paths."""
    layout = OutputLayout(Path(out).resolve())
    if not layout.catalog.is_file():
        raise UsageError(
            "not_built", f"There is no catalogue in {layout.out}.", "Name the output folder of `afb build`."
        )
    catalog: pd.DataFrame = read_table(layout.catalog, "Run `afb build`.").to_pandas()
    return catalog.assign(**{column: f"{layout.out}/" + catalog[column] for column in PATH_COLUMNS})


def catalog_row(name: str, state: ItemState) -> dict[str, Any]:
    severities = [finding.severity for finding in state.findings]
    return {
        **state.figures,
        "name": name,
        "status": state.status,
        **package_paths(name, state),
        "errors": severities.count("error"),
        "warnings": severities.count("warning"),
        "findings": " ".join(dict.fromkeys(finding.code for finding in state.findings)),
    }


def _parquet(rows: list[dict[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.json as pj
    import pyarrow.parquet as pq

    widest_first: dict[type[Any], pa.DataType] = {
        str: pa.string(),
        float: pa.float64(),
        int: pa.int64(),
        bool: pa.bool_(),
    }
    kinds = {}
    for column in dict.fromkeys(column for row in (_ALWAYS, *rows) for column in row):
        values = [row.get(column) for row in rows]
        seen = {type(value) for value in (_ALWAYS.get(column), *values)}
        kinds[column] = next((kind for kind in widest_first if kind in seen), str)
    schema = pa.schema([(column, widest_first[kind]) for column, kind in kinds.items()])
    # Arrow imports pandas to convert Python's values, which takes longer than a small build. Its JSON reader does not.
    typed = ({column: kinds[column](value) for column, value in row.items() if value is not None} for row in rows)
    lines = "\n".join(map(json.dumps, typed)).encode()
    whole = pj.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    table = pj.read_json(pa.BufferReader(lines), whole, pj.ParseOptions(schema)) if rows else schema.empty_table()
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return bytes(sink.getvalue())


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
