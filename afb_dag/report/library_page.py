"""The library's page, and the scripts and styles that all pages share."""

from collections.abc import Mapping, Sequence

from afb_dag.report.templating import FOLDER, render, script


def library_files(title: str, rows: Sequence[Mapping[str, object]]) -> dict[str, bytes]:
    static = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in (FOLDER / "static").rglob("*.*")}
    return static | {"static/items.js": script("items", rows), "index.html": render("library.html", title=title)}
