"""Puts packages in place and withdraws them, whole or not at all, and without deleting anyone else's file.

A package is written aside and renamed into place. The one that it replaces is first renamed to a fixed place, from
which our files are deleted and all others are moved back. A build that dies in between is finished by the next one.
"""

import filecmp
import os
import shutil
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from pathlib import Path

from afb_dag.approval.seal import CHECKSUMS
from afb_dag.engine.disk import read_json
from afb_dag.engine.layout import AREAS, OutputLayout
from afb_dag.model.digests import sha256


def publish(layout: OutputLayout, name: str, area: str, files: Mapping[str, bytes]) -> None:
    """Makes `files`, which include their checksum list, the content of the folder `area/name`."""
    staged = layout.state / "staging" / area / name
    target = layout.out / area / name
    shutil.rmtree(staged, ignore_errors=True)
    try:
        for folder in {(staged / path).parent for path in files}:
            folder.mkdir(parents=True, exist_ok=True)
        for path in files:
            (staged / path).write_bytes(files[path])
        withdraw(layout, name, set(AREAS) - {area} if area in AREAS else ())
        target.parent.mkdir(parents=True, exist_ok=True)
        _retire(layout, area, name)
        staged.rename(target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    _dissolve(layout, area, name)


def withdraw(layout: OutputLayout, name: str, areas: Iterable[str] = AREAS) -> None:
    for area in areas:
        _retire(layout, area, name)
        _dissolve(layout, area, name)


def packages_other_than(layout: OutputLayout, names: Set[str]) -> set[str]:
    """Published packages of ours, whose state may have been deleted. A user's renamed copy of one is not ours."""
    folders = (layout.out / area for area in AREAS)
    others = (
        folder / name for folder in folders if folder.is_dir() for name in os.listdir(folder) if name not in names
    )
    return {path.name for path in others if (path / CHECKSUMS).exists() and (path / f"{path.name}.usda").exists()}


def package_stamp(layout: OutputLayout, area: str, name: str) -> str:
    """Changes when any file of the published package is edited, added or removed."""
    stamps = []
    folders = [f"{layout.out}/{area}/{name}"]
    with suppress(FileNotFoundError, NotADirectoryError):
        for folder in folders:
            for entry in os.scandir(folder):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    stamps.append(f"{entry.name}{entry.stat(follow_symlinks=False).st_ctime_ns}")
    return sha256("".join(sorted(stamps)).encode(errors="replace"))


def _retired(layout: OutputLayout, area: str, name: str) -> Path:
    return layout.state / "retired" / area / name


def _retire(layout: OutputLayout, area: str, name: str) -> None:
    _dissolve(layout, area, name)
    current = layout.out / area / name
    retired = _retired(layout, area, name)
    if current.is_symlink() or current.is_file():
        current.rename(_vacant(current))
    elif current.exists():
        retired.parent.mkdir(parents=True, exist_ok=True)
        current.rename(retired)


def _dissolve(layout: OutputLayout, area: str, name: str) -> None:
    retired = _retired(layout, area, name)
    if not retired.exists():
        return
    ours = (read_json(retired / CHECKSUMS) or {}).get("sha256", {})
    for path in sorted(retired.rglob("*")):
        relative = path.relative_to(retired).as_posix()
        if relative in ours and not path.is_dir():
            path.unlink()
        elif relative != CHECKSUMS and (path.is_symlink() or not path.is_dir()):
            _move_back(path, layout.out / area / name / relative)
    shutil.rmtree(retired)


def _move_back(path: Path, home: Path) -> None:
    if not (home.is_file() and path.is_file() and filecmp.cmp(path, home, shallow=False)):
        home.parent.mkdir(parents=True, exist_ok=True)
        path.rename(_vacant(home))


def _vacant(path: Path) -> Path:
    while os.path.lexists(path):
        path = path.with_name(f"{path.name}.kept")
    return path
