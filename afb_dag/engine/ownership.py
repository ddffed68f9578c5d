"""Whose an output folder is, and which of its bytes afb wrote. Nothing else is ever overwritten or deleted."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from afb_dag.engine.disk import locked, read_json, write_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.state import built_names, load_assets
from afb_dag.model.atomic import write_atomic
from afb_dag.model.digests import sha256
from afb_dag.model.errors import UsageError
from afb_dag.model.files import file_sha256

RECORD_FORMAT = 1


@dataclass
class OutputRecord:
    """What an output folder must remember when its cache is deleted. All paths in it are relative.

    `library` leads from the output folder to its library. `flags` are the `--unit` and `--up-axis` that were given.
    `items` has the folder or source of each item whose packages are ours, and `approved` of each name that an
    approvals file goes by. `files` has the checksums of what we last wrote to each file outside a package.
    """

    library: str | None = None
    flags: dict[str, str] = field(default_factory=dict)
    items: dict[str, str] = field(default_factory=dict)
    approved: dict[str, str] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)
    format_version: int = RECORD_FORMAT


def load_record(layout: OutputLayout) -> OutputRecord:
    if not layout.record.exists():
        return _inferred_record(layout)
    try:
        return OutputRecord(**read_json(layout.record))
    except TypeError as error:
        raise UsageError(
            "bad_out",
            f"{layout.record} is damaged.",
            "Restore it. Or delete it, and give `afb build` any `--unit` and `--up-axis` again.",
        ) from error


@contextmanager
def updated_record(layout: OutputLayout) -> Iterator[OutputRecord]:
    with locked(layout.lock("record")):
        record = load_record(layout)
        yield record
        write_json(layout.record, vars(record))


def require_same_library(
    layout: OutputLayout, record: OutputRecord, root: str, last_root: str | None, places: Mapping[str, str]
) -> None:
    """Refuses the output folder of another library.

    `last_root` is where the library was at the last build, and `places` has each item's folder or source. Where the
    library or the output folder has moved alone, the library is known by most of its items.
    """
    recorded_root = None if record.library is None else os.path.normpath(layout.out / record.library)
    if not record.items or root in (recorded_root, last_root):
        return
    if recorded_root is None and layout.out.is_relative_to(root):
        return
    owner = recorded_root or last_root
    if owner is None or not any(Path(owner, place).exists() for place in record.items.values()):
        shared = [name for name, place in record.items.items() if name in places and place in ("", places[name])]
        if 2 * len(shared) > len(record.items):
            return
        owner = None
    raise UsageError(
        "bad_out",
        f"{layout.out} holds the packages of {f'the library {owner}' if owner else 'another library'}.",
        "Give each library an `--out` of its own.",
    )


def write_own(layout: OutputLayout, path: Path, data: bytes, is_ours: Callable[[Path], bool] | None = None) -> None:
    """Writes a file outside the packages, unless that would destroy bytes that afb did not write.

    `is_ours` knows by its content a file that was written from another output folder. One of our files in this
    output folder that has been edited goes to `kept/`.
    """
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a terminal holds nothing that could be lost.
            return
        path = path.resolve()
        key = os.path.relpath(path, layout.out)
        with updated_record(layout) as record:
            present = _content_checksum(path)
            if present not in ("", sha256(data), *record.files.get(key, ())):
                if key in record.files and path.is_relative_to(layout.out):
                    set_aside(layout, path, key)
                elif key in record.files or is_ours is None or not is_ours(path):
                    raise foreign_error(path)
            # The old content stays ours, in case the process dies before the new is in place.
            record.files[key] = sorted({sha256(data), *{present}.intersection(record.files.get(key, ()))})
        write_atomic(path, data)
    except OSError as error:
        raise UsageError("bad_out", f"{path} cannot be written: {error.strerror}.", "Name another place.") from error


def is_foreign(layout: OutputLayout, record: OutputRecord, path: Path) -> bool:
    """Whether a file is there that afb has never written."""
    return os.path.relpath(path, layout.out) not in record.files and bool(_content_checksum(path))


def foreign_error(path: Path) -> UsageError:
    return UsageError(
        "bad_out", f"{path} exists, and is not as afb wrote it, so it is left alone.", "Move it, or name another place."
    )


def set_aside(layout: OutputLayout, path: Path, relative: str) -> None:
    """Moves a file that is in the way to `kept/`. `relative` is where it was in the output folder."""
    target = layout.kept / relative
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(vacant(target))


def vacant(path: Path) -> Path:
    while os.path.lexists(path):
        path = path.with_name(f"{path.name}.kept")
    return path


@contextmanager
def notes_on_kept_files(layout: OutputLayout, notes: list[str]) -> Iterator[None]:
    """Adds a note for each file that any process sets aside meanwhile."""
    before = set(layout.kept.rglob("*"))
    yield
    for path in sorted(set(layout.kept.rglob("*")) - before):
        if not path.is_dir():
            notes.append(f"A file in the output folder had been edited, and is kept as {path}.")


def _content_checksum(path: Path) -> str:
    """Empty where there is no content to lose."""
    return file_sha256(path) if path.is_file() and path.stat().st_size else ""


def _inferred_record(layout: OutputLayout) -> OutputRecord:
    """For a folder without a record: its cache, its history and its report show what afb wrote there."""
    record = OutputRecord(flags=(read_json(layout.options) or {}).get("flags", {}))
    for name in built_names(layout):
        settings = {key: value for asset in load_assets(layout, name).values() for key, value in asset.settings.items()}
        record.items[name] = settings.get("item_folder") or settings.get("source_path", "")
    ours = []
    builds = layout.catalog_history()
    if builds and _content_checksum(layout.catalog) == _content_checksum(builds[max(builds)]) != "":
        ours.append(layout.catalog)
        if not record.items:
            import pyarrow.parquet as pq

            record.items = dict.fromkeys(pq.ParquetFile(layout.catalog).read(["name"])["name"].to_pylist(), "")
    rows = layout.report / "static" / "items.js"
    if rows.is_file() and rows.read_bytes().startswith(b"window.afb_items"):
        ours += [layout.report / "index.html", *rows.parent.rglob("*")]
    record.files = {os.path.relpath(path, layout.out): [file_sha256(path)] for path in ours if path.is_file()}
    return record
