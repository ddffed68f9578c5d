"""Runs the other decomposers on the corpus objects, one thread each, and keeps their slow results in a folder."""

import csv
import multiprocessing
import os
import resource
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

PEERS = ("coacd", "miniacd", "vhacd")
CPU_LIMIT_S = {"coacd": 400, "miniacd": 60, "vhacd": 60}
METRES = {"m": 1.0, "mm": 0.001, "in": 0.0254}


@dataclass(frozen=True)
class CorpusObject:
    """`held_out` marks every second object of the index, on which nothing is tuned."""

    name: str
    held_out: bool
    vertices: np.ndarray
    faces: np.ndarray


@dataclass(frozen=True)
class Run:
    """No hulls means that a peer crashed or ran out of time."""

    cpu_s: float
    hulls: list[np.ndarray]


def corpus_objects(corpus: Path) -> list[CorpusObject]:
    """Welded, in metres with Z up. Welding spares CoACD its remeshing of meshes that are closed."""
    with (corpus / "index.csv").open(newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["group"] == "objects"]
    objects = []
    for number, row in enumerate(rows):
        mesh = trimesh.load_scene(corpus / row["path"], skip_materials=True).to_mesh()
        points = mesh.vertices * METRES[row["unit"]]
        if row["up_axis"] == "Y":
            points = points[:, [0, 2, 1]] * [1, -1, 1]
        vertices, index = np.unique(points, axis=0, return_inverse=True)
        objects.append(CorpusObject(row["name"], number % 2 == 1, vertices, index.reshape(-1)[mesh.faces]))
    return objects


def stored_run(peer: str, name: str, cache: Path) -> Run | None:
    path = cache / f"{name}.{peer}.npz"
    if not path.exists():
        return None
    with np.load(path) as stored:
        return Run(float(stored["cpu_s"]), [stored[key] for key in stored.files if key != "cpu_s"])


def run_peer(peer: str, item: CorpusObject, cache: Path) -> None:
    """Run a peer at its defaults unless its result is stored. A process of its own survives aborts and hangs."""
    path = cache / f"{item.name}.{peer}.npz"
    if path.exists():
        return
    os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    process = multiprocessing.get_context("spawn").Process(target=_store, args=(peer, item, path))
    process.start()
    process.join()
    if not path.exists():
        np.savez(path, cpu_s=np.nan)


def _store(peer: str, item: CorpusObject, path: Path) -> None:
    import coacd
    import miniacd
    import vhacdx

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_S[peer],) * 2)
    coacd.set_log_level("off")
    start = time.process_time()
    if peer == "coacd":
        hulls = [points for points, _ in coacd.run_coacd(coacd.Mesh(item.vertices, item.faces))]
    elif peer == "miniacd":
        parts = miniacd.run(miniacd.Mesh(item.vertices, item.faces.astype(np.uint32)), print=False)
        hulls = [np.array(part.convex_hull().vertices()) for part in parts]
    else:
        faces = np.column_stack([np.full(len(item.faces), 3), item.faces]).astype(np.uint32).ravel()
        hulls = [points for points, _ in vhacdx.compute_vhacd(item.vertices, faces, asyncACD=False)]
    np.savez(path, *hulls, cpu_s=time.process_time() - start)
