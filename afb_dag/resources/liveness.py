"""Tells a run that was killed from one that is slow.

Dagster's run monitoring fails a run that never starts or never stops. It cannot ask the default launcher about a
started run, and Celery calls one started for ever once its machine is gone. So a run also has a heartbeat.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress

import dagster as dg
import psutil

from afb_dag.resources.dagster_internals import HIDDEN_TAG_PREFIX

_TAG = f"{HIDDEN_TAG_PREFIX}afb_beat"
_BEAT_S = 20
_SILENCE_S = 180
"""After this long without a beat, a run is taken for dead. It allows for clocks that differ between machines."""
_START_SLACK_S = 5
"""A process's start time, as the system gives it, shifts when the clock is adjusted."""
IN_PROGRESS = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


@contextmanager
def heartbeat(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Keeps the run tagged with its process and the time, and with its id, since a re-execution copies the tags."""
    process = [run_id, socket.gethostname(), os.getpid(), _started(os.getpid())]
    done = threading.Event()

    def beat() -> None:
        instance.add_run_tags(run_id, {_TAG: json.dumps([*process, time.time()])})

    def keep_beating() -> None:
        while not done.wait(_BEAT_S):
            beat()

    beat()
    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        instance.add_run_tags(run_id, {_TAG: ""})  # A user's steps may follow ours, in other processes.


def unfinished_runs(instance: dg.DagsterInstance, job_name: str | None = None) -> list[dg.DagsterRun]:
    return list(
        instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=[dg.DagsterRunStatus.QUEUED, *IN_PROGRESS]))
    )


def fail_dead_runs(instance: dg.DagsterInstance, assets: Set[dg.AssetKey], job_name: str) -> None:
    """A run without a beat is judged only if it is of `job_name`, or makes nothing but `assets`."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=IN_PROGRESS[1:])):
        run = record.dagster_run
        owner, *beat = json.loads(run.tags.get(_TAG) or "[null]")
        is_ours = run.job_name == job_name or bool(run.asset_selection and run.asset_selection <= assets)
        is_silent = time.time() - record.update_timestamp.timestamp() > _SILENCE_S
        if _is_dead(*beat) if owner == run.run_id else is_ours and is_silent:
            end_run(instance, run, "The process of this run has died.")


def end_run(instance: dg.DagsterInstance, run: dg.DagsterRun, message: str) -> None:
    if run.status == dg.DagsterRunStatus.CANCELING:
        instance.report_run_canceled(run, message)
    else:
        instance.report_run_failed(run, message)


def _is_dead(host: str, pid: int, started: float, last_beat: float) -> bool:
    gone = host == socket.gethostname() and abs(_started(pid) - started) > _START_SLACK_S
    return gone or time.time() - last_beat > _SILENCE_S


def _started(pid: int) -> float:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return 0.0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    return 0.0
