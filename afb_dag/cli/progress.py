"""Progress on standard error: a live bar in a terminal, and in a log a line for each item, and more for a slow one."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from afb_dag.engine.batch import Listener

_BAR_WIDTH = 24
QUIET_S = 5.0
"""A log says what is at work once it has said nothing for so long."""


class _Progress:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._lock = threading.Lock()
        self._total = 0
        self._done = 0
        self._active: dict[str, str] = {}
        self._stages: dict[str, str] = {}
        self._printed = time.monotonic()
        self._bar: Any = None

    def on_event(self, name: str, event: str, asset: str) -> None:
        with self._lock:
            if event == "queued":
                self._total += 1
                return
            if event == "finished":
                self._done += 1
                self._active.pop(name, None)
            elif event == "working":
                self._active[name] = f"{self._stages.get(name, '')} ({asset})"
            else:
                self._active[name] = self._stages[name] = asset
            if sys.stderr.isatty():
                self._draw()
            elif event == "finished":
                self._log(name)
            elif time.monotonic() - self._printed >= QUIET_S:
                self._log(f"{name}: {self._active[name]}")

    def _log(self, text: str) -> None:
        self._printed = time.monotonic()
        print(f"[{self._done}/{self._total}] {text}", file=sys.stderr)

    def _draw(self) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
            from rich.table import Column

            doing = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
            columns = (BarColumn(_BAR_WIDTH), MofNCompleteColumn(), TimeElapsedColumn(), doing)
            bar = Progress(*columns, console=Console(stderr=True), transient=True, expand=True, redirect_stdout=False)
            self._bar = self._stack.enter_context(bar)
            bar.add_task("", total=self._total)
        description = ", ".join(f"{name}: {asset}" for name, asset in self._active.items())
        self._bar.update(self._bar.task_ids[0], completed=self._done, description=description)


@contextmanager
def show_progress() -> Iterator[Listener]:
    with ExitStack() as stack:
        yield _Progress(stack).on_event
