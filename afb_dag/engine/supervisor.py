"""Runs jobs in one worker process, and outlives its crash, hang or excess of memory."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from afb_dag.engine.jobs import ItemJob, WorkerEvent
from afb_dag.engine.layout import OutputLayout
from afb_dag.model.errors import TransientError

_POLL_S = 0.25
_READ_BYTES = 65536
_BYTES_PER_GB = 1e9
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "IGL_NUM_THREADS",
        "PXR_WORK_THREAD_LIMIT",
    ),
    "1",
)
_NO_WINDOWS = {"MUJOCO_GL": "disable"}


class Supervisor:
    """The process starts with the first job, and again after each failure."""

    def __init__(self, layout: OutputLayout) -> None:
        self._layout = layout
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""

    def run(self, job: ItemJob, on_event: Callable[[WorkerEvent, str], None]) -> TransientError | None:
        """Returns once the worker has saved the item's state, or with the reason why it could not."""
        try:
            process = self._process = self._process or self._start()
            assert process.stdin is not None
            with suppress(BrokenPipeError):
                process.stdin.write(job.to_line())
                process.stdin.flush()
            began = time.monotonic()
            while True:
                event, detail = json.loads(self._read_line(process, job, began + job.step_timeout_s))
                if event != "working":
                    began = time.monotonic()
                if event == "done":
                    return TransientError(detail["code"], detail["message"], detail["remedy"]) if detail else None
                on_event(event, detail)
        except TransientError as error:
            self.stop()
            return error
        except OSError as error:
            return TransientError("file_error", f"A worker could not start: {error}.", "Check it and build again.")

    def stop(self) -> None:
        """Ends the worker, and any program that it started."""
        process = self._process
        self._process = None
        self._unread = b""
        if process:
            import psutil

            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            with suppress(BrokenPipeError), process:
                pass

    def _start(self) -> subprocess.Popen[bytes]:
        self._layout.log.parent.mkdir(parents=True, exist_ok=True)
        with self._layout.log.open("ab") as log:
            return subprocess.Popen(
                # -P keeps the working folder, which may be the user's library, off the import path.
                [sys.executable, "-P", "-m", "afb_dag.engine.worker", self._layout.code_cache],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._layout.log.parent,
                env=os.environ
                | _ONE_THREAD
                | _NO_WINDOWS
                | {"AFB_SPARE_CACHE": str(self._layout.state / "numba")}
                | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )

    def _read_line(self, process: subprocess.Popen[bytes], job: ItemJob, deadline: float) -> bytes:
        assert process.stdout is not None
        while b"\n" not in self._unread:
            if select.select([process.stdout], [], [], _POLL_S)[0]:
                data = os.read(process.stdout.fileno(), _READ_BYTES)
                if not data:
                    raise self._death(process.wait())
                self._unread += data
            elif time.monotonic() > deadline:
                raise TransientError(
                    "step_timed_out",
                    f"A step took longer than {job.step_timeout_s:g} s and was stopped.",
                    "Build again, or raise `workers.step_timeout_s` in library.yaml.",
                )
            elif _resident_bytes(process.pid) > job.memory_gb * _BYTES_PER_GB:
                raise TransientError(
                    "out_of_memory",
                    f"A step needed more than {job.memory_gb:g} GB and was stopped.",
                    "Use a smaller mesh, or raise `workers.memory_gb` in library.yaml.",
                )
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _death(self, code: int) -> TransientError:
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return TransientError("worker_died", f"The worker died ({cause}).", f"Build again; see {self._layout.log}.")


def _resident_bytes(pid: int) -> int:
    import psutil

    with suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0
