"""What the last build of each item made, and from which inputs."""

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from afb_dag.engine.layout import OutputLayout
from afb_dag.model.atomic import write_atomic
from afb_dag.model.digests import sha256
from afb_dag.model.findings import Finding
from afb_dag.model.results import Figure

Status = Literal["released", "draft", "failed", "blocked", "stale"]
STATUSES: tuple[Status, ...] = get_args(Status)
USABLE: tuple[Status, ...] = ("draft", "released")
UNUSABLE: tuple[Status, ...] = ("failed", "blocked")
_SUFFIX = ".jsonl"


@dataclass(frozen=True)
class AssetState:
    """One asset's version, and its inputs then. `files` are relative to the library."""

    version: str
    record: str
    code: str
    settings: dict[str, Any]
    upstream: dict[str, str]
    files: dict[str, str]


@dataclass(frozen=True)
class ItemState:
    """An item's outcome. It holds while `fingerprint` (settings and code) and `files` are unchanged.

    `area` is the folder that has its package, and `package_stamp` changes with any file of that package. `broken`
    names the assets that gave no result, and `faulty` those whose result holds an error. `attempts` counts builds in a
    row that ended in a failure that may pass. `version` changes with any asset's state.
    """

    status: Status
    fingerprint: str = ""
    files: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    figures: dict[str, Figure] = field(default_factory=dict)
    area: str | None = None
    package_stamp: str = ""
    broken: list[str] = field(default_factory=list)
    attempts: int = 0
    version: str = ""
    faulty: list[str] = field(default_factory=list)

    @property
    def failed_assets(self) -> list[str]:
        """Those at fault, and the package if that leaves none to use."""
        return [*self.broken, *self.faulty, *(["package"] if self.status in UNUSABLE else [])]

    @property
    def first_error(self) -> str:
        """Why the item is failed or blocked."""
        return next((finding.message for finding in self.findings if finding.severity == "error"), "")


def save_state(layout: OutputLayout, name: str, state: ItemState, assets: dict[str, AssetState]) -> None:
    """Two lines, since a build with nothing to do needs only the first."""
    details = json.dumps({asset: asdict(entry) for asset, entry in assets.items()})
    summary = asdict(state) | {"version": sha256((json.dumps(asdict(state)) + details).encode())}
    write_atomic(_path(layout, name), f"{json.dumps(summary)}\n{details}\n".encode())


def load_state(layout: OutputLayout, name: str) -> ItemState | None:
    try:
        with open(_path(layout, name), "rb") as stream:
            fields = json.loads(stream.readline())
        fields["findings"] = tuple(map(Finding.restored, fields["findings"]))
        return ItemState(**fields)
    except (OSError, ValueError, TypeError, KeyError):
        return None


def load_assets(layout: OutputLayout, name: str) -> dict[str, AssetState]:
    try:
        with open(_path(layout, name), "rb") as stream:
            stream.readline()
            return {asset: AssetState(**entry) for asset, entry in json.loads(stream.readline()).items()}
    except (OSError, ValueError, TypeError):
        return {}


def forget_state(layout: OutputLayout, name: str) -> None:
    if os.path.exists(_path(layout, name)):
        os.unlink(_path(layout, name))


def built_names(layout: OutputLayout) -> list[str]:
    names = os.listdir(layout.item_states) if layout.item_states.is_dir() else []
    return sorted(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))


def load_states(layout: OutputLayout) -> dict[str, ItemState]:
    return {name: state for name in built_names(layout) if (state := load_state(layout, name))}


def _path(layout: OutputLayout, name: str) -> str:
    return f"{layout.item_states}/{name}{_SUFFIX}"
