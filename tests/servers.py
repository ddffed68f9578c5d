"""Real programs on loopback, for the tests that need them."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest


def program(name, *patterns):
    """A program's path. Without it the test is skipped, except in CI, which installs them all."""
    path = shutil.which(name) or next((found for pattern in patterns for found in glob.glob(pattern)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition}"
        time.sleep(0.2)
    return value


def build_workers(pid=None):
    """Our worker processes below a process. Its other children may end while they are looked at."""
    workers = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            workers += [child] if "afb_dag.engine.worker" in child.cmdline() else []
    return workers


@contextmanager
def running(command, log, port=None, **options):
    """A program in a process group of its own, which is gone afterwards."""
    with open(log, "ab") as stream:
        process = subprocess.Popen(
            list(map(str, command)), stdout=stream, stderr=stream, start_new_session=True, **options
        )
    try:
        if port:
            wait_for(lambda: process.poll() is not None or listening(port))
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        for number in (signal.SIGINT, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(40)


@contextmanager
def browser_page(**options):
    """A page in headless Chromium that can reach only files and loopback. `page.errors` lists its script errors."""
    executable = program("chromium")
    sync_api = pytest.importorskip("playwright.sync_api")
    flags = [
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--enable-unsafe-swiftshader",
    ]
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=flags)
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}} | options)
        page.set_default_timeout(180_000)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        browser.close()
