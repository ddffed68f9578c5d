"""Builds stock robots and growing mechanisms cold, and times a MuJoCo step of each package against its source's.

    python -m benchmarks.robots CORPUS WORK_FOLDER [robots] [growth]

CORPUS holds an index.csv whose group `robots` names the robots. They get only their unit and up axis. Each is built
by a command of its own, whose CPU time includes starting Python and Dagster.
"""

import argparse
import shutil
import time
from pathlib import Path

import mujoco
import numpy as np
from scipy.stats import gmean

from benchmarks.cabinet import build
from benchmarks.corpus import make_library
from tests.physics.articulation.robots import chain_urdf, keyboard_urdf

STEPS = 500
PANDA_S = 14.4
"""A tenth of what version 0.1.0 took."""
GROWTH = {"keyboard": (keyboard_urdf, 12, 115), "chain": (chain_urdf, 5, 50)}


def step_us(model: mujoco.MjModel) -> float:
    """At rest within the limits, without gravity, so that nothing comes into contact."""
    data = mujoco.MjData(model)
    model.opt.gravity[:] = 0
    for joint in np.flatnonzero(model.jnt_limited):
        data.qpos[model.jnt_qposadr[joint]] = np.clip(0, *model.jnt_range[joint])
    times = []
    for _ in range(5):
        started = time.process_time()
        mujoco.mj_step(model, data, STEPS)
        times.append(time.process_time() - started)
    return min(times) / STEPS * 1e6


def source_model(path: Path) -> mujoco.MjModel | None:
    """None where MuJoCo cannot open the source, as with `package://` paths."""
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compiler.balanceinertia = True
        return spec.compile()
    except ValueError:
        return None


def robots(corpus: Path, folder: Path) -> None:
    times = []
    drafts = 0
    names = make_library(corpus, folder / "all", ["robots"])
    for name in names:
        item_folder = Path(shutil.move(folder / "all" / name, folder / name / name))
        item, cpu_s, _ = build(folder / name)
        times.append(cpu_s)
        drafts += item["status"] == "draft"
        line = f"{name:<12} {item['status']:<8} {cpu_s:5.1f} CPU-s {item['figures'].get('hulls', 0):4} hulls"
        line += f" (target {PANDA_S} CPU-s)" * (name == "panda")
        source = source_model(item_folder / (item_folder / "item.yaml").read_text().split()[1])
        if source and item["mjcf"]:
            ratio = step_us(mujoco.MjModel.from_xml_path(item["mjcf"])) / step_us(source)
            line += f"; a step takes {ratio:.1f} times the source's (target 3)"
        print(line, flush=True)
    print(f"{drafts} of {len(names)} are drafts (target all)")
    print(f"Geometric mean {gmean(times):.1f} CPU-s (target 15), and at most {max(times):.1f} (target 60)")


def growth(folder: Path) -> None:
    for name, (write, *counts) in GROWTH.items():
        times = []
        for count in counts:
            library = folder / f"{name}_{count}"
            library.mkdir()
            (library / f"{name}.urdf").write_text(write(count))
            item, cpu_s, _ = build(library)
            times.append(cpu_s)
            print(f"{name} of {count} joints: {item['status']}, {cpu_s:.1f} CPU-s", flush=True)
        print(f"{name}: {times[1] / times[0]:.1f} times the time (target 15)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("parts", nargs="*", default=["robots", "growth"])
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    if "robots" in arguments.parts:
        robots(arguments.corpus, arguments.folder)
    if "growth" in arguments.parts:
        growth(arguments.folder)


if __name__ == "__main__":
    main()
