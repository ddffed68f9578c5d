"""The Dagster instance in an output folder, which `afb build` and `afb ui` share."""

import json
import shutil
from pathlib import Path

import dagster as dg

from afb_dag.engine.disk import locked, write_atomic, write_json
from afb_dag.engine.layout import OutputLayout

_OURS = "# Written by afb on every build. Remove this line to keep your own changes.\n"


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
        current = file.read_text() if file.exists() else _OURS
        wanted = _configuration(layout)
        if current.startswith(_OURS) and current != wanted:
            write_atomic(file, wanted.encode())
        instance = dg.DagsterInstance.from_config(str(home))
        instance.event_log_storage.get_maximum_record_id()  # The storages are made on first use.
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
            "module": "afb_dag.resources.event_log",
            "class": "PooledEventLog",
            "config": {"base_dir": str(layout.dagster_home / "events")},
        },
        # Workers keep their own log, and each run already uses every core.
        "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
        "concurrency": {"runs": {"max_concurrent_runs": 1}},
    }
    return _OURS + "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
