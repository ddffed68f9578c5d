"""A library's items, as discovery finds them. These are plain values, so that using them needs no pydantic."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Item:
    """`source` and `folder`, against which the item's other file names are resolved, are relative to the library.

    `views` holds the fields of `Views` as JSON. `linked` are the items that it uses as grippers. `checksum` covers
    all of these. An item whose manifest is wrong has a `problem`, which is a finding as JSON, and no views.
    """

    name: str
    source: str
    folder: str
    checksum: str
    views: dict[str, Any]
    linked: tuple["Item", ...] = ()
    problem: dict[str, str] | None = None

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> "Item":
        return replace(cls(**fields), linked=tuple(map(cls.from_plain, fields["linked"])))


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
class Entry:
    """Where an item is declared: by a folder's `manifest`, a `row` of items.csv, both, or only its source file."""

    name: str
    source: str = ""
    manifest: str | None = None
    row: "Layer | None" = None
    problem: dict[str, str] | None = None


@dataclass(frozen=True)
class Layer:
    """Item keys from one place. `lines` has the line of each key, by its dotted path."""

    file: str
    values: dict[str, Any]
    lines: dict[str, int]
    problem: dict[str, str] | None = None
