"""What a page is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.results import Figure, Result


@dataclass(frozen=True)
class Link:
    """One asset in an item's evidence chain. `files` are the checksums of the library's files that it read.

    It `is_published` where the package has an evidence file for it.
    """

    asset: str
    description: str
    version: str
    upstream: Sequence[str]
    files: Mapping[str, str]
    is_published: bool


@dataclass(frozen=True)
class PageItem:
    """One item as it was last built. `arguments` name its library to a command; `stale` says what changed since.

    `own_files` are those beside its manifest in the library, where its evidence and its `approvals_file` are.
    """

    name: str
    status: str
    arguments: str
    area: str | None
    figures: Mapping[str, Figure]
    findings: Sequence[Finding]
    stale: Sequence[str]
    chain: Sequence[Link]
    results: Mapping[str, Result[Any]]
    own_files: Files
    approvals_file: str | None

    def record(self, asset: str, absent: Any = None) -> Any:
        return self.results[asset].record if asset in self.results else absent

    def evidence(self, asset: str) -> Any:
        """As plain JSON; empty where the asset has none."""
        return (self.results[asset].evidence if asset in self.results else None) or {}
