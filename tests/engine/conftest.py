from pathlib import Path

import pytest


@pytest.fixture
def executions(tmp_path_factory, monkeypatch):
    """Returns what the workers have called since it was last asked: stages, and `STAGE:work` for memoised work."""
    log = tmp_path_factory.getbasetemp() / "executions.log"
    log.write_text("")
    monkeypatch.syspath_prepend(Path(__file__).parent / "instrumented")
    monkeypatch.setenv("EXECUTION_LOG", str(log))

    def take():
        labels = set(log.read_text().split())
        log.write_text("")
        return labels

    return take
