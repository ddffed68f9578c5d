"""File checksums that are recomputed only when a file's stamp changes."""

import time

from afb_dag.engine.disk import stamp
from afb_dag.model.files import file_sha256

_NS_PER_S = 1_000_000_000
_CLOCK_GRAIN_NS = 2 * _NS_PER_S
"""The coarsest file time in use. A file younger than this could change again and keep its stamp."""


class Checksums:
    """Call it with a path. `entries` holds what is safe to remember for next time."""

    def __init__(self, known: dict[str, list[str]] | None = None) -> None:
        self._known = known or {}
        self._stamps: dict[str, str] = {}
        self.entries: dict[str, list[str]] = {}

    def __call__(self, path: str) -> str:
        current = stamp(path)
        self._stamps.setdefault(path, current)
        entry = self.entries.get(path) or self._known.get(path)
        if entry is None or entry[0] != current:
            settled = time.time_ns() - _changed_ns(current) > _CLOCK_GRAIN_NS
            entry = [current, file_sha256(path)]
            if not settled:
                return entry[1]
        self.entries[path] = entry
        return entry[1]

    def edited(self) -> list[str]:
        """The files that have changed since they were first asked for."""
        return [path for path, first in self._stamps.items() if stamp(path) != first]


def changed_within(path: str, seconds: float) -> bool:
    return abs(time.time_ns() - _changed_ns(stamp(path))) < seconds * _NS_PER_S


def _changed_ns(file_stamp: str) -> int:
    return int(file_stamp.rpartition(":")[2] or 0)
