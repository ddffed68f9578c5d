"""`afb ui`."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from afb_dag.cli.options import Library, Out
from afb_dag.model.errors import TransientError, UsageError

if TYPE_CHECKING:
    from afb_dag.engine.plan import Plan

_HOST = "127.0.0.1"
_POLL_S = 0.3
_HANDOVER_S = 6
"""The servers of an `afb ui` that was just killed are gone within this."""


def ui(
    library: Library,
    out: Out = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on loopback.")] = 3000,
    watch: Annotated[bool, typer.Option(help="Rebuild what changes. Turn it off to backfill by hand.")] = True,
) -> None:
    """Browse lineage and launch backfills in Dagster, with the sensor and the schedule running."""
    from afb_dag.engine.plan import Plan

    plan = Plan(library, out)
    plan.prepare_output()
    log = plan.layout.log.with_name("ui.log")
    with _only_ui(plan.layout.lock("ui")) as lock:
        if _listening(port):
            raise UsageError("port_in_use", f"Port {port} is in use.", "Give another with `--port`.")
        _prepare_instance(plan, watch)
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.default_int_handler)
        with suppress(KeyboardInterrupt), _servers(plan, port, watch, log, lock) as keeper:
            announced = False
            while keeper.poll() is None:
                if not announced and (announced := _listening(port)):
                    print(f"Dagster is at http://{_HOST}:{port}/asset-groups. Ctrl-C stops it.", flush=True)
                time.sleep(_POLL_S)
            raise TransientError("ui_stopped", "Dagster stopped by itself.", f"See {log}.")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


@contextmanager
def _only_ui(path: Path) -> Iterator[int]:
    """The descriptor of a lock, which holds until every process that inherits it has ended."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _HANDOVER_S
    with path.open("ab") as stream:
        while time.monotonic() < deadline:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(_POLL_S)
            else:
                yield stream.fileno()
                return
    raise UsageError("port_in_use", "The output folder is in use by another `afb ui`.", "Use that one, or stop it.")


def _prepare_instance(plan: "Plan", watch: bool) -> None:
    """No earlier `afb ui` is alive, so neither are the runs that one launched."""
    from afb_dag.assets.ledger import Ledger
    from afb_dag.assets.names import Names
    from afb_dag.resources.dagster_internals import forget_toggles, is_automatic, was_launched
    from afb_dag.resources.instance import open_instance
    from afb_dag.resources.liveness import IN_PROGRESS, end_run, unfinished_runs
    from afb_dag.sensors.observe import observe

    with open_instance(plan.layout) as instance:
        forget_toggles(instance)
        for run in unfinished_runs(instance):
            if run.status in IN_PROGRESS and was_launched(run):
                end_run(instance, run, "`afb ui` was stopped during this run.")
            elif not watch and is_automatic(run):
                instance.report_run_canceled(run, "`afb ui` was started with --no-watch.")
        observe(Ledger(instance, Names()), plan)


@contextmanager
def _servers(plan: "Plan", port: int, watch: bool, log: Path, lock: int) -> Iterator[subprocess.Popen[bytes]]:
    from afb_dag.resources.dagster_internals import DAEMON_MODULE
    from afb_dag.resources.instance import write_workspace

    names = {
        "DAGSTER_HOME": plan.layout.dagster_home,
        "AFB_LIBRARY": plan.library.root,
        "AFB_OUT": plan.layout.out,
        "DAGSTER_DISABLE_TELEMETRY": 1,
        "AFB_WATCH": int(watch),
    }
    python = [sys.executable, "-P", "-m"]
    workspace = ["--workspace", str(write_workspace(plan.layout))]
    commands = [
        [*python, "dagster_webserver", *workspace, "--host", _HOST, "--port", str(port)],
        [*python, DAEMON_MODULE, "run", *workspace],
    ]
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as stream:
        keeper = subprocess.Popen(
            [*python, "afb_dag.cli.keeper", json.dumps(commands)],
            env=os.environ | {name: str(value) for name, value in names.items()},
            cwd=log.parent,
            stdin=subprocess.PIPE,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
            pass_fds=[lock],
        )
    try:
        with keeper:
            yield keeper
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(keeper.pid, signal.SIGKILL)  # The keeper itself may have been killed.
