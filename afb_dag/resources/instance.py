"""The Dagster instance in an output folder, which `afb build` and `afb ui` share."""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil

from afb_dag.pipeline.disk import locked, write_atomic, write_json
from afb_dag.pipeline.layout import Layout

_OURS = "# Written by afb on every build. Remove this line to keep your own changes.\n"
_PROCESS_TAG = ".dagster/afb_process"
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def open_instance(layout: Layout) -> dg.DagsterInstance:
    """Two first builds would both create the tables, so this holds a lock."""
    file = layout.dagster_home / "dagster.yaml"
    with locked(layout.lock("dagster")):
        current, wanted = file.read_text() if file.exists() else _OURS, _configuration(layout)
        if current.startswith(_OURS) and current != wanted:
            write_atomic(file, wanted.encode())
        return dg.DagsterInstance.from_config(str(layout.dagster_home))


def write_workspace(layout: Layout) -> Path:
    """The workspace file for `afb ui`."""
    module = {"module_name": "afb_dag.definitions", "attribute": "defs", "location_name": "afb"}
    file = layout.dagster_home / "workspace.yaml"
    write_json(file, {"load_from": [{"python_module": module}]})
    return file


def claim_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """Notes which process runs it, so that its death can be told from slowness."""
    instance.add_run_tags(
        run_id, {_PROCESS_TAG: json.dumps([socket.gethostname(), os.getpid(), _started(os.getpid())])}
    )


def unfinished_runs(instance: dg.DagsterInstance, job_name: str) -> list[dg.DagsterRun]:
    """Runs that are queued or alive. One whose process on this machine was killed is marked as failed."""
    runs = []
    for run in instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=_UNFINISHED)):
        host, pid, started = json.loads(run.tags.get(_PROCESS_TAG, "[null, 0, 0]"))
        if host == socket.gethostname() and abs(_started(pid) - started) > 5:
            instance.report_run_failed(run, "The process of this run has died.")
        else:
            runs.append(run)
    return runs


def _started(pid: int) -> float:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return 0.0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    return 0.0


def _configuration(layout: Layout) -> str:
    settings = {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        "event_log_storage": {
            "module": "afb_dag.resources.event_log",
            "class": "PooledEventLog",
            "config": {"base_dir": str(layout.dagster_home / "events")},
        },
        # Workers keep their own log, and each run already uses every core.
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
        "concurrency": {"runs": {"max_concurrent_runs": 1}},
    }
    return _OURS + "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
