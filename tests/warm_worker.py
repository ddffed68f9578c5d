"""Builds in the tests' own process share one worker, since starting one takes longer than building a small item.

A worker builds item after item in any case. It is kept only after a build that ended well, and only while the
environment and the import path stay as they are. Builds in other processes, such as `afb build`, start their own.
"""

import os
import sys

import pytest

from afb_dag.engine import batch
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.supervisor import Supervisor

_UNREAD = ("PYTEST_CURRENT_TEST", "XDG_CONFIG_HOME")
"""Only `afb approve` itself looks for the signing key, and no worker does."""


def _surroundings():
    return {name: value for name, value in os.environ.items() if name not in _UNREAD}, list(sys.path)


class _Keeper:
    def __init__(self, folder):
        self.layout = OutputLayout.of(folder, None)
        self.enabled = True
        self._idle = None
        self._surroundings = None

    def lend(self):
        if self._surroundings != _surroundings():
            self.dismiss()
        self._surroundings = _surroundings()
        supervisor = self._idle or Supervisor(self.layout)
        self._idle = None
        return supervisor

    def keep(self, supervisor):
        self.dismiss()
        self._idle = supervisor

    def dismiss(self):
        if self._idle:
            self._idle.stop()
        self._idle = None


@pytest.fixture(scope="session", autouse=True)
def warm_worker(tmp_path_factory):
    keeper = _Keeper(tmp_path_factory.mktemp("worker"))
    enter = batch.Batch.__enter__
    leave = batch.Batch.__exit__

    def enter_with_the_kept(self):
        if keeper.enabled and self._supervisors:
            self._supervisors[0] = keeper.lend()
        return enter(self)

    def leave_and_keep(self, kind, error, traceback):
        if keeper.enabled and self._supervisors and kind is None and len(self.outcomes) == len(self.names):
            keeper.keep(self._supervisors.pop(0))
        leave(self, kind, error, traceback)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch.Batch, "__enter__", enter_with_the_kept)
        patch.setattr(batch.Batch, "__exit__", leave_and_keep)
        patch.setattr(batch, "usable_cores", lambda: 1)
        yield keeper
    keeper.dismiss()


@pytest.fixture
def fresh_workers(warm_worker, monkeypatch):
    """For a test that must act on a worker before it is done."""
    warm_worker.dismiss()
    monkeypatch.setattr(warm_worker, "enabled", False)
