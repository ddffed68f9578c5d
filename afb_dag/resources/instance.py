"""The Dagster instance in an output folder, which `afb build` and `afb ui` share."""

import json
import shutil
from pathlib import Path

import dagster as dg

from afb_dag.engine.disk import locked, write_json
from afb_dag.engine.layout import OutputLayout
from afb_dag.model.atomic import write_atomic
from afb_dag.model.errors import UsageError
from afb_dag.resources.dagster_internals import NO_COMPUTE_LOGS, PooledEventLog, last_event_id

_OURS = "# Written by afb on every build. Remove this line to keep your own changes.\n"
_START_TIMEOUT_S = 90
_MONITOR_S = 10


def open_instance(layout: OutputLayout) -> dg.DagsterInstance:
    """Two first builds would both create the tables, so this holds a lock."""
    home = layout.dagster_home
    file = home / "dagster.yaml"
    unfinished = home / "afb_creating"
    with locked(layout.lock("dagster")):
        if unfinished.exists():  # Dagster cannot open tables that a killed process only began to create.
            shutil.rmtree(home)
        if not home.exists():
            write_atomic(unfinished, b"")
        current = file.read_text(errors="replace") if file.exists() else ""
        wanted = _configuration(layout)
        # An empty file would give Dagster's defaults, with telemetry on.
        if current != wanted and (current.startswith(_OURS) or _OURS.startswith(current.strip())):
            write_atomic(file, wanted.encode())
        try:
            instance = dg.DagsterInstance.from_config(str(home))
            last_event_id(instance)  # The storages are made on first use.
        except Exception as error:  # YAML, Dagster's checks and SQLAlchemy each raise their own.
            cause = str(error).strip().partition("\n")[0]
            raise UsageError(
                "bad_dagster_home",
                f"{file}, or a database beside it, cannot be opened: {cause}.",
                f"Correct it, or delete {home}, which loses only the history of runs.",
            ) from error
        unfinished.unlink(missing_ok=True)
        return instance


def write_workspace(layout: OutputLayout) -> Path:
    """The workspace file for `afb ui`."""
    module = {"module_name": "afb_dag.definitions", "attribute": "defs", "location_name": "afb"}
    file = layout.dagster_home / "workspace.yaml"
    write_json(file, {"load_from": [{"python_module": module}]})
    return file


def _configuration(layout: OutputLayout) -> str:
    settings = {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        "event_log_storage": {
            "module": PooledEventLog.__module__,
            "class": PooledEventLog.__name__,
            "config": {"base_dir": str(layout.dagster_home / "events")},
        },
        # Workers keep their own log, and each run already uses every core.
        "compute_logs": NO_COMPUTE_LOGS,
        "concurrency": {"runs": {"max_concurrent_runs": 1}},
        "run_monitoring": {
            "enabled": True,
            "start_timeout_seconds": _START_TIMEOUT_S,
            "cancel_timeout_seconds": _START_TIMEOUT_S,
            "poll_interval_seconds": _MONITOR_S,
        },
    }
    return _OURS + "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
