"""The planner, shared by the command line, the sensor, the schedule and backfills. It imports nothing heavy."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from afb_dag.engine.code import load_code
from afb_dag.engine.disk import Checksums, read_json, write_json
from afb_dag.engine.graph import ASSETS, SOURCE_FILES
from afb_dag.engine.jobs import ItemJob
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.ownership import (
    OutputRecord,
    foreign_error,
    is_foreign,
    load_record,
    require_same_library,
    updated_record,
)
from afb_dag.engine.publish import is_as_written, package_stamp, packages_named
from afb_dag.engine.staleness import file_changes, fingerprint, stale_assets
from afb_dag.engine.state import AssetState, built_names, load_assets, load_state
from afb_dag.library.discovery import Discovery
from afb_dag.library.items import Item
from afb_dag.library.scan import scan
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.files import MISSING, PACKAGE, Files
from afb_dag.model.names import folded, suggestion

MAX_ATTEMPTS = 3
"""How often the sensor and the schedule try an item whose failure may pass."""


class Plan:
    """A library as it is now, beside what was last built from it. Making one writes nothing.

    `flags` are the command line's default unit and up axis. One that is not given is the last that was, and `none`
    forgets it. With `rehash`, no remembered checksum is trusted.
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
        self._record = load_record(self.layout)
        self._given_flags = flags or {}
        self.flags = _merged_flags(self._record.flags, self._given_flags)
        self._context = [root, self.code.modules["afb_dag.library.discovery"]]
        known = read_json(self.layout.discovery_cache) or {}
        self._known = known if known.get("context") == self._context else {"checksums": {}, "answers": {}}
        self._checksums = Checksums({} if rehash else self._known["checksums"])
        self._discovery = Discovery(root, self.flags, self._checksums, self._known["answers"])
        self.library = self._discovery.run(self.layout.out, self._record.approved | self._record.items)
        self.items = self.library.items
        self._places = {name: item.folder or item.source for name, item in self.items.items()}
        require_same_library(self.layout, self._record, root, known.get("context", [None])[0], self._places)
        self.states = {name: state for name in self.items if (state := load_state(self.layout, name))}
        self._files = Files(root, allowed=self.library.allowed, checksum=self._checksums)
        self._graph_code = self.code.of_graph

    @cached_property
    def removed(self) -> list[str]:
        """Items that were built and are no longer in the library."""
        return sorted({*built_names(self.layout), *self._record.items} - self.items.keys())

    @cached_property
    def stale(self) -> set[str]:
        """Items with a changed input, or whose published package was tampered with."""
        return {name for name in self.items if not self.is_current(name)}

    def is_current(self, name: str) -> bool:
        state = self.states.get(name)
        return (
            state is not None
            and not file_changes(state.files, self._files)
            and state.fingerprint == fingerprint(self.items[name], self._graph_code)
            and (state.area is None or self._is_intact(name, state.area, state.package_stamp))
        )

    def _is_intact(self, name: str, area: str, stamp: str) -> bool:
        """A change of owner or mode changes the stamp too, so the content has the last word."""
        return stamp == package_stamp(self.layout, area, name) or is_as_written(
            self.layout, area, name, self._checksums
        )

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

    def causes(self, name: str) -> list[str]:
        """Each of a stale item's `reasons`, once."""
        return list(dict.fromkeys(reason for reasons in self.reasons(name).values() for reason in reasons))

    def source_checksums(self, name: str, assets: Mapping[str, AssetState]) -> dict[str, str]:
        """The item's source and the files that it was last seen to name, as they are now."""
        readers = (asset for asset, stage in self.code.stages.items() if SOURCE_FILES in stage.parameters)
        paths = {self.items[name].source}.union(*(assets[asset].files for asset in readers if asset in assets))
        checksums = {path: self._files.look(path)[1] for path in sorted(paths) if not path.startswith(PACKAGE)}
        return {path: checksum for path, checksum in checksums.items() if checksum != MISSING}

    def inputs_version(self, name: str) -> str:
        """Changes with each further edit to a stale item."""
        return digest(self.reasons(name), self.source_checksums(name, load_assets(self.layout, name)))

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
    def store(self) -> str:
        location = self.library.options.store
        if location is None:
            return str(self.layout.local_store)
        return location if "://" in location else os.path.join(self.library.root, os.path.expanduser(location))

    def item(self, name: str) -> Item:
        """The item of that name, in any letter case or Unicode form."""
        found = self.items.get(name) or {folded(known): item for known, item in self.items.items()}.get(folded(name))
        if found is None:
            raise UsageError("unknown_item", f"The library has no item called `{name}`.", suggestion(name, self.items))
        return found

    def reads(self, path: Path) -> bool:
        """Whether the file is an item's source, or was read when one was last built."""
        inputs = {item.source for item in self.items.values()}.union(*(state.files for state in self.states.values()))
        existing = (Path(self.library.root, name) for name in inputs)
        return path.exists() and any(file.is_file() and file.samefile(path) for file in existing)

    def prepare_output(self) -> None:
        """Claims the output folder for this library, and notes in it what later commands must know."""
        options = {"store": self.store if self.library.options.store else None}
        try:
            if self._claimed(self._record) != self._record:
                self._require_room()
                with updated_record(self.layout) as record:
                    vars(record).update(vars(self._claimed(record)))
            if options != read_json(self.layout.options):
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

    def _claimed(self, record: OutputRecord) -> OutputRecord:
        return replace(
            record,
            library=os.path.relpath(self.library.root, self.layout.out),
            flags=_merged_flags(record.flags, self._given_flags),
            items=record.items | self._places,
            approved=self.library.approved,
        )

    def _require_room(self) -> None:
        """Refuses a folder in which a build would replace someone's files, or hide items."""
        layout = self.layout
        packages = packages_named(layout, self.items.keys() - self._record.items.keys() - self.states.keys())
        # A build that began since this plan was made has noted its packages before it wrote them.
        record = load_record(layout)
        foreign = [package for package in packages if package.name not in record.items]
        if is_foreign(layout, record, layout.catalog):
            foreign.append(layout.catalog)
        if foreign:
            raise foreign_error(foreign[0])
        root = self.library.root
        if not record.items and layout.out.is_relative_to(root) and layout != OutputLayout.of(root, None):
            listing = scan(root, self.library.options.ignore)
            prefix = f"{layout.out.relative_to(root).as_posix()}/"
            if hidden := [path for path in (*listing.manifests, *listing.candidates) if path.startswith(prefix)]:
                message = f"The output folder holds {hidden[0]}, and nothing in an output folder is an item."
                raise UsageError("bad_out", message, "Give another `--out`.")


def _merged_flags(remembered: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in sorted((remembered | given).items()) if value.lower() != "none"}


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
