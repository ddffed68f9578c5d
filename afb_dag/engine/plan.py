"""The planner, shared by the command line, the sensor, the schedule and backfills. It imports nothing heavy."""

import difflib
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from afb_dag.engine.checksums import Checksums
from afb_dag.engine.code import load_code
from afb_dag.engine.disk import read_json, write_json
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.jobs import ItemJob
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.publish import package_stamp, packages_other_than
from afb_dag.engine.staleness import file_changes, fingerprint, stale_assets
from afb_dag.engine.state import built_names, load_assets, load_state
from afb_dag.library.discovery import Discovery
from afb_dag.library.items import Item
from afb_dag.model.errors import UsageError
from afb_dag.model.files import Files

MAX_ATTEMPTS = 3
"""How often the sensor and the schedule try an item whose failure may pass."""


class Plan:
    """A library as it is now, beside what was last built from it. Making one writes nothing.

    `flags` are the command line's default unit and up axis; None takes those of the last `afb build`.
    With `rehash`, no remembered checksum is trusted.
    """

    def __init__(
        self,
        library: str | Path,
        out: str | Path | None = None,
        flags: dict[str, str] | None = None,
        rehash: bool = False,
    ) -> None:
        root = os.path.realpath(library)
        self.layout = OutputLayout.of(root, out)
        if Path(root).is_relative_to(self.layout.out):
            raise UsageError("bad_out", "The output folder is the library, or holds it.", "Give another `--out`.")
        self.code = load_code(self.layout.code_cache)
        self._options = read_json(self.layout.options) or {}
        self.flags = self._options.get("flags", {}) if flags is None else flags
        self._context = [root, self.code.modules["afb_dag.library.discovery"]]
        known = read_json(self.layout.discovery_cache) or {}
        self._known = known if known.get("context") == self._context else {"checksums": {}, "answers": {}}
        self._checksums = Checksums({} if rehash else self._known["checksums"])
        self._discovery = Discovery(root, self.flags, self._checksums, self._known["answers"])
        self.library = self._discovery.run(self.layout.out)
        self.items = self.library.items
        self.states = {name: state for name in self.items if (state := load_state(self.layout, name))}
        self._files = Files(root, allowed=self.library.allowed, checksum=self._checksums)
        self._graph_code = self.code.of_graph

    @cached_property
    def removed(self) -> list[str]:
        """Items that were built and are no longer in the library."""
        known = self.items.keys()
        return sorted((set(built_names(self.layout)) - known) | packages_other_than(self.layout, known))

    @cached_property
    def stale(self) -> set[str]:
        """Items with a changed input, or whose published package was tampered with."""
        return {name for name in self.items if not self._is_current(name)}

    def due(self, unattended: bool = False) -> set[str]:
        """The stale items, and those whose failure may pass. Nobody retries these for ever unattended."""
        failed = {name: state.attempts for name, state in self.states.items() if state.attempts}
        return self.stale | {name for name, attempts in failed.items() if not unattended or attempts < MAX_ATTEMPTS}

    def reasons(self, name: str) -> dict[str, list[str]]:
        """For a stale item, each asset that may have to be recomputed, with the inputs that changed."""
        item = self.items[name]
        state = self.states.get(name)
        if item.problem:
            return {asset: [item.problem.message] for asset in ASSETS}
        stale = stale_assets(item, load_assets(self.layout, name), self.code, self._files)
        if state and state.broken:
            changes = file_changes(state.files, self._files) or ["its settings changed since it last failed"]
            stale |= dict.fromkeys(state.broken, changes)
        return stale or {"package": ["the published files were changed or removed"]}

    def jobs(self, names: Iterable[str], assets: Collection[str] = ASSETS, verify: bool = False) -> list[ItemJob]:
        """Large sources go first, so that no core is left with one at the end."""
        options = self.library.options
        root = self.library.root
        sizes = {name: _size(os.path.join(root, self.items[name].source)) for name in names}
        shared = (list(assets), root, str(self.layout.out), self.store, self.library.allowed)
        return [
            ItemJob(self.items[name], *shared, options.step_timeout_s, options.memory_gb, verify)
            for name in sorted(sizes, key=lambda name: (-sizes[name], name))
        ]

    @property
    def typed_flags(self) -> str:
        """The flags as they must be given to `afb build` again, after a space."""
        return "".join(f" --{key.replace('_', '-')} {value}" for key, value in self.flags.items())

    @property
    def store(self) -> str:
        location = self.library.options.store
        if location is None:
            return str(self.layout.local_store)
        return location if "://" in location else os.path.join(self.library.root, os.path.expanduser(location))

    def item(self, name: str) -> Item:
        if name not in self.items:
            nearest = difflib.get_close_matches(name, self.items, n=3, cutoff=0.4)
            remedy = f"Did you mean {' or '.join(nearest)}?" if nearest else "`afb status` lists the items."
            raise UsageError("unknown_item", f"The library has no item called `{name}`.", remedy)
        return self.items[name]

    def prepare_output(self) -> None:
        """Makes the output folder, and notes in it what other commands must know."""
        options = {"flags": self.flags, "store": self.library.options.store and self.store}
        try:
            if options != self._options:
                write_json(self.layout.options, options)
        except OSError as error:
            raise UsageError(
                "bad_out",
                f"{self.layout.out} cannot be written: {error.strerror}.",
                "Give another folder with `--out`.",
            ) from error

    def remember(self) -> None:
        """Saves checksums and parsed manifests for the next plan. On a full disk it only loses time."""
        answers = self._discovery.answers
        checksums = self._checksums.entries
        with suppress(OSError):
            self.code.save(self.layout.code_cache)
            if answers.keys() != self._known["answers"].keys() or checksums != self._known["checksums"]:
                known = {"context": self._context, "checksums": checksums, "answers": answers}
                write_json(self.layout.discovery_cache, known)

    def _is_current(self, name: str) -> bool:
        state = self.states.get(name)
        return (
            state is not None
            and not file_changes(state.files, self._files)
            and state.fingerprint == fingerprint(self.items[name], self._graph_code)
            and (state.area is None or state.package_stamp == package_stamp(self.layout, state.area, name))
        )


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
