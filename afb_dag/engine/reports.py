"""What a build returns to its caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from afb_dag.engine.catalog import package_paths
from afb_dag.engine.state import UNUSABLE, ItemState, Status
from afb_dag.model.errors import AfbError
from afb_dag.model.findings import Finding
from afb_dag.model.results import Figure


@dataclass(frozen=True)
class ItemReport:
    """`usd` and `mjcf` are absolute paths. `computed` lists the assets whose stage ran in this call."""

    name: str
    status: Status
    usd: str | None
    mjcf: str | None
    computed: tuple[str, ...]
    findings: tuple[Finding, ...]
    figures: Mapping[str, Figure]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


@dataclass(frozen=True)
class BuildReport:
    """The selected items by name, and the names of those that were withdrawn because they left the library."""

    out: Path
    items: tuple[ItemReport, ...]
    removed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What went wrong outside any one item."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """The `unit` and `up_axis` for files that declare none, as given to this build or an earlier one."""

    @property
    def ok(self) -> bool:
        """Whether no item is blocked or failed."""
        return not any(item.status in UNUSABLE for item in self.items)

    def __getitem__(self, name: str) -> ItemReport:
        return {item.name: item for item in self.items}[name]


def item_report(
    out: str, name: str, state: ItemState | None, computed: Sequence[str] = (), error: AfbError | None = None
) -> ItemReport:
    if state is None:
        return ItemReport(name, "failed", None, None, tuple(computed), (error.finding,) if error else (), {})
    usd, mjcf = (f"{out}/{path}" if path else None for path in package_paths(name, state).values())
    return ItemReport(name, state.status, usd, mjcf, tuple(computed), state.findings, state.figures)
