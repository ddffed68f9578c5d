"""A library's items, as discovery finds them. These are plain values, so that using them needs no pydantic."""

from dataclasses import dataclass, replace
from typing import Any

from afb_dag.model.findings import Finding


@dataclass(frozen=True)
class Item:
    """`source` and `folder`, against which the item's other file names are resolved, are relative to the library.

    `settings` holds the fields of `ResolvedSettings` as JSON. `linked` are the items that it uses as grippers.
    `mated` are all that mates join it to, itself included. `checksum` covers all of these. An item whose manifest is
    wrong has a `problem`, and at most its tags.
    """

    name: str
    source: str
    folder: str
    checksum: str
    settings: dict[str, Any]
    linked: tuple["Item", ...] = ()
    problem: Finding | None = None
    mated: tuple["Item", ...] = ()

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> "Item":
        linked = tuple(map(cls.from_plain, fields.get("linked", ())))
        mated = tuple(map(cls.from_plain, fields.get("mated", ())))
        return replace(cls(**fields), linked=linked, mated=mated, problem=_problem_from_plain(fields))


@dataclass(frozen=True)
class Options:
    """The parts of library.yaml that govern the build, and not an item."""

    allow_folders: list[str]
    ignore: list[str]
    schedule: str
    store: str | None
    default_source: str | None
    step_timeout_s: float
    memory_gb: float
    items_per_run: int
    settle_s: float


@dataclass(frozen=True)
class ItemEntry:
    """Where an item is declared: by a folder's `manifest`, a `row` of items.csv, both, or only its source file.

    `approvals` is its approvals file, relative to its folder or else to the library.
    """

    name: str
    source: str = ""
    manifest: str | None = None
    row: "Layer | None" = None
    approvals: str = ""
    problem: Finding | None = None


@dataclass(frozen=True)
class Layer:
    """Item keys from one place. `lines` has the line of each key, by its dotted path."""

    file: str
    values: dict[str, Any]
    lines: dict[str, int]
    problem: Finding | None = None

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> "Layer":
        return cls(fields["file"], fields["values"], fields["lines"], _problem_from_plain(fields))


def _problem_from_plain(fields: dict[str, Any]) -> Finding | None:
    return Finding(**fields["problem"]) if fields.get("problem") else None
