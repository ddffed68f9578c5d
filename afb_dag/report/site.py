"""Writes the HTML report of the last build. Only the pages of items that changed are made again."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from afb_dag.approval.seal import checksum_files
from afb_dag.engine.batch import Listener
from afb_dag.engine.catalog import catalog_row, states_version
from afb_dag.engine.disk import locked, read_json, write_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.ownership import foreign_error, is_foreign, load_record, notes_on_kept_files, write_own
from afb_dag.engine.plan import Plan
from afb_dag.engine.publish import publish, withdraw
from afb_dag.engine.state import load_assets
from afb_dag.model.digests import digest
from afb_dag.model.errors import UsageError
from afb_dag.model.files import MISSING, Files
from afb_dag.report.page_item import Link, PageItem

_PAGES = "report/items"
_HIDDEN_COLUMNS = ("usd", "mjcf", "package_checksum")


@dataclass(frozen=True)
class SiteUpdate:
    """`written` names the items whose pages were made again."""

    written: list[str]
    notes: list[str]


class Site:
    """The report that a plan calls for. Making one writes nothing."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.layout = layout = plan.layout
        if not plan.states:
            raise UsageError("not_built", f"Nothing has been built in {layout.out}.", "Run `afb build` first.")
        # The pages' commands must run from any folder.
        out = [] if layout == OutputLayout.of(plan.library.root, None) else ["--out", str(layout.out)]
        self._arguments = shlex.join([plan.library.root, *out])
        self._stale = {name: plan.causes(name) for name in plan.stale & plan.states.keys()}
        code = plan.code.modules["afb_dag.report.item_page"]
        self._wanted = {
            name: digest(code, self._arguments, state.version, self._stale.get(name))
            for name, state in plan.states.items()
        }
        self.index = layout.report / "index.html"
        self.version = digest(self._wanted, sorted(plan.items))
        self.catalog_version = states_version(plan.states)
        self.metadata: dict[str, Any] = {"path": str(self.index), "pages": len(self._wanted)}

    @property
    def is_behind(self) -> bool:
        """Whether a report has been written, and differs from this one."""
        made = read_json(self.layout.state / "report.json")
        return self.index.exists() and made is not None and made != self._wanted

    def write(self, listener: Listener = lambda name, event, asset: None) -> SiteUpdate:
        layout = self.layout
        notes: list[str] = []
        with locked(layout.lock("report")), notes_on_kept_files(layout, notes):
            if is_foreign(layout, load_record(layout), self.index):
                raise foreign_error(self.index)
            written = self._write_pages(listener)
            rows = [self._row(name) for name in self._plan.items]
            for path, data in library_files(os.path.basename(self._plan.library.root), rows).items():
                write_own(layout, layout.report / path, data)
        return SiteUpdate(written, notes)

    def _write_pages(self, listener: Listener) -> list[str]:
        made = read_json(self.layout.state / "report.json") or {}
        wanted = self._wanted
        due = [name for name in wanted if made.get(name) != wanted[name] or not self._has(name, "index.html")]
        for name in due:
            listener(name, "queued", "")
        try:
            for name in made.keys() - wanted.keys():
                withdraw(self.layout, name, [_PAGES])
                del made[name]
            for name in due:
                # This loads the geometry libraries, which a report with nothing new can do without.
                from afb_dag.report.item_page import item_files

                files = item_files(self._page_item(name))
                publish(self.layout, name, _PAGES, files | checksum_files(files))
                made[name] = wanted[name]
                listener(name, "finished", "")
        finally:
            write_json(self.layout.state / "report.json", made)
        return due

    def _has(self, name: str, file: str) -> bool:
        return os.path.exists(f"{self.layout.out}/{_PAGES}/{name}/{file}")

    def _page_item(self, name: str) -> PageItem:
        plan = self._plan
        state = plan.states[name]
        stages = plan.code.stages
        package = self.layout.out / state.area / name if state.area else None
        chain = [
            Link(
                asset,
                stages[asset].description,
                entry.version,
                stages[asset].records,
                {path: checksum for path, checksum in entry.files.items() if checksum != MISSING},
                is_published=package is not None and (package / "evidence" / f"{asset}.json").is_file(),
            )
            for asset, entry in load_assets(self.layout, name).items()
            if asset in stages and asset != "catalog"
        ]
        results: dict[str, Any] = Outputs(self.layout.out).results(name)
        item = plan.items[name]
        return PageItem(
            name,
            state.status,
            self._arguments,
            state.area if package and package.is_dir() else None,
            state.figures,
            state.findings,
            self._stale.get(name, []),
            chain,
            results,
            Files(os.path.join(plan.library.root, item.folder), allowed=plan.library.allowed),
            item.settings.get("approvals_file"),
        )

    def _row(self, name: str) -> dict[str, object]:
        state = self._plan.states.get(name)
        if state is None:
            problem = self._plan.items[name].problem
            return {"name": name, "status": "unbuilt", "stale": True, "problem": problem.message if problem else ""}
        row = {key: value for key, value in catalog_row(name, state).items() if key not in _HIDDEN_COLUMNS}
        return row | {
            "stale": name in self._stale,
            "longest_m": max(row[f"size_{axis}_m"] for axis in "xyz") if "size_x_m" in row else None,
            "problem": state.first_error,
            "pictured": self._has(name, "thumbnail.png"),
        }


def library_files(title: str, rows: Sequence[Mapping[str, object]]) -> dict[str, bytes]:
    from afb_dag.report.templating import FOLDER, render, script

    static = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in (FOLDER / "static").rglob("*.*")}
    return static | {"static/items.js": script("items", rows), "index.html": render("library.html", title=title)}
