"""A worker process: jobs come on standard input, and progress goes out on what was standard output."""

import errno
import faulthandler
import gc
import json
import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TextIO

from afb_dag.engine.code import Code, load_code
from afb_dag.engine.item_build import build_item
from afb_dag.engine.jobs import ItemJob
from afb_dag.model.errors import AfbError, TransientError

_COLLECTION_THRESHOLD = 50_000
"""The default spends a fifth of the time of large imports on collecting garbage."""
_SUPERVISOR_GRACE_S = 10


def main() -> None:
    # Native libraries print to descriptor 1, so the channel moves away from it.
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the supervisor stops us, and sees no crash.
    faulthandler.enable()
    gc.set_threshold(_COLLECTION_THRESHOLD)
    code = load_code(Path(sys.argv[1]))
    for line in sys.stdin.buffer:
        job = ItemJob.from_line(line)
        error = _attempt(job, code, channel)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()
        print(json.dumps(["done", vars(error.finding) if error else None]), file=channel)
    os._exit(0)  # Unloading the native libraries takes longer than a small item does.


def _attempt(job: ItemJob, code: Code, channel: TextIO) -> AfbError | None:
    try:
        build_item(job, code, partial(_emit, channel, job))
    except MemoryError:
        return TransientError(
            "out_of_memory", "The worker ran out of memory.", "Use fewer `--jobs`, or a smaller mesh."
        )
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return TransientError("disk_full", "The disk is full.", "Free some space, for example with `afb gc`.")
        return TransientError(
            "file_error", f"A file could not be read or written: {error}.", "Check it and build again."
        )
    except AfbError as error:
        return error
    return None


def _emit(channel: TextIO, job: ItemJob, event: str, asset: str) -> None:
    # The supervisor stops a worker that hangs. If it has been killed, this frees the item's lock instead.
    faulthandler.dump_traceback_later(job.step_timeout_s + _SUPERVISOR_GRACE_S, exit=True)
    print(json.dumps([event, asset]), file=channel)


if __name__ == "__main__":
    main()
