"""Reads what the last build made."""

from functools import cached_property
from pathlib import Path
from typing import Any

from afb_dag.engine.disk import read_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.state import ItemState, built_names, load_assets, load_state
from afb_dag.engine.steps import Step, StoredResult
from afb_dag.engine.store import Store
from afb_dag.model.errors import UsageError


class Outputs:
    """The records, results and packages in an output folder."""

    def __init__(self, out: str | Path) -> None:
        self.layout = OutputLayout(Path(out).resolve())

    @cached_property
    def shared_store(self) -> str | None:
        """The `store` of library.yaml at the last build."""
        return (read_json(self.layout.options) or {}).get("store")

    @cached_property
    def store(self) -> Store:
        return Store(self.shared_store or str(self.layout.local_store))

    def names(self) -> list[str]:
        return built_names(self.layout)

    def state(self, item: str) -> ItemState:
        if state := load_state(self.layout, item):
            return state
        raise UsageError(
            "not_built", f"No item called `{item}` has been built in {self.layout.out}.", "Run `afb build`."
        )

    def has(self, item: str, asset: str) -> bool:
        return asset in load_assets(self.layout, item)

    def results(self, item: str) -> dict[str, StoredResult]:
        """Those of the item's assets that have a result."""
        return {asset: self._load(entry.version) for asset, entry in load_assets(self.layout, item).items()}

    def result(self, item: str, asset: str) -> StoredResult:
        if entry := load_assets(self.layout, item).get(asset):
            return self._load(entry.version)
        raise self._lacks(item, asset)

    def record(self, item: str, asset: str) -> Any:
        return self.result(item, asset).record

    def package_dir(self, item: str) -> Path:
        if area := self.state(item).area:
            return self.layout.out / area / item
        raise self._lacks(item, "package")

    def _load(self, version: str) -> StoredResult:
        return StoredResult(self.store, Step.load(self.store, version))

    def _lacks(self, item: str, asset: str) -> UsageError:
        state = self.state(item)
        message = f"`{item}` is {state.status} and has no {asset}. {state.first_error}"
        return UsageError("not_built", message.strip(), "Run `afb build`.")
