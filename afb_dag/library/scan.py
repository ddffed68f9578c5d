"""Walks a library for manifests and for files that may be sources."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from afb_dag.formats.suffixes import SUFFIXES, UNSUPPORTED
from afb_dag.library.approval_files import IN_ITEM_FOLDER, is_shared
from afb_dag.model.errors import UsageError
from afb_dag.model.packages import GAZEBO_MARK, ROS_MARK

STATE_FOLDER = ".afb"
OUTPUT_RECORD = ".afb-output.json"
"""Marks an output folder, in which nothing is an item. So do the options in its cache."""
_ITEM_MANIFESTS = ("item.yaml", "item.yml")
_PACKAGE_MARKS = (ROS_MARK, GAZEBO_MARK)
"""They make their folder a ROS package or a Gazebo model."""
_LITTER = ("__MACOSX", "__pycache__")
_CANDIDATES = (*SUFFIXES, *UNSUPPORTED)


@dataclass(frozen=True)
class Listing:
    """Paths relative to the library, with forward slashes."""

    manifests: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    approvals: list[str] = field(default_factory=list)
    package_marks: list[str] = field(default_factory=list)


def scan(root: str, ignore: Sequence[str]) -> Listing:
    listing = Listing()
    _scan_folder(root, "", ignore, listing, {root})
    return Listing(*map(sorted, vars(listing).values()))


def top_level_file(root: str, *names: str) -> str | None:
    """The file at the top of the library that has one of `names`, in any letter case."""
    found = sorted(name for name in os.listdir(root) if name.lower() in names)
    if len(found) > 1:
        raise UsageError("two_manifests", f"The library has both {found[0]} and {found[1]}.", "Keep one of them.")
    return found[0] if found else None


def _scan_folder(root: str, prefix: str, ignore: Sequence[str], listing: Listing, visited: set[str]) -> None:
    try:
        with os.scandir(f"{root}/{prefix}") as found:
            entries = list(found)
    except OSError as error:
        # Carrying on would withdraw the items in it.
        raise UsageError(
            "unreadable_folder",
            f"The folder {prefix or root} cannot be read: {error.strerror}.",
            "Restore access to it, or list it under `ignore` in library.yaml.",
        ) from error
    if prefix and any(map(_marks_output, entries)):
        return
    for entry in entries:
        name = entry.name
        path = prefix + entry.name
        if name.startswith((".", "~$")) or name in _LITTER or any(fnmatch(path, p.strip("/")) for p in ignore):
            continue
        if entry.is_dir():
            if entry.is_symlink():
                target = os.path.realpath(entry.path)
                if target in visited or target.startswith(root + os.sep) or root.startswith(os.path.join(target, "")):
                    continue
                visited.add(target)
            _scan_folder(root, f"{path}/", ignore, listing, visited)
        elif name.lower() in _ITEM_MANIFESTS:
            listing.manifests.append(path)
        elif name in _PACKAGE_MARKS:
            listing.package_marks.append(path)
        elif name.lower().endswith(_CANDIDATES):
            listing.candidates.append(path)
        elif name == IN_ITEM_FOLDER or (name.endswith(".json") and is_shared(path)):
            listing.approvals.append(path)


def _marks_output(entry: os.DirEntry[str]) -> bool:
    return entry.name == OUTPUT_RECORD or (entry.name == STATE_FOLDER and os.path.exists(f"{entry.path}/options.json"))
