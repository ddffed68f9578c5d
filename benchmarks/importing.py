"""CPU time to read each USD, URDF and MJCF of a corpus beside the usual loader, and to run `afb check` on it.

python benchmarks/importing.py CORPUS [--check]
"""

import csv
import logging
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mujoco
import yourdfpy

from afb_dag.checks.inspection.judge import check
from afb_dag.formats.reading import read_file
from afb_dag.formats.urdf.read.paths import locate
from afb_dag.model.files import Files


def least_time(action: Callable[[], object], repeats: int) -> float:
    """The first call is not counted: it pays for imports."""
    times = []
    for _ in range(repeats + 1):
        mujoco.mj_clearCache(mujoco.mj_getCache())
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times[1:])


def peer(path: Path) -> Callable[[], object] | None:
    if path.suffix == ".xml":
        return partial(mujoco.MjModel.from_xml_path, str(path))
    if path.suffix != ".urdf":
        return None
    files = Files(path.parent, checksum=lambda _: "")
    return partial(
        yourdfpy.URDF.load,
        str(path),
        filename_handler=lambda fname: str(locate(fname, ".", files)[0]),
        load_collision_meshes=True,
        build_collision_scene_graph=True,
    )


def main(corpus: Path, with_check: bool) -> None:
    logging.disable(logging.WARNING)
    with open(corpus / "index.csv", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["group"] in ("usd", "articulated")]
    print("| Item | Read, ms | yourdfpy or MuJoCo, ms |" + " Check, s | Verdict |" * with_check)
    for row in rows:
        path = corpus / row["path"]
        ours = least_time(partial(read_file, path, Files.around(path)), 3)
        theirs = peer(path)
        cells = [row["name"], f"{1e3 * ours:.0f}", f"{1e3 * least_time(theirs, 3):.0f}" if theirs else ""]
        if with_check:
            start = time.process_time()
            verdict = "passed" if check(path).passed else "failed"
            cells += [f"{time.process_time() - start:.1f}", verdict]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), "--check" in sys.argv)
