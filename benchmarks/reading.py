"""Times reading, and reading with verification, against trimesh and libigl. All times are CPU time after a warm-up.

python -m benchmarks.reading CORPUS     the corpus objects, by format
python -m benchmarks.reading --large    a generated torus of 100,000 and of 1,000,000 triangles, in each format
"""

import csv
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from afb_dag.model.files import Files
from afb_dag.model.scene import Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry

LARGE_FILES = {"a.obj": "obj", "binary.stl": "stl", "ascii.stl": "stl_ascii", "a.ply": "ply", "a.glb": "glb"}
PEAK_MEMORY = """
import sys, pathlib
from benchmarks.reading import read_and_verify
read_and_verify(pathlib.Path(sys.argv[1]))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def read(path: Path) -> Scene:
    """The whole stage, with the checksum of each file that it opens."""
    settings = SourceSettings(suffix=path.suffix, default_unit="m", default_up_axis="Z")
    return source_geometry(Files.around(path), source=settings).record


def read_and_verify(path: Path) -> None:
    from afb_dag.geometry.canonical import canonical
    from afb_dag.geometry.meshes import scene_surface
    from afb_dag.geometry.verify import verify

    verify(canonical(scene_surface(read(path))))


def peer_read(path: Path) -> object:
    import trimesh

    return trimesh.load(path)


def peer_read_and_test(path: Path) -> None:
    import igl.predicates
    import trimesh

    loaded = peer_read(path)
    # `Scene.to_mesh` would also pack the textures, which is no part of the job.
    meshes = loaded.dump() if isinstance(loaded, trimesh.Scene) else [loaded]
    igl.predicates.find_self_intersections(
        *trimesh.util.append_faces(*zip(*((m.vertices, m.faces) for m in meshes), strict=True))
    )


def cpu_s(function: Callable[[Path], object], path: Path, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(path)
        times.append(time.process_time() - start)
    return min(times)


def corpus_table(corpus: Path) -> None:
    with open(corpus / "index.csv", newline="", encoding="utf-8") as stream:
        paths = [corpus / row["path"] for row in csv.DictReader(stream) if row["group"] == "objects"]
    times = defaultdict(list)
    for path in paths:
        row = [cpu_s(function, path) for function in (read, peer_read, read_and_verify, peer_read_and_test)]
        times[path.suffix.lower().replace("glb", "gltf")].append(row)
    print("format files  read_ms trimesh_ms speed-up  read+verify_ms trimesh+libigl_ms ratio worst_ratio")
    for suffix, rows in sorted(times.items()):
        ours, peer, ours_all, peer_all = 1000 * np.sum(rows, axis=0)
        worst = max(row[2] / row[3] for row in rows)
        print(
            f"{suffix:6} {len(rows):5} {ours:8.0f} {peer:10.0f} {peer / ours:8.1f} "
            f"{ours_all:15.0f} {peer_all:17.0f} {ours_all / peer_all:5.2f} {worst:11.2f}"
        )


def large_table() -> None:
    import trimesh

    print("file        triangles  read_s trimesh_s peak_MB_with_verify")
    for sections in (100, 1000):
        torus = trimesh.creation.torus(1.0, 0.3, major_sections=sections, minor_sections=500)
        for name, kind in LARGE_FILES.items():
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, name)
                torus.export(path, file_type=kind)
                peak_kb = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, path]))
                ours = cpu_s(read, path, 2)
                peer = cpu_s(peer_read, path, 2)
            print(f"{name:11} {len(torus.faces):9,} {ours:7.2f} {peer:9.2f} {peak_kb / 1000:7.0f}", flush=True)


if __name__ == "__main__":
    large_table() if sys.argv[1] == "--large" else corpus_table(Path(sys.argv[1]))
