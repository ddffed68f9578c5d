import os
import subprocess
import sys

import pytest

from tests.libraries import write

MODULE = "from afb_dag.geometry.compiling import compiled\n\n@compiled\ndef double(x):\n    return 2 * x\n"


@pytest.mark.parametrize("spare", ["spare", "blocked/spare"])
def test_code_compiles_where_neither_its_folder_nor_a_home_can_be_written(tmp_path, spare):
    # A file in place of a folder stops even root.
    write(tmp_path, {"doubling.py": MODULE, "__pycache__": "", "blocked": ""})
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "blocked/folder"))
    environment = os.environ | nowhere | {"AFB_SPARE_CACHE": str(tmp_path / spare)}
    command = [sys.executable, "-c", "import doubling; print(doubling.double(21))"]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "42\n"
    assert bool(list(tmp_path.rglob("*.nbi"))) == (spare == "spare")


def test_of_processes_that_need_a_function_at_once_only_one_compiles_it(tmp_path):
    write(tmp_path, {"doubling.py": MODULE})
    script = "from doubling import double; print(flush=True); input(); double(21); print(len(double.stats.cache_hits))"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "cwd": tmp_path}
    processes = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    assert sorted(int(process.communicate()[0]) for process in processes) == [0, 1]
