import gc
from pathlib import Path

import pytest

from afb_dag.engine.batch import usable_cores
from tests.approved import approved, copied
from tests.warm_worker import fresh_workers, warm_worker

__all__ = ["approved", "copied", "fresh_workers", "warm_worker"]

SHARED = Path(__file__).resolve().parents[2] / "shared"
LONGEST_FIRST = (
    "assets/test_ui.py",
    "assets/test_cluster.py",
    "docs/test_manual.py",
    "engine/test_faults.py",
    "checks/test_mutations.py",
    "report/",
    "assets/",
    "cli/",
    "physics/",
)
"""Files are handed out in order, and a long one that came last would run alone."""


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """The tests of servers mostly wait, so one more process keeps every core at work."""
    return usable_cores() + 1


def pytest_configure():
    """As the command does. The default threshold has the collector walk Dagster's and USD's modules over and over."""
    gc.set_threshold(200_000)


def pytest_collection_modifyitems(items):
    def rank(item):
        ranks = (rank for rank, start in enumerate(LONGEST_FIRST) if item.nodeid.startswith(f"tests/{start}"))
        return next(ranks, len(LONGEST_FIRST))

    items.sort(key=rank)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files, where there is one."""
    if not (SHARED / "corpus" / "index.csv").exists():
        pytest.skip("the corpus is not present")
    return SHARED / "corpus"
