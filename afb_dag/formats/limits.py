"""Limits on a source, far above real use, so that a runaway file is refused before it fills the memory."""

from pathlib import Path

from afb_dag.model.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_TRIANGLES = 20_000_000
MAX_NODES = 100_000
MAX_DEPTH = 100
MAX_COPIES = 10_000
"""Of the elements that one MJCF <replicate> makes. MuJoCo's time grows with the square of their number."""


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(
            "source_too_large",
            f"The file holds {size_bytes / 2**20:,.0f} MiB of data; the limit is {MAX_FILE_BYTES / 2**20:,.0f} MiB.",
            "Simplify the mesh, or save it in a binary format.",
        )


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            "source_too_large",
            f"The source has at least {count:,} triangles; the limit is {MAX_TRIANGLES:,}.",
            "Simplify the mesh, or split it into several items.",
        )


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise InputError(
            "source_too_large",
            f"The source has more than {MAX_NODES:,} nodes once its instances are expanded.",
            "Split it into several items.",
        )


def check_copies(count: int) -> None:
    if count > MAX_COPIES:
        raise InputError(
            "source_too_large",
            f"A <replicate> or <composite> expands to {count:,} elements; the limit is {MAX_COPIES:,}.",
            "Build one copy as an item, and repeat it in your scene.",
        )


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(
            "source_too_large",
            f"The source nests more than {MAX_DEPTH} levels deep, or something in it contains itself.",
            "Flatten its hierarchy.",
        )


def check_file(path: Path, name: str = "The file") -> None:
    """Refuse a file that is too large, is empty, or only stands in for the real one."""
    check_size(path.stat().st_size)
    with path.open("rb") as stream:
        start = stream.read(64)
    if not start:
        raise InputError("empty_source", f"{name} is empty.", "Export or copy it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("lfs_pointer", f"{name} is a Git LFS pointer, not the data itself.", "Run `git lfs pull`.")
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("malformed_source", f"{name} is a web page.", "Download the raw file, not the page about it.")


def read_bytes(path: Path, name: str = "The file") -> bytes:
    check_file(path, name)
    return path.read_bytes()
