"""What building a library costs: cold, with no change, after one edit, and at ten times the size.

    python benchmarks/operation.py WORK_FOLDER [--items 1000] [--snakemake PROGRAM]

The items are distinct tapered blocks, each with an item.yaml. The library of ten times the size is not built: the
built items and their packages are copied under new names, which leaves the same files for a no-change build to check.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import dagster as dg

import afb_dag
from afb_dag.assets.ledger import Ledger
from afb_dag.assets.names import Names
from afb_dag.engine.catalog import update_catalog
from afb_dag.engine.plan import Plan
from afb_dag.engine.publish import package_stamp
from afb_dag.engine.staleness import fingerprint
from afb_dag.engine.state import load_assets, load_states, save_state
from afb_dag.resources.instance import open_instance

AFB = [sys.executable, "-m", "afb_dag"]
FACES = ((1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4))
STEPS = 15
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
)


def make_library(root: Path, count: int) -> Path:
    shutil.rmtree(root, ignore_errors=True)
    for index in range(count):
        x = 50 + index % 40
        y = 30 + index // 40 % 25
        z = 20 + index / 1000
        points = [(a * (x - 3 * c), b * (y - 3 * c), c * z) for a in (0, 1) for b in (0, 1) for c in (0, 1)]
        lines = ["v {} {} {}".format(*point) for point in points] + ["f {} {} {} {}".format(*face) for face in FACES]
        folder = root / f"block{index:05d}"
        folder.mkdir(parents=True)
        (folder / "block.obj").write_text("\n".join(lines))
        (folder / "item.yaml").write_text("unit: mm\nup_axis: Z\nmass: {kg: 0.05}\n")
    return root


def seconds(*command: object, cwd: Path | None = None) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, capture_output=True, cwd=cwd)
    return time.perf_counter() - start


def median(*command: object, cwd: Path | None = None, runs: int = 5) -> float:
    return statistics.median(seconds(*command, cwd=cwd) for _ in range(runs))


def show(label: str, value: float, unit: str = "s") -> float:
    print(f"{label:<58} {value:9.3f} {unit}", flush=True)
    return value


def cold(library: Path, count: int) -> None:
    """The parent's CPU time is the planner and Dagster. The workers' own share is timed with every stage a hit."""
    own = time.process_time()
    start = time.perf_counter()
    assert afb_dag.build(library).ok
    show(f"cold build of {count} items", time.perf_counter() - start)
    parent = show("  planner and Dagster, per item", (time.process_time() - own) / count, "CPU-s")
    children = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    afb_dag.build(library, rehash=True)
    workers = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - children) / count
    show("  keys, reading back the store and publishing, per item", workers, "CPU-s")
    show("  orchestration and store, per item", parent + workers, "CPU-s")


def idle(library: Path, count: int) -> float:
    time.sleep(2)  # The checksum of a file that has only just been written is not remembered.
    seconds(*AFB, "build", library)
    took = show(f"no-change build of {count} items", median(*AFB, "build", library))
    peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *AFB, "build", str(library)])
    show("  peak memory", float(peak), "MB")
    defs = afb_dag.library_definitions(library)
    with open_instance(Plan(library).layout) as instance:
        ticks = []
        for _ in range(3):
            start = time.perf_counter()
            context = dg.build_sensor_context(instance, definitions=defs)
            assert not defs.resolve_sensor_def("afb_library_changes").evaluate_tick(context).run_requests
            ticks.append(time.perf_counter() - start)
    show("  idle sensor tick", statistics.median(ticks))
    return took


def one_edit(library: Path) -> None:
    edits = []
    for grams in range(51, 56):
        (library / "block00000/item.yaml").write_text(f"unit: mm\nup_axis: Z\nmass: {{kg: {grams / 1000}}}\n")
        edits.append(seconds(*AFB, "build", library))
    edit = show("one stated mass edited", statistics.median(edits))
    show(
        "  over `import dagster`",
        edit / show("  `import dagster`", median(sys.executable, "-c", "import dagster")),
        "x",
    )


def snakemake(program: str, folder: Path, count: int) -> float:
    """A chain of steps for each item, with every output already there."""
    rules = [f"rule all:\n    input: expand('out/{{i}}/{STEPS}', i=range({count}))\n"]
    rules += [
        f"rule step{k}:\n    input: 'out/{{i}}/{k - 1}'\n"
        f"    output: 'out/{{i}}/{k}'\n    shell: 'cp {{input}} {{output}}'\n"
        for k in range(1, STEPS + 1)
    ]
    for index in range(count):
        (folder / f"out/{index}").mkdir(parents=True, exist_ok=True)
        for step in range(STEPS + 1):
            (folder / f"out/{index}/{step}").touch()
    (folder / "Snakefile").write_text("\n".join(rules))
    return show(f"Snakemake's no-op, {count} x {STEPS} steps", median(program, "--cores", 1, cwd=folder, runs=3))


def multiply(library: Path, times: int) -> None:
    before = Plan(library)
    layout = before.layout
    originals = {f"{name}_{copy}": name for name in before.items for copy in range(1, times)}
    for name, original in originals.items():
        shutil.copytree(library / original, library / name)
        shutil.copytree(layout.out / "drafts" / original, layout.out / "drafts" / name, copy_function=os.link)
    plan = Plan(library)
    for name, item in plan.items.items():
        original = originals.get(name, name)
        state = before.states[original]
        stamp = package_stamp(layout, "drafts", name)
        files = {path.replace(original, name): checksum for path, checksum in state.files.items()}
        state = replace(state, fingerprint=fingerprint(item, plan.code.of_graph), files=files, package_stamp=stamp)
        save_state(layout, name, state, load_assets(layout, original))
    update_catalog(layout)
    with open_instance(layout) as instance:
        for name, state in load_states(layout).items():
            Ledger(instance, Names()).write(name, built=state.version)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--snakemake", help="the program, installed in an environment of its own")
    arguments = parser.parse_args()
    count = arguments.items
    library = make_library(arguments.folder.resolve() / "library", count)
    cold(library, count)
    no_change = idle(library, count)
    if arguments.snakemake:
        show("  over ours", snakemake(arguments.snakemake, arguments.folder / "snakemake", count) / no_change, "x")
    one_edit(library)
    multiply(library, 10)
    show(f"  over {count} items", idle(library, 10 * count) / no_change, "x")


if __name__ == "__main__":
    main()
