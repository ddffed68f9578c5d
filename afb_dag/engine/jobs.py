"""The job that a worker receives for one item, and the events that it sends back."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from afb_dag.engine.layout import OutputLayout
from afb_dag.library.items import Item
from afb_dag.model.files import Files

WorkerEvent = Literal["started", "working", "publishing"]
"""A stage's function begins to run; it turns to a body or a joint, which the event names; the stages are done."""


@dataclass(frozen=True)
class ItemJob:
    """Bring `assets` of `item` up to date. With `verify`, every cached object is checked before it is trusted."""

    item: Item
    assets: list[str]
    library: str
    out: str
    store: str
    allowed: list[str]
    step_timeout_s: float
    memory_gb: float
    verify: bool = False

    @property
    def layout(self) -> OutputLayout:
        return OutputLayout(Path(self.out))

    def source_checksum(self) -> dict[str, str]:
        """The one input file that is known without running a stage."""
        return {self.item.source: Files(self.library, allowed=self.allowed).look(self.item.source)[1]}

    def to_line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> "ItemJob":
        fields = json.loads(line)
        return cls(**fields | {"item": Item.from_plain(fields["item"])})
