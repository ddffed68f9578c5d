"""One build: the items that are due, the removed ones and the catalogue. Every way of starting a build ends here."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from afb_dag.engine.batch import Batch, BuiltItem, Listener
from afb_dag.engine.catalog import catalog_is_current, update_catalog
from afb_dag.engine.graph import ASSETS, with_upstream
from afb_dag.engine.ownership import notes_on_kept_files
from afb_dag.engine.plan import Plan
from afb_dag.engine.publish import remove_items
from afb_dag.engine.reports import BuildReport, item_report
from afb_dag.engine.state import load_state
from afb_dag.model.errors import UsageError


class Build:
    """Brings `assets` of the items `names` up to date, with whatever stale asset they rest on."""

    def __init__(
        self,
        plan: Plan,
        names: Collection[str],
        assets: Collection[str] = ASSETS,
        workers: int | None = None,
        listener: Listener | None = None,
        verify: bool = False,
    ) -> None:
        self.plan = plan
        self.names = sorted(names)
        self.notes = list(plan.library.notes)
        self.assets = with_upstream(plan.code.stages, assets)
        self.due = set(names) if verify else plan.due().intersection(names)
        self._batch = Batch(plan.jobs(self.due, self.assets, verify), plan.code, workers, listener)

    @property
    def has_work(self) -> bool:
        return bool(self.due or self.plan.removed) or not catalog_is_current(self.plan.layout, self.plan.states)

    @contextmanager
    def started(self) -> Iterator["Build"]:
        self.plan.remember()
        with notes_on_kept_files(self.plan.layout, self.notes):
            # This comes first, since a file system that ignores case has one folder for `nut` and `Nut`.
            try:
                remove_items(self.plan.layout, self.plan.removed)
            except OSError as error:
                raise UsageError("bad_out", f"A package cannot be withdrawn: {error}.", "Restore access.") from error
            with self._batch:
                yield self

    def outcomes(self) -> Iterator[BuiltItem]:
        """Each item as it is finished. After the last, the catalogue is up to date."""
        for outcome in self._batch:
            if state := load_state(self.plan.layout, outcome.name):
                self.plan.states[outcome.name] = state
            yield outcome
        if not catalog_is_current(self.plan.layout, self.plan.states):
            update_catalog(self.plan.layout)

    def finish(self) -> None:
        """Does whatever a run that ended early has left."""
        for _ in self.outcomes():
            pass

    def report(self, names: Collection[str]) -> BuildReport:
        out = str(self.plan.layout.out)
        items = []
        for name in sorted(names):
            outcome = self._batch.outcomes.get(name, BuiltItem(name, []))
            state = None if outcome.unsaved else self.plan.states.get(name)
            items.append(item_report(out, name, state, outcome.computed, outcome.unsaved))
        return BuildReport(Path(out), tuple(items), tuple(self.plan.removed), tuple(self.notes), self.plan.flags)
