"""Writes the HTML report of the last build. Only the pages of items that changed are made again."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afb_dag.approval.seal import checksum_files
from afb_dag.engine.catalog import catalog_row
from afb_dag.engine.disk import locked, read_json, write_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.ownership import foreign_error, is_foreign, load_record, notes_on_kept_files, write_own
from afb_dag.engine.plan import Plan
from afb_dag.engine.publish import publish, withdraw
from afb_dag.engine.state import load_assets
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.files import MISSING
from afb_dag.report.page_item import Link, PageItem
from afb_dag.report.templating import FOLDER, render, script

_PAGES = "report/items"
_PROBLEM_LETTERS = 160
"""What fits in a row of the library's page."""


@dataclass(frozen=True)
class Site:
    index: Path
    pages: int
    written: list[str]
    notes: list[str]


def write_site(plan: Plan, arguments: str, listener: Callable[[str, str, str], None]) -> Site:
    """`arguments` are how the pages' commands name the library and the output folder."""
    layout = plan.layout
    if not plan.states:
        raise UsageError("not_built", f"Nothing has been built in {layout.out}.", "Run `afb build` first.")
    stale = {name: _reasons(plan, name) for name in plan.stale & plan.states.keys()}
    code = plan.code.modules["afb_dag.report.item_page"]
    wanted = {name: digest(code, arguments, state.version, stale.get(name)) for name, state in plan.states.items()}
    index = layout.report / "index.html"
    notes: list[str] = []
    with locked(layout.lock("report")), notes_on_kept_files(layout, notes):
        if is_foreign(layout, load_record(layout), index):
            raise foreign_error(index)
        made = read_json(layout.state / "report.json") or {}
        due = [name for name in wanted if made.get(name) != wanted[name] or not _has(layout, name, "index.html")]
        for name in due:
            listener(name, "queued", "")
        try:
            for name in made.keys() - wanted.keys():
                withdraw(layout, name, [_PAGES])
                del made[name]
            for name in due:
                _write_page(plan, name, arguments, stale.get(name, []))
                made[name] = wanted[name]
                listener(name, "finished", "")
        finally:
            write_json(layout.state / "report.json", made)
        rows = [_row(plan, name) for name in plan.states]
        for path, data in library_files(os.path.basename(plan.library.root), rows).items():
            write_own(layout, layout.report / path, data)
    return Site(index, len(wanted), due, notes)


def _reasons(plan: Plan, name: str) -> list[str]:
    return list(dict.fromkeys(reason for reasons in plan.reasons(name).values() for reason in reasons))


def _has(layout: OutputLayout, name: str, file: str) -> bool:
    return os.path.exists(f"{layout.out}/{_PAGES}/{name}/{file}")


def _write_page(plan: Plan, name: str, arguments: str, stale: list[str]) -> None:
    # These load the geometry libraries, which a report with nothing new can do without.
    from afb_dag.engine.outputs import Outputs
    from afb_dag.report.item_page import item_files

    state = plan.states[name]
    stages = plan.code.stages
    chain = [
        Link(asset, stages[asset].description, entry.version, stages[asset].records, _present(entry.files))
        for asset, entry in load_assets(plan.layout, name).items()
        if asset in stages and asset != "catalog"
    ]
    results: dict[str, Any] = Outputs(plan.layout.out).results(name)
    files = item_files(
        PageItem(name, state.status, arguments, state.area, state.figures, state.findings, stale, chain, results)
    )
    publish(plan.layout, name, _PAGES, files | checksum_files(files))


def _present(files: dict[str, str]) -> dict[str, str]:
    return {path: checksum for path, checksum in files.items() if checksum != MISSING}


def _row(plan: Plan, name: str) -> dict[str, object]:
    state = plan.states[name]
    row = {
        key: value for key, value in catalog_row(name, state).items() if key not in ("usd", "mjcf", "package_checksum")
    }
    return row | {
        "status": "stale" if name in plan.stale else state.status,
        "longest_m": max((row[f"size_{axis}_m"] for axis in "xyz"), default=None) if "size_x_m" in row else None,
        "problem": state.first_error[:_PROBLEM_LETTERS],
        "pictured": _has(plan.layout, name, "thumbnail.png"),
    }


def library_files(title: str, rows: Sequence[Mapping[str, object]]) -> dict[str, bytes]:
    static = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in (FOLDER / "static").rglob("*.*")}
    return static | {"static/items.js": script("items", rows), "index.html": render("library.html", title=title)}
