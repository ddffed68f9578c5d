"""Everything that discovery learns by parsing a file. Its imports are slow, so its answers are cached as JSON."""

import posixpath
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afb_dag.library.approval_files import approved_item
from afb_dag.library.exports import is_export
from afb_dag.library.items import ItemEntry, Layer, Options
from afb_dag.library.manifests import read_layer, validate
from afb_dag.library.resolve import readable_tags, resolve
from afb_dag.library.sheet import read_sheet
from afb_dag.model.digests import digest
from afb_dag.model.errors import InputError, UsageError
from afb_dag.model.plain import to_plain
from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.library import LibraryManifest

if TYPE_CHECKING:
    from afb_dag.formats.references import LibraryFolder


class Reader:
    """`flags` are the command line's default unit and up axis."""

    def __init__(self, root: str, library_file: str | None, flags: dict[str, str]) -> None:
        self._root = root
        self._library_file = library_file
        self._flags = flags

    def options(self) -> dict[str, Any]:
        library = self._library[0]
        folders = list(library.allow_folders)
        ignore = list(library.ignore)
        workers = library.workers.model_dump()
        return asdict(Options(folders, ignore, library.schedule, library.store, library.defaults.source, **workers))

    def manifest(self, path: str) -> dict[str, Any]:
        try:
            return asdict(read_layer(self._root, path, ItemManifest))
        except InputError as error:
            return asdict(Layer(path, {}, {}, error.finding))

    def sheet(self, file: str) -> list[dict[str, Any]]:
        try:
            return [vars(row) | {"problem": to_plain(row.problem)} for row in read_sheet(self._root, file)]
        except InputError as error:
            raise _as_usage_error(error) from error

    def approvals(self, path: str) -> dict[str, str]:
        return approved_item(Path(self._root, path))

    def references(self, path: str) -> list[str] | None:
        """The sources that a model file refers to, or None for XML that is no whole model and for our own export."""
        file = Path(self._root, path)
        if file.suffix.lower() == ".usdz":
            return None if is_export(file) else []

        from afb_dag.formats.references import is_model, referenced_files

        if not is_model(file, self._folder):
            return None
        return [posixpath.relpath(found.as_posix(), self._root) for found in referenced_files(file, self._folder)]

    def settings(self, entry: ItemEntry, own: list[Layer]) -> dict[str, Any]:
        library, defaults = self._library
        try:
            settings = resolve(entry, library, defaults, own)
        except InputError as error:
            return {"settings": self.tags(own), "problem": to_plain(error.finding), "checksum": digest(str(error))}
        return {"settings": settings, "checksum": digest(entry.source, entry.manifest, settings)}

    def tags(self, own: list[Layer]) -> dict[str, Any]:
        return readable_tags([*self._library[1], *own])

    @cached_property
    def _folder(self) -> "LibraryFolder":
        from afb_dag.formats.references import LibraryFolder

        return LibraryFolder(self._root)

    @cached_property
    def _library(self) -> tuple[LibraryManifest, list[Layer]]:
        """library.yaml, and the layers of defaults."""
        flags = Layer("The command line", self._flags, {})
        try:
            layer = Layer("library.yaml", {}, {})
            if self._library_file:
                layer = read_layer(self._root, self._library_file, LibraryManifest)
            validate(ItemManifest, flags.values, [flags])
            # A default mass may be only a method and an uncertainty, which is valid once an item adds the value.
            defaults = layer.values.get("defaults", {})
            whole = {k: v for k, v in defaults.items() if k != "mass"} if isinstance(defaults, dict) else defaults
            library = validate(LibraryManifest, layer.values | {"defaults": whole}, [layer])
        except InputError as error:
            raise _as_usage_error(error) from error
        lines = {
            key.removeprefix("defaults."): line for key, line in layer.lines.items() if key.startswith("defaults.")
        }
        return library, [Layer(layer.file, defaults, lines), flags]


def _as_usage_error(error: InputError) -> UsageError:
    return UsageError(error.finding.code, error.finding.message, error.finding.remedy)
