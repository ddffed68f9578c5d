"""catalog.parquet, with a row for each item, and its history."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afb_dag.engine.disk import locked, read_json, stamp, write_atomic, write_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.state import ItemState, load_states
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.profiles import has_physics

if TYPE_CHECKING:
    import pandas as pd

PATH_COLUMNS = ("usd", "mjcf")
_ALWAYS = {"name": "", "status": "", "usd": "", "mjcf": "", "errors": 0, "warnings": 0, "findings": ""}
"""The columns of every catalogue, each with a value of its type."""


def states_version(states: Mapping[str, ItemState]) -> str:
    return digest(sorted((name, state.version) for name, state in states.items()))


def package_paths(name: str, state: ItemState) -> dict[str, str | None]:
    """Relative to the output folder."""
    folder = state.area and f"{state.area}/{name}"
    physical = folder and has_physics(state.figures.get("profile"))
    return {"usd": folder and f"{folder}/{name}.usda", "mjcf": f"{folder}/mjcf/{name}.xml" if physical else None}


def catalog_is_current(layout: OutputLayout, states: Mapping[str, ItemState]) -> bool:
    return bool(read_json(layout.state / "catalog.json") == [states_version(states), stamp(layout.catalog)])


def update_catalog(layout: OutputLayout) -> None:
    """Writes the catalogue from the items' states, and adds it to the history if it differs from the last."""
    with locked(layout.lock("catalog")):
        states = load_states(layout)
        builds = history(layout)
        data = _parquet([catalog_row(name, state) for name, state in states.items()])
        if not builds or builds[max(builds)].read_bytes() != data:
            write_atomic(layout.history / f"{max(builds, default=0) + 1:06d}.parquet", data)
        write_atomic(layout.catalog, data)
        write_json(layout.state / "catalog.json", [states_version(states), stamp(layout.catalog)])


def history(layout: OutputLayout) -> dict[int, Path]:
    """The catalogue after each build that changed it, by the build's number."""
    return {int(path.stem): path for path in sorted(layout.history.glob("*.parquet")) if path.stem.isdecimal()}


def read_rows(path: Path) -> dict[str, dict[str, Any]]:
    import pyarrow.parquet as pq

    return {row["name"]: row for row in pq.ParquetFile(path).read().to_pylist()}


def load_catalog(out: str | Path) -> "pd.DataFrame":
    """A row for each item of the last build into `out`. The `usd` and `mjcf` columns hold absolute paths."""
    import pandas as pd

    layout = OutputLayout(Path(out).resolve())
    if not layout.catalog.is_file():
        raise UsageError(
            "not_built", f"There is no catalogue in {layout.out}.", "Name the output folder of `afb build`."
        )
    catalog = pd.read_parquet(layout.catalog)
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
    import io
    import json

    import pyarrow as pa
    import pyarrow.json
    import pyarrow.parquet as pq

    types = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    kinds: dict[str, set[type]] = {}
    for row in (_ALWAYS, *rows):
        for column, value in row.items():
            kinds.setdefault(column, set()).update([] if value is None else [type(value)])
    widest = {column: next((k for k in (str, float, int, bool) if k in seen), str) for column, seen in kinds.items()}
    schema = pa.schema([(column, types[kind]) for column, kind in widest.items()])
    lines = (json.dumps({c: widest[c](v) for c, v in row.items() if v is not None}) for row in rows)
    # Arrow's JSON reader builds the table, since its Python constructors import pandas.
    options = pyarrow.json.ParseOptions(explicit_schema=schema)
    text = "\n".join(lines).encode()
    table = pyarrow.json.read_json(io.BytesIO(text), parse_options=options) if rows else schema.empty_table()
    sink = io.BytesIO()
    pq.write_table(table, sink)
    return sink.getvalue()
