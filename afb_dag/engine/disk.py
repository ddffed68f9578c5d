"""Atomic writes, file stamps and locks."""

import json
import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

TEMPORARY_SUFFIX = ".afb-part"


def write_atomic(path: str | Path, data: bytes) -> None:
    """A reader, or a build after a crash, finds the old content or the new and never a mixture."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = Path(os.path.dirname(path), f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    except OSError:
        temporary.unlink(missing_ok=True)
        raise


def write_json(path: Path, value: object) -> None:
    write_atomic(path, json.dumps(value, separators=(",", ":")).encode())


def read_json(path: Path) -> Any:
    """The value in one of our own state files, or None if that is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def stamp(path: str | Path) -> str:
    """Text that changes whenever the file does. The change time also reveals an edit that restored the other time."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def locked(path: Path) -> AbstractContextManager[object]:
    """Waits for a lock that the operating system frees if its holder dies."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)
