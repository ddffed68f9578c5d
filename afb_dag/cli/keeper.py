"""Runs the servers of `afb ui` in one process group, and ends that when its standard input closes.

The pipe closes however `afb ui` ends, so no server or run outlives it.
"""

import json
import os
import select
import signal
import subprocess
import sys
import time

_POLL_S = 0.2
_GRACE_S = 4


def main() -> None:
    # A handler is not inherited, as ignoring the signal would be.
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    servers = [subprocess.Popen(command, stdin=subprocess.DEVNULL) for command in json.loads(sys.argv[1])]
    while all(server.poll() is None for server in servers) and not select.select([sys.stdin], [], [], _POLL_S)[0]:
        pass
    os.killpg(0, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_S
    while any(server.poll() is None for server in servers) and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
