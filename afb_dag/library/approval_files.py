"""Which approvals file belongs to which item, so that no change of name parts the two."""

import json
import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from afb_dag.library.items import ItemEntry
from afb_dag.library.naming import file_options
from afb_dag.model.names import folded

IN_ITEM_FOLDER = "approvals.json"
SHARED_FOLDER = "approvals"
"""Holds a file for each approved item that has no folder."""


@dataclass(frozen=True)
class ApprovalsFile:
    """`name` is the item's when it was approved, and `place` its folder or its source. Either may be unknown."""

    path: str
    name: str = ""
    place: str = ""

    @property
    def in_item_folder(self) -> bool:
        return not is_shared(self.path)


def is_shared(path: str) -> bool:
    folder, file = posixpath.split(path.lower())
    return folder == SHARED_FOLDER and file.endswith(".json")


def approved_item(path: Path) -> dict[str, str]:
    """The `name` and `source` that the file notes, if it does. The review reports a file that is damaged."""
    try:
        document = json.loads(path.read_bytes())
        return {key: str(document[key]) for key in ("name", "source") if key in document}
    except (OSError, ValueError, TypeError):
        return {}


def describe_files(noted: Mapping[str, Mapping[str, str]], earlier: Mapping[str, str]) -> list[ApprovalsFile]:
    """What a file does not note is taken from `earlier`, the place of each name in earlier builds."""
    earlier_names = {place: name for name, place in earlier.items()}
    files = []
    for path, note in noted.items():
        if is_shared(path):
            name = posixpath.splitext(posixpath.basename(path))[0]
            files.append(ApprovalsFile(path, note.get("name", name), note.get("source", earlier.get(name, ""))))
        else:
            folder = posixpath.dirname(path)
            files.append(ApprovalsFile(path, note.get("name", earlier_names.get(folder, "")), folder))
    return files


_EVIDENCE_OF_OWNERSHIP: tuple[tuple[Callable[[ApprovalsFile], str], Callable[[ItemEntry], list[str]]], ...] = (
    (lambda file: f"{file.name}/{file.place}", lambda entry: [f"{entry.name}/{entry.source}"]),
    (lambda file: file.place, lambda entry: [entry.source]),
    (lambda file: file.path, lambda entry: [f"{SHARED_FOLDER}/{entry.name}.json"]),
    (lambda file: file.name, lambda entry: [entry.name, *file_options(entry.source)]),
)
"""What a file and its item have in common, strongest first: name and source, source, file name, any name it had."""


def with_approvals(entries: Sequence[ItemEntry], files: Sequence[ApprovalsFile]) -> list[ItemEntry]:
    """Gives each item the file that holds its approvals, or that will. No two items get the same."""
    free = {file.path: file for file in files if not file.in_item_folder}
    taken = set(map(folded, free))
    chosen = {entry.name: IN_ITEM_FOLDER for entry in entries if entry.manifest}
    for of_file, of_entry in _EVIDENCE_OF_OWNERSHIP:
        # Where two files differ only in letter case, the one that is spelt as the item wins.
        for spelling in (str, folded):
            paths = {spelling(of_file(file)): path for path, file in free.items() if of_file(file)}
            for entry in (entry for entry in entries if paths and entry.name not in chosen):
                matches = [paths[key] for key in map(spelling, of_entry(entry)) if paths.get(key) in free]
                if matches:
                    chosen[entry.name] = free.pop(matches[0]).path
    return [replace(entry, approvals=chosen.get(entry.name) or _new_path(entry.name, taken)) for entry in entries]


def _new_path(name: str, taken: set[str]) -> str:
    path = f"{SHARED_FOLDER}/{name}.json"
    while folded(path) in taken:
        path = f"{path.removesuffix('.json')}_.json"
    taken.add(folded(path))
    return path
