"""Puts packages in place and withdraws them, whole or not at all, and without deleting anyone else's bytes.

A package is written aside and renamed into place. The one that it replaces is first renamed to a fixed place. From
there our files are deleted, those that were edited go to `kept/`, and all others are moved back. A build that dies in
between is finished by the next one.
"""

import filecmp
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from afb_dag.approval.seal import CHECKSUMS
from afb_dag.engine.disk import locked, read_json, write_json
from afb_dag.engine.layout import AREAS, OutputLayout
from afb_dag.engine.ownership import set_aside, updated_record, vacant
from afb_dag.engine.state import forget_state
from afb_dag.model.digests import sha256
from afb_dag.model.files import file_sha256


def publish(layout: OutputLayout, name: str, area: str, files: Mapping[str, bytes]) -> None:
    """Makes `files`, which include their checksum list, the content of the folder `area/name`."""
    staged = layout.state / "staging" / area / name
    target = layout.out / area / name
    shutil.rmtree(staged, ignore_errors=True)
    written = []
    try:
        for folder in {(staged / path).parent for path in files}:
            folder.mkdir(parents=True, exist_ok=True)
        for path in files:
            data = files[path]
            (staged / path).write_bytes(data)
            written.append((path, sha256(data)))
        withdraw(layout, name, set(AREAS) - {area} if area in AREAS else ())
        target.parent.mkdir(parents=True, exist_ok=True)
        _retire(layout, area, name)
        replaced = _written(layout, area, name)
        write_json(_ledger(layout, area, name), [*written, *replaced])
        staged.rename(target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    _dissolve(layout, area, name, replaced)
    write_json(_ledger(layout, area, name), written)


def withdraw(layout: OutputLayout, name: str, areas: Iterable[str] = AREAS) -> None:
    for area in areas:
        _retire(layout, area, name)
        _dissolve(layout, area, name, _written(layout, area, name))
        _ledger(layout, area, name).unlink(missing_ok=True)


def remove_items(layout: OutputLayout, names: Collection[str]) -> None:
    """Takes items that have left the library out of the output folder."""
    for name in names:
        with locked(layout.item_lock(name)):
            withdraw(layout, name)
            forget_state(layout, name)
    if names:
        with updated_record(layout) as record:
            for name in names:
                record.items.pop(name, None)


def packages_named(layout: OutputLayout, names: Iterable[str]) -> list[Path]:
    """The folders of these names that hold a package, whoever wrote it."""
    folders = (layout.out / area / name for name in names for area in AREAS)
    return [folder for folder in folders if (folder / CHECKSUMS).exists() or _root_layer(folder).exists()]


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


def is_as_written(layout: OutputLayout, area: str, name: str, checksum: Callable[[str], str]) -> bool:
    """Whether the published package holds the files that we wrote, and no others."""
    folder = layout.out / area / name
    written = dict(read_json(_ledger(layout, area, name)) or ())
    try:
        found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
        return bool(found) and found == written.keys() and all(checksum(f"{folder}/{p}") == written[p] for p in found)
    except OSError:
        return False


def _root_layer(package: Path) -> Path:
    return package / f"{package.name}.usda"


def _retired(layout: OutputLayout, area: str, name: str) -> Path:
    return layout.state / "retired" / area / name


def _ledger(layout: OutputLayout, area: str, name: str) -> Path:
    """Lists the files that we wrote. While one package replaces another, it lists those of both."""
    return layout.state / "published" / area / f"{name}.json"


def _written(layout: OutputLayout, area: str, name: str) -> set[tuple[str, str]]:
    """The path and checksum of each file that we put in the retired package.

    The package's own list can be edited, so it counts only where the ledger is gone with the cache.
    """
    retired = _retired(layout, area, name)
    if not retired.exists():
        return set()
    if ledger := read_json(_ledger(layout, area, name)):
        return {(path, checksum) for path, checksum in ledger}
    try:
        return {*read_json(retired / CHECKSUMS)["sha256"].items(), (CHECKSUMS, file_sha256(retired / CHECKSUMS))}
    except (TypeError, KeyError, AttributeError):
        return set()


def _retire(layout: OutputLayout, area: str, name: str) -> None:
    _dissolve(layout, area, name, _written(layout, area, name))
    current = layout.out / area / name
    retired = _retired(layout, area, name)
    if current.is_symlink() or current.is_file():
        current.rename(vacant(current))
    elif current.exists():
        retired.parent.mkdir(parents=True, exist_ok=True)
        current.rename(retired)


def _dissolve(layout: OutputLayout, area: str, name: str, written: set[tuple[str, str]]) -> None:
    retired = _retired(layout, area, name)
    if not retired.exists():
        return
    our_paths = {path for path, _ in written}
    # Moving back a package that no list accounts for would leave it published.
    is_unlisted_package = _root_layer(retired).exists() and _root_layer(retired).name not in our_paths
    files = [path for path in retired.rglob("*") if path.is_symlink() or not path.is_dir()]
    # What says whose the other files are goes last, in case the process dies meanwhile.
    for path in sorted(files, key=lambda path: (path == retired / CHECKSUMS, path == _root_layer(retired), path)):
        relative = path.relative_to(retired).as_posix()
        if relative in our_paths and path.is_file() and (relative, file_sha256(path)) in written:
            path.unlink()
        elif relative in our_paths or relative == CHECKSUMS or is_unlisted_package:
            set_aside(layout, path, f"{area}/{name}/{relative}")
        else:
            _move_back(path, layout.out / area / name / relative)
    shutil.rmtree(retired)


def _move_back(path: Path, home: Path) -> None:
    if not (home.is_file() and path.is_file() and filecmp.cmp(path, home, shallow=False)):
        home.parent.mkdir(parents=True, exist_ok=True)
        path.rename(vacant(home))
