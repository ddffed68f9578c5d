"""Decides which folders, rows and files are items, and what each is called."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.formats.suffixes import SUFFIXES
from afb_dag.library.items import ItemEntry, Layer
from afb_dag.library.model_folders import folders_above
from afb_dag.library.naming import NameKeeper, assign, file_options, folder_options, name_fault, storable
from afb_dag.model.findings import Finding
from afb_dag.model.names import folded

_MAX_LISTED = 6


def list_entries(
    root: str,
    manifests: Mapping[str, Layer],
    rows: Sequence[Layer],
    sources: Mapping[str, Sequence[str]],
    default_source: str | None,
    keeper: NameKeeper,
) -> list[ItemEntry]:
    """`sources` has every file that may be a source, with the files that it refers to."""
    folders = {posixpath.dirname(path): path for path in manifests}
    unclaimed = _by_owner(_top_sources(sources), folders)
    folder_sources = {folder: _source(root, folder, manifests[path]) for folder, path in folders.items()}
    sourced_rows = [row for row in rows if "source" in row.values]
    declared = {folded(source) for source in (*folder_sources.values(), *(_source(root, "", row) for row in rows))}
    folder_names = {folder: folder_options(folder or posixpath.basename(root)) for folder in folders}
    bare_names = {path: file_options(path) for path in unclaimed.get(None, ()) if folded(path) not in declared}
    row_sources = [_source(root, "", row) for row in sourced_rows if "name" not in row.values]
    row_names = {path: file_options(path) for path in row_sources}
    stated = [row.values["name"] for row in sourced_rows if "name" in row.values]
    kept = keeper.kept_names(folder_names, row_names | bare_names, stated)

    names = assign(folder_names, kept=kept)
    names |= assign(row_names, [*names.values(), *stated], kept)
    names |= assign(bare_names, [*names.values(), *stated], kept)
    entries = {folded(names[path]): ItemEntry(names[path], path) for path in bare_names}
    for folder, manifest in folders.items():
        entries[folded(names[folder])] = ItemEntry(names[folder], folder_sources[folder], manifest)
    for row in sourced_rows:
        _add_row(root, entries, replace(row, values={"name": names.get(_source(root, "", row))} | row.values))
    for row in rows:
        if "source" not in row.values:
            _add_row(root, entries, row)
    return [_checked(_with_source(entry, unclaimed, default_source)) for entry in entries.values()]


def _top_sources(sources: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that nothing refers to, without the unreadable originals of files that were exported beside them."""
    referred = {other for path, others in sources.items() for other in others if path not in sources.get(other, ())}
    readable = [path for path in sources if path.lower().endswith(SUFFIXES)]
    tops = [path for path in readable if path not in referred]
    if unreadable := sorted(sources.keys() - readable - referred):
        exports = {(folder, _stem(path)) for path in readable for folder in folders_above(path)}
        tops += [path for path in unreadable if (posixpath.dirname(path), _stem(path)) not in exports]
    return tops


def _stem(path: str) -> str:
    return folded(posixpath.basename(path).partition(".")[0])


def _by_owner(paths: Sequence[str], folders: Mapping[str, str]) -> dict[str | None, list[str]]:
    """The paths under the item folder that holds each, or under None."""
    owned: dict[str | None, list[str]] = {}
    for path in paths:
        owned.setdefault(next((folder for folder in folders_above(path) if folder in folders), None), []).append(path)
    return owned


def _source(root: str, folder: str, layer: Layer) -> str:
    typed = str(layer.values.get("source", "")).strip().replace("\\", "/")
    if posixpath.isabs(typed):
        return posixpath.relpath(typed, root)
    return posixpath.normpath(posixpath.join(folder, typed)) if typed else ""


def _add_row(root: str, entries: dict[str, ItemEntry], row: Layer) -> None:
    place = f"{row.file}, line {max(row.lines.values(), default=1)}"
    name = row.values.get("name") or place
    entry = entries.get(folded(name)) or ItemEntry(name)
    if entry.row:
        message = f"{place}: `{name}` already has a row, on line {max(entry.row.lines.values())}."
        entry = replace(entry, problem=_problem("repeated_item", message, "Rename or remove one of them."))
    entries[folded(name)] = replace(entry, row=row, source=entry.source or _source(root, "", row))


def _with_source(
    entry: ItemEntry, unclaimed: Mapping[str | None, Sequence[str]], default_source: str | None
) -> ItemEntry:
    if entry.source:
        return entry
    if entry.manifest is None:
        message = f"items.csv has a row for `{entry.name}` with no source, and no file or folder has that name."
        return replace(entry, problem=_problem("no_source", message, "Fill in its `source`, or remove the row."))
    folder = posixpath.dirname(entry.manifest)
    found = [posixpath.join(folder, default_source)] if default_source else unclaimed.get(folder, ())
    found = [path for path in found if path.lower().endswith(SUFFIXES)] or found
    if len(found) == 1:
        return replace(entry, source=found[0])
    listed = ", ".join(posixpath.relpath(path, folder or ".") for path in found[:_MAX_LISTED]) or "none"
    message = f"{entry.manifest} names no source, and its folder does not hold exactly one (it has {listed})."
    return replace(entry, problem=_problem("no_source", message, "Add a line such as `source: model.obj`."))


def _checked(entry: ItemEntry) -> ItemEntry:
    if fault := name_fault(entry.name):
        name = storable(entry.name)
        return replace(
            entry, name=name, problem=_problem("bad_name", f"The name `{name}` {fault}.", "Rename the item.")
        )
    return entry


def _problem(code: str, message: str, remedy: str) -> Finding:
    return Finding(code, "error", message, remedy)
