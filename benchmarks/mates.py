"""Builds each mating pair cold, in a library of its own, and prints each target beside its figure.

    python -m benchmarks.mates CORPUS WORK_FOLDER [--only NAME ...]

A plug's manifest has only its unit, its up axis and one `mates` line. The first build compiles, and is not counted.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import trimesh

from afb_dag.engine.outputs import Outputs
from afb_dag.geometry.manifolds import from_manifold
from afb_dag.simulation.mating.trials import bench_for, screw_run
from benchmarks.mate_pairs import generated_pairs

PLAIN = ("round_4mm_tight", "round_8mm", "rectangular_12mm", "rectangular_16mm_loose", "gear_on_shaft")


@dataclass(frozen=True)
class BuiltPair:
    """`worst_mm` is the farthest from its seat that any run stopped, and infinite where the pair has an error."""

    outputs: Outputs
    cpu_s: float
    hulls: int
    worst_mm: float


def pair_files(corpus: Path, folder: Path) -> dict[str, tuple[Path, Path, str]]:
    """The plug, the socket, and what the mate needs besides `with`."""
    pairs = {name: (corpus / f"mates/{name}/plug.obj", corpus / f"mates/{name}/socket.obj", "") for name in PLAIN}
    folder.mkdir(parents=True, exist_ok=True)
    for name, solids in generated_pairs().items():
        pairs[name] = (folder / f"{name}_plug.obj", folder / f"{name}_socket.obj", "")
        for path, mesh in zip(pairs[name], map(from_manifold, solids), strict=False):
            trimesh.Trimesh(mesh.vertices / 1e3, mesh.faces, process=False).export(path)
    cups = corpus / "contact/ycb_f_cups/mesh.obj", corpus / "contact/ycb_g_cups/mesh.obj"
    nut = corpus / "mates/nut_m16/plug.obj", corpus / "mates/nut_m16/socket.obj"
    return pairs | {"cups": (*cups, ", position_m: lowest"), "nut_m16": (*nut, ", pitch_mm: 2")}


def build_pair(library: Path, plug: Path, socket: Path, keys: str) -> BuiltPair:
    shutil.rmtree(library, ignore_errors=True)
    for name, source, mates in (("plug", plug, f"mates: [{{with: socket{keys}}}]\n"), ("socket", socket, "")):
        (library / name).mkdir(parents=True)
        shutil.copyfile(source, library / name / "mesh.obj")
        (library / name / "item.yaml").write_text(f"unit: m\nup_axis: Z\n{mates}")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "afb_dag", "build", str(library), "--jobs", "1", "--json"]
    items = json.loads(subprocess.run(command, capture_output=True).stdout)["items"]
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    errors = [one["message"] for item in items for one in item["findings"] if one["severity"] == "error"]
    hulls = sum(item["figures"].get("hulls", 0) for item in items)
    worst_mm = np.inf
    figures = " ".join(errors)
    if not errors:
        evidence = json.loads((library / "build/drafts/plug/evidence/mate_trials.json").read_bytes())
        mate = evidence["evidence"]["mates"][0]
        worst_mm = max(abs(run["short_mm"]) for run in mate["runs"])
        figures = f"keeps {mate['kept_share']:.0%}, seats to {worst_mm:.3f} mm"
    print(f"  {library.name:<24} {hulls:>4} hulls {cpu_s:>5.1f} CPU-s  {figures}", flush=True)
    return BuiltPair(Outputs(library / "build"), cpu_s, hulls, worst_mm)


def print_plain(label: str, pairs: list[BuiltPair]) -> None:
    print(
        f"{label}: {sum(pair.worst_mm <= 0.3 for pair in pairs)} of {len(pairs)} seat to 0.3 mm (target all), "
        f"with {geometric_mean(max(pair.hulls, 1) for pair in pairs):.0f} hulls (target 50) "
        f"in {geometric_mean(pair.cpu_s for pair in pairs):.1f} CPU-s (target 10)."
    )


def print_cups(pair: BuiltPair) -> None:
    seat_mm = 1e3 * pair.outputs.record("plug", "mate_paths")[0].socket_from_plug[2, 3]
    print(
        f"Cups: the surfaces allow {seat_mm:.1f} mm upright, and the hulls stop within {pair.worst_mm:.2f} mm of that "
        f"(target 2), with {pair.hulls} hulls (target 138)."
    )


def print_nut(pair: BuiltPair) -> None:
    path = pair.outputs.record("plug", "mate_paths")[0]
    bench = bench_for(path, *(pair.outputs.record(name, "mjcf_model") for name in ("plug", "socket")))
    start = time.process_time()
    advance_m = screw_run(bench, path, np.zeros(6)).advance_m
    share = (time.process_time() - start) / bench.data.time
    print(
        f"Nut: {1e3 * advance_m:.3f} mm a turn (target 2, within 2%), "
        f"at {share:.2f} CPU-s for a simulated second (target 1)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    files = pair_files(arguments.corpus, arguments.folder / "generated")
    build_pair(arguments.folder / "first", *files[PLAIN[0]])
    built = {name: build_pair(arguments.folder / name, *files[name]) for name in arguments.only or files}
    for label, names in (("Corpus", PLAIN), ("Generated", generated_pairs())):
        if pairs := [built[name] for name in names if name in built]:
            print_plain(label, pairs)
    for name, printer in (("cups", print_cups), ("nut_m16", print_nut)):
        if name in built:
            printer(built[name])


if __name__ == "__main__":
    main()
