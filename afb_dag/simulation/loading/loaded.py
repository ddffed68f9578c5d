"""What an engine that is given the records hands back."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class LoadedItem:
    """The engine's own objects: one in `handles` for each piece, and the rest by their names in the records."""

    handles: list[Any] = field(default_factory=list)
    bodies: dict[str, Any] = field(default_factory=dict)
    joints: dict[str, Any] = field(default_factory=dict)
