"""The only way in which a stage reaches the user's files, so that every one of them is in its cache key."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from afb_dag.model.errors import InputError, TransientError
from afb_dag.model.names import folded
from afb_dag.model.packages import Packages

ENTRY = ""
"""The name under which the source file itself is observed, so that renaming it changes no key."""
PACKAGE = "/package:"
"""Before a package's name, it is the name under which that package's place is observed."""
MISSING = "missing"
OUTSIDE = "outside"
UNREADABLE = "unreadable"


def file_sha256(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _in_any_case(path: str) -> str | None:
    """The existing path that differs from `path` at most in letter case or Unicode form, as macOS would find it."""
    if os.path.exists(path):
        return path
    parent, name = os.path.split(path)
    folder = _in_any_case(parent) if parent != path else None
    if folder is None or not os.path.isdir(folder):
        return None
    matches = sorted(entry for entry in os.listdir(folder) if folded(entry) == folded(name))
    return os.path.join(folder, matches[0]) if matches else None


class Files:
    """Files named relative to `folder`. Each look-up is noted in `observed`, the misses too.

    `allowed` lists the real paths of the folders that may be read; None allows any, for use outside a library.
    """

    def __init__(
        self,
        folder: str | Path,
        entry_name: str = "",
        allowed: Sequence[str] | None = None,
        checksum: Callable[[str], str] = file_sha256,
        packages: Packages | None = None,
    ) -> None:
        self._folder = os.path.abspath(folder)
        self._entry_name = entry_name
        self._allowed = None if allowed is None else tuple(os.path.join(root, "") for root in allowed)
        self._checksum = checksum
        self._packages = packages or (Packages.of_workspace(self._folder) if allowed is None else Packages(allowed))
        self.observed: dict[str, str] = {}

    @classmethod
    def around(cls, source: Path) -> "Files":
        """The files beside one source that is in no library."""
        return cls(source.parent, source.name)

    @property
    def folder(self) -> Path:
        return Path(self._folder)

    def entry(self) -> Path:
        """The item's source file."""
        return self.require(ENTRY)

    def find(self, name: str | Path) -> Path | None:
        """The file called `name` (relative or absolute, with either slash, in any letter case), if there is one."""
        key = str(name).replace("\\", "/")
        if os.path.isabs(name) and isinstance(name, Path):
            key = os.path.relpath(name, self._folder)
        path, self.observed[key] = self.look(key)
        if self.observed[key] == OUTSIDE:
            raise InputError(
                "outside_library",
                f"{key or self._entry_name} lies outside the library, so it is not read.",
                "Copy it into the library, or list its folder under `allow_folders` in library.yaml.",
            )
        if self.observed[key] == UNREADABLE:
            message = f"{key or self._entry_name} cannot be read."
            raise TransientError("file_error", message, "Restore access to it, and build again.")
        return Path(path) if path else None

    def require(self, name: str | Path) -> Path:
        path = self.find(name)
        if path is None:
            raise InputError(
                "missing_file",
                f"The file {name or self._entry_name} does not exist.",
                "Restore it, or correct the name where it is given.",
            )
        return path

    def package_folders(self, name: str) -> list[str]:
        """Every folder in the library that holds the ROS package or Gazebo model of this name."""
        self.observed[PACKAGE + name] = self.look(PACKAGE + name)[1]
        return [self.relative(Path(*place)) for place in self._packages.named(name)]

    def relative(self, path: Path) -> str:
        """A name for `path` that `find` accepts and that is safe to keep in a record."""
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def look(self, key: str) -> tuple[str | None, str]:
        """The path behind a key of `observed`, and its checksum or why it has none.

        A file's own spelling can reach a result, so it follows the checksum where it differs from the key's.
        """
        if key.startswith(PACKAGE):
            return None, " ".join(way for _, way in self._packages.named(key.removeprefix(PACKAGE))) or MISSING
        typed = os.path.normpath(os.path.join(self._folder, key or self._entry_name))
        try:
            path = _in_any_case(typed)
            if path is None or not os.path.isfile(path):
                return None, MISSING
            if self._allowed is not None and not os.path.realpath(path).startswith(self._allowed):
                return None, OUTSIDE
            checksum = self._checksum(path)
        except OSError:
            return None, UNREADABLE
        if path == typed:
            return path, checksum
        return path, f"{checksum} {os.path.relpath(path, os.path.commonpath([path, typed]))}"
