"""`afb ui`."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from afb_dag.cli.options import Library, Out

_HOST = "127.0.0.1"
_GRACE_S = 15
_POLL_S = 0.3


def ui(
    library: Library,
    out: Out = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on loopback.")] = 3000,
    watch: Annotated[bool, typer.Option(help="Rebuild what changes. Turn it off to backfill by hand.")] = True,
) -> None:
    """Browse lineage and launch backfills in Dagster, with the sensor and the schedule running."""
    from afb_dag.engine.plan import Plan
    from afb_dag.model.errors import TransientError, UsageError

    plan = Plan(library, out)
    if _listening(port):
        raise UsageError("port_in_use", f"Port {port} is in use.", "Give another with `--port`.")
    plan.prepare_output()

    from afb_dag.assets.reporter import sync_partitions
    from afb_dag.resources.dagster_internals import DAEMON_MODULE
    from afb_dag.resources.instance import open_instance, write_workspace

    with open_instance(plan.layout) as instance:
        sync_partitions(instance, plan)
    home = plan.layout.dagster_home
    log = plan.layout.log.with_name("ui.log")
    names = {
        "DAGSTER_HOME": home,
        "AFB_LIBRARY": plan.library.root,
        "AFB_OUT": plan.layout.out,
        "DAGSTER_DISABLE_TELEMETRY": 1,
        "AFB_WATCH": int(watch),
    }
    environment = os.environ | {name: str(value) for name, value in names.items()}
    workspace = ["--workspace", str(write_workspace(plan.layout))]
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        servers = [
            _start(stack, ["dagster_webserver", *workspace, "--host", _HOST, "--port", str(port)], environment, log),
            _start(stack, [DAEMON_MODULE, "run", *workspace], environment, log),
        ]
        announced = False
        while all(server.poll() is None for server in servers):
            if not announced and (announced := _listening(port)):
                print(f"Dagster is at http://{_HOST}:{port}/asset-groups. Ctrl-C stops it.", flush=True)
            time.sleep(_POLL_S)
        raise TransientError("ui_stopped", "Dagster stopped by itself.", f"See {log}.")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _start(stack: ExitStack, command: list[str], environment: dict[str, str], log: Path) -> subprocess.Popen[bytes]:
    """A server in a process group of its own, which holds its code servers and runs too."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as stream:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", *command],
            env=environment,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    stack.callback(_stop, server)
    return server


def _stop(server: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired, KeyboardInterrupt):
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(_GRACE_S)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
