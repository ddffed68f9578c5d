"""Finds a library's items. Only what changed since the last call is parsed again."""

import glob
import os
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afb_dag.formats.suffixes import MODEL_SUFFIXES, USD_SUFFIXES
from afb_dag.library.approval_files import describe_files, with_approvals
from afb_dag.library.entries import list_entries
from afb_dag.library.items import Item, ItemEntry, Layer, Options
from afb_dag.library.mates import with_mates
from afb_dag.library.model_folders import without_spare_files
from afb_dag.library.naming import NameKeeper
from afb_dag.library.scan import Listing, scan, top_level_file
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.findings import Finding

if TYPE_CHECKING:
    from afb_dag.library.reading import Reader

_MODELS = (*MODEL_SUFFIXES, *USD_SUFFIXES, ".step", ".stp")
"""Files that can refer to other sources, or that may be no source at all."""
_INCLUDED = (".xml", ".xacro", ".config")


@dataclass(frozen=True)
class Library:
    """`manifests` are the files, relative to `root`, that declare the items.

    `approved` has the folder or source of the item behind each name that an approvals file goes by. `notes` say where
    a name had to be chosen.
    """

    root: str
    options: Options
    items: dict[str, Item]
    manifests: list[str]
    approved: dict[str, str]
    notes: list[str]

    @cached_property
    def allowed(self) -> list[str]:
        """The folders from which files may be read."""
        folders = (os.path.join(self.root, os.path.expanduser(folder)) for folder in self.options.allow_folders)
        return [self.root, *map(os.path.realpath, folders)]


class Discovery:
    """`known` holds earlier answers by key; after `run`, `answers` holds those that are still of use."""

    def __init__(self, root: str, flags: dict[str, str], checksum: Callable[[str], str], known: dict[str, Any]) -> None:
        # An empty folder is what a share that is not mounted looks like, and it must withdraw nothing.
        if not os.path.isdir(root) or not os.listdir(root):
            state = "empty" if os.path.isdir(root) else "not a folder" if os.path.exists(root) else "not there"
            raise UsageError(
                "no_library",
                f"The library {root} is {state}.",
                "Name a folder of 3D files, or start one with `afb init`.",
            )
        self._root = root
        self._flags = flags
        self._checksum = checksum
        self._known = known
        self._library_file = top_level_file(root, "library.yaml", "library.yml")
        self._context = digest(self._content(self._library_file), flags)
        self.answers: dict[str, Any] = {}

    def run(self, out: Path, earlier: Mapping[str, str]) -> Library:
        """Nothing in the output folder `out` is an item. `earlier` has each name's folder or source until now."""
        options = Options(**self._ask(f"options {self._context}", "options"))
        ignored = [*options.ignore, glob.escape(os.path.relpath(out, self._root))]
        listing = scan(self._root, ignored)
        sheet = top_level_file(self._root, "items.csv")
        rows = (
            [Layer.from_plain(row) for row in self._ask(f"sheet {self._content(sheet)}", "sheet", sheet)]
            if sheet
            else []
        )
        manifests = {
            path: Layer.from_plain(self._ask(f"manifest {self._content(path)}", "manifest", path))
            for path in listing.manifests
        }
        noted = {path: self._ask(f"approvals {self._content(path)}", "approvals", path) for path in listing.approvals}
        approvals = describe_files(noted, earlier)
        keeper = NameKeeper(
            [(file.name, file.place) for file in approvals if file.name],
            [row.values["name"] for row in rows if "name" in row.values and "source" not in row.values],
            earlier,
        )
        sources = self._sources(listing)
        sources = without_spare_files(sources, listing.package_marks, keeper.is_wanted)
        entries = list_entries(self._root, manifests, rows, sources, options.default_source, keeper)
        entries = with_approvals(sorted(entries, key=lambda entry: entry.name), approvals)
        items = {entry.name: self._item(entry, manifests.get(entry.manifest or "")) for entry in entries}
        items = with_mates({name: _linked(item, items) for name, item in items.items()})
        declaring = [*filter(None, (self._library_file, sheet)), *listing.manifests]
        owners = {entry.approvals: entry.source for entry in entries}
        approved = {file.name: owners.get(file.path, file.place) for file in approvals if not file.in_item_folder}
        return Library(self._root, options, items, declaring, approved, keeper.notes)

    def _sources(self, listing: Listing) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        # A reference counts only once its target exists, and a model refers to what its includes do.
        paths = [*listing.candidates, *listing.package_marks]
        names = digest([self._content(path) if path.lower().endswith(_INCLUDED) else path for path in paths])
        for path in listing.candidates:
            is_model = path.lower().endswith(_MODELS)
            found = self._ask(f"references {self._content(path)} {names}", "references", path) if is_model else []
            if found is not None:
                sources[path] = found
        return sources

    def _item(self, entry: ItemEntry, manifest: Layer | None) -> Item:
        own = [layer for layer in (entry.row, manifest) if layer]
        folder = posixpath.dirname(entry.manifest or "")
        key = digest(
            self._context, entry.name, entry.source, entry.approvals, [(layer.file, layer.values) for layer in own]
        )
        if problem := next((layer.problem for layer in own if layer.problem), entry.problem):
            settings = self._ask(f"tags {key}", "tags", own)
            return Item(entry.name, entry.source, folder, digest(vars(problem)), settings, problem=problem)
        if "problem" in self._known.get(key, ()):
            del self._known[key]  # Its message names a line, which may have moved.
        place = {"name": entry.name, "source": entry.source, "folder": folder}
        return Item.from_plain(place | self._ask(key, "settings", entry, own))

    def _ask(self, key: str, question: str, *arguments: object) -> Any:
        answer = self._known[key] if key in self._known else getattr(self._reader, question)(*arguments)
        self.answers[key] = answer
        return answer

    def _content(self, path: str | None) -> str:
        if path is None:
            return ""
        try:
            return f"{path} {self._checksum(f'{self._root}/{path}')}"
        except OSError:
            return f"{path} unreadable"

    @cached_property
    def _reader(self) -> "Reader":
        from afb_dag.library.reading import Reader

        return Reader(self._root, self._library_file, self._flags)


def _linked(item: Item, items: dict[str, Item]) -> Item:
    """The item with those that it uses as grippers. A gripper's own grippers are not followed."""
    grippers = [one for key in ("grippers", "set_grippers") for one in item.settings.get(key, {}).values()]
    names = sorted({gripper["item"] for gripper in grippers if gripper.get("item")})
    if not names:
        return item
    for name in names:
        if name not in items or items[name].problem:
            message = f"The gripper item `{name}` is not in the library, or its manifest is wrong."
            problem = Finding("gripper_unusable", "error", message, "Correct `grippers` in library.yaml.")
            return replace(item, checksum=digest(vars(problem)), problem=problem)
    # A gripper needs only its model: without grasps of its own it cannot depend on itself.
    plain = {"grasps": "none", "declared_grasps": [], "tasks": {}, "gripper": "default", "grippers": {}, "mates": []}
    linked = tuple(replace(items[name], settings=items[name].settings | plain) for name in names)
    return replace(item, linked=linked, checksum=digest(item.checksum, [other.checksum for other in linked]))
