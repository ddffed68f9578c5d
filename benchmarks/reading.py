"""Times reading against trimesh, libigl and yourdfpy. All times are CPU time after a warm-up.

python -m benchmarks.reading CORPUS     the corpus objects, by format, also with verification
python -m benchmarks.reading --large    a generated torus in each mesh format, and a robot of 1,000 links
python -m benchmarks.reading --memory   the peak memory of reading and verifying a million triangles

`load` is `trimesh.load` alone. `same job` adds what our stage does too: the file's checksum, the nodes' transforms,
the turn to Z up and the bounding box. The target is a ratio of at most 1 to the same job.
"""

import csv
import io
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from afb_dag.formats.units import Z_UP_FROM
from afb_dag.geometry.frames import frame
from afb_dag.model.files import Files, file_sha256
from afb_dag.model.scene import Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry

LARGE_FILES = {
    "plain.glb": (1000, {"include_normals": False}),
    "normals.glb": (1000, {"include_normals": True}),
    "binary.stl": (1000, {}),
    "binary.ply": (1000, {}),
    "ascii.stl": (100, {"file_type": "stl_ascii"}),
    "ascii.ply": (200, {"encoding": "ascii"}),
    "a.obj": (200, {}),
    "a.off": (200, {}),
    "a.dae": (200, {}),
    "a.3mf": (200, {}),
}
"""Thousands of triangles, and trimesh's options for the export."""
LINKS = 1000
URDF_LINK = (
    '<link name="l{own}"><visual><geometry><box size="0.1 0.1 0.1"/></geometry></visual><inertial><mass value="1"/>'
    '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link><joint name="j{own}" type="revolute">'
    '<parent link="l{parent}"/><child link="l{own}"/><origin xyz="0.2 0 0" rpy="0 0 1"/><axis xyz="0 0 1"/>'
    '<limit lower="-1" upper="1" effort="1" velocity="1"/></joint>'
)
SDF_LINK = (
    '<link name="l{own}"><pose relative_to="l{parent}">0.2 0 0 0 0 1</pose><visual name="v"><geometry><box>'
    "<size>0.1 0.1 0.1</size></box></geometry></visual><inertial><mass>1</mass><inertia><ixx>1</ixx></inertia>"
    '</inertial></link><joint name="j{own}" type="revolute"><parent>l{parent}</parent><child>l{own}</child><axis>'
    "<xyz>0 0 1</xyz><limit><lower>-1</lower><upper>1</upper></limit></axis></joint>"
)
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


def peer_same_job(path: Path) -> object:
    import trimesh

    file_sha256(path)
    scene = trimesh.load_scene(path, process=False)
    turn = frame(Z_UP_FROM["Y" if path.suffix in (".gltf", ".glb") else "Z"])
    boxes = []
    for node in scene.graph.nodes_geometry:
        placed, name = scene.graph[node]
        # A copy of the whole mesh would copy its textures too.
        stored = scene.geometry[name]
        normals = stored._cache["vertex_normals"]
        mesh = trimesh.Trimesh(stored.vertices, stored.faces, vertex_normals=normals, process=False)
        boxes.append(mesh.apply_transform(turn @ placed).bounds)
    return boxes


def peer_read_robot(path: Path) -> object:
    """With no library for SDFormat on PyPI, yourdfpy reads the same robot as a URDF."""
    import yourdfpy
    from xacrodoc import XacroDoc

    if path.suffix == ".xacro":
        return yourdfpy.URDF.load(io.StringIO(XacroDoc.from_file(path).to_urdf_string()), mesh_dir="")
    return yourdfpy.URDF.load(str(path.with_suffix(".urdf")))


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
        functions = (read, peer_read, peer_same_job, read_and_verify, peer_read_and_test)
        times[path.suffix.lower().replace("glb", "gltf")].append([cpu_s(function, path) for function in functions])
    print("format files  read_ms load_ms same_job_ms ratio  read+verify_ms trimesh+libigl_ms ratio worst_ratio")
    for suffix, rows in sorted(times.items()):
        ours, load, peer, ours_all, peer_all = 1000 * np.sum(rows, axis=0)
        worst = max(row[3] / row[4] for row in rows)
        print(
            f"{suffix:6} {len(rows):5} {ours:8.0f} {load:7.0f} {peer:11.0f} {ours / peer:5.2f} "
            f"{ours_all:15.0f} {peer_all:17.0f} {ours_all / peer_all:5.2f} {worst:11.2f}"
        )


def write_torus(path: Path, thousands: int, options: dict[str, object]) -> None:
    import trimesh

    trimesh.creation.torus(1.0, 0.3, major_sections=thousands, minor_sections=500).export(path, **options)


def write_robots(folder: Path) -> list[Path]:
    def links(link: str) -> str:
        return "".join(link.format(own=own, parent=own // 2) for own in range(1, LINKS))

    robot = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="l0"/>{}</robot>'
    macro = f'<xacro:macro name="m" params="n p">{URDF_LINK.format(own="${n}", parent="${p}")}</xacro:macro>'
    texts = {
        "robot.urdf": robot.format(links(URDF_LINK)),
        "robot.xacro": robot.format(macro + links('<xacro:m n="{own}" p="{parent}"/>')),
        "robot.sdf": f'<sdf version="1.9"><model name="r"><link name="l0"/>{links(SDF_LINK)}</model></sdf>',
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in texts]


def large_table(folder: Path) -> None:
    print("file        triangles read_ms load_ms same_job_ms ratio")
    for name, (thousands, options) in LARGE_FILES.items():
        write_torus(folder / name, thousands, options)
        ours, load, peer = (1000 * cpu_s(function, folder / name) for function in (read, peer_read, peer_same_job))
        print(f"{name:11} {1000 * thousands:9,} {ours:7.0f} {load:7.0f} {peer:11.0f} {ours / peer:5.2f}", flush=True)
    print("file            links read_ms yourdfpy_ms ratio")
    for path in write_robots(folder):
        ours, peer = (1000 * cpu_s(function, path, 2) for function in (read, peer_read_robot))
        print(f"{path.name:11} {LINKS:9,} {ours:7.0f} {peer:11.0f} {ours / peer:5.2f}", flush=True)


def memory_table(folder: Path) -> None:
    for name, (_, options) in LARGE_FILES.items():
        write_torus(folder / name, 1000, options)
        peak_kb = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, folder / name]))
        print(f"{name:11} {peak_kb / 1000:7.0f} MB", flush=True)


if __name__ == "__main__":
    if table := {"--large": large_table, "--memory": memory_table}.get(sys.argv[1]):
        with tempfile.TemporaryDirectory() as scratch:
            table(Path(scratch))
    else:
        corpus_table(Path(sys.argv[1]))
