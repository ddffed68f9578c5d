"""Tells a run that was killed from one that is slow. Dagster would show both as started for ever."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
import psutil

from afb_dag.resources.dagster_internals import HIDDEN_TAG_PREFIX

_TAG = f"{HIDDEN_TAG_PREFIX}afb_heartbeat"
_BEAT_S = 20
_SILENCE_S = 180
"""After this long without a beat, a run is taken for dead. It allows for clocks that differ between machines."""
_START_SLACK_S = 5
"""A process's start time, as the system gives it, shifts when the clock is adjusted."""
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


@contextmanager
def heartbeat(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Keeps the run tagged with its process and the time."""
    process = [socket.gethostname(), os.getpid(), _started(os.getpid())]
    done = threading.Event()

    def beat() -> None:
        instance.add_run_tags(run_id, {_TAG: json.dumps([*process, time.time()])})

    def keep_beating() -> None:
        while not done.wait(_BEAT_S):
            beat()

    beat()
    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def unfinished_runs(instance: dg.DagsterInstance, job_name: str) -> list[dg.DagsterRun]:
    """The runs that are queued or alive. The dead ones are marked as failed."""
    alive = []
    for run in instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=_UNFINISHED)):
        if _TAG in run.tags and _is_dead(*json.loads(run.tags[_TAG])):
            instance.report_run_failed(run, "The process of this run has died.")
        else:
            alive.append(run)
    return alive


def _is_dead(host: str, pid: int, started: float, last_beat: float) -> bool:
    gone = host == socket.gethostname() and abs(_started(pid) - started) > _START_SLACK_S
    return gone or time.time() - last_beat > _SILENCE_S


def _started(pid: int) -> float:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return 0.0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    return 0.0
