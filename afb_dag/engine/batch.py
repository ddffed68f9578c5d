"""Builds a list of items on all cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from types import TracebackType

from afb_dag.engine.code import Code
from afb_dag.engine.disk import locked
from afb_dag.engine.failures import record_failure
from afb_dag.engine.jobs import ItemJob, WorkerEvent
from afb_dag.engine.supervisor import Supervisor
from afb_dag.model.errors import AfbError, InputError

Listener = Callable[[str, str, str], None]
"""Takes an item's name, an event (`queued`, `started`, `publishing` or `finished`) and the asset, from any thread.

The event `working` comes with the body or joint at work in place of the asset.
"""


@dataclass(frozen=True)
class BuiltItem:
    """An item whose state is saved. Where even that failed, as on a full disk, `unsaved` says why."""

    name: str
    computed: list[str]
    unsaved: AfbError | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Batch:
    """Work begins when the `with` block does, so that it overlaps whatever the caller must still load."""

    def __init__(
        self, jobs: Sequence[ItemJob], code: Code, workers: int | None, listener: Listener | None = None
    ) -> None:
        self._code = code
        self._listener = listener or (lambda name, event, asset: None)
        self._waiting: SimpleQueue[ItemJob] = SimpleQueue()
        self._finished: SimpleQueue[BuiltItem | BaseException] = SimpleQueue()
        self._supervisors = [Supervisor(job.layout) for job in jobs[: workers or usable_cores()]]
        self._stopping = threading.Event()
        self.names = [job.item.name for job in jobs]
        self.outcomes: dict[str, BuiltItem] = {}
        for job in jobs:
            self._waiting.put(job)
            self._listener(job.item.name, "queued", "")

    def __enter__(self) -> "Batch":
        for supervisor in self._supervisors:
            threading.Thread(target=self._serve, args=[supervisor], daemon=True).start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stopping.set()
        for supervisor in self._supervisors:
            supervisor.stop()

    def __iter__(self) -> Iterator[BuiltItem]:
        """The outcomes that have not been taken yet, as they arrive."""
        while len(self.outcomes) < len(self.names):
            outcome = self._finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            self.outcomes[outcome.name] = outcome
            yield outcome

    def _serve(self, supervisor: Supervisor) -> None:
        try:
            with suppress(Empty):
                while not self._stopping.is_set():
                    outcome = self._build(supervisor, self._waiting.get_nowait())
                    self._listener(outcome.name, "finished", "")
                    self._finished.put(outcome)
        except BaseException as error:  # noqa: BLE001 - raised again in the thread that iterates
            self._finished.put(error)

    def _build(self, supervisor: Supervisor, job: ItemJob) -> BuiltItem:
        name = job.item.name
        computed: list[str] = []
        current_asset = "source_geometry"

        def on_event(event: WorkerEvent, asset: str) -> None:
            nonlocal current_asset
            if event != "working":
                current_asset = asset
            if event == "started" and asset not in computed:
                computed.append(asset)
            self._listener(name, event, asset)

        error: AfbError | None
        if problem := job.item.problem:
            error = InputError(problem.code, problem.message, problem.remedy)
        else:
            error = supervisor.run(job, on_event)
            # An earlier item may have left the worker in a bad way, so a crash gets one try in a fresh one.
            if error and error.finding.code == "worker_died" and not self._stopping.is_set():
                error = supervisor.run(job, on_event)
        if error is None or self._stopping.is_set():
            return BuiltItem(name, computed)
        try:
            with locked(job.layout.item_lock(name)):
                record_failure(job, self._code, {current_asset: error}, job.source_checksum())
        except OSError:
            return BuiltItem(name, computed, error)
        return BuiltItem(name, computed)
