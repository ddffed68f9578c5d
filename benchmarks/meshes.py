"""Times verification and repair on the corpus, and on generated meshes of growing size.

python -m benchmarks.meshes CORPUS
"""

import csv
import multiprocessing
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import igl.predicates
import manifold3d
import numpy as np

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.intersections import self_intersections
from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.meshes import body_surface, concatenate
from afb_dag.geometry.render.drawing import Painted, render
from afb_dag.geometry.repair.solidify import repair
from afb_dag.geometry.triangles import shape_measures
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Mesh
from afb_dag.model.files import Files
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry


def cpu_s(function: Callable[..., object], *args: object) -> float:
    start = time.process_time()
    function(*args)
    return time.process_time() - start


def sphere(triangles: int) -> Mesh:
    return from_manifold(manifold3d.Manifold.sphere(1.0, 4 * round(np.sqrt(triangles / 8))))


def scan(triangles: int) -> Mesh:
    """A sphere with a hole per thousand triangles, and a fold per ten thousand."""
    whole = sphere(triangles)
    rng = np.random.default_rng(0)
    spacing = np.sqrt(8 * np.pi / triangles)
    folded = rng.random((len(whole.vertices), 1)) < 2e-4
    vertices = whole.vertices + folded * rng.normal(0, 2 * spacing, whole.vertices.shape)
    return Mesh(vertices, whole.faces[rng.random(len(whole.faces)) > 1e-3])


def pile(triangles: int) -> Mesh:
    """Boxes that each overlap a few others."""
    count = triangles // 12
    box = hull_mesh(np.indices((2, 2, 2)).reshape(3, -1).T.astype(float))
    lows = np.random.default_rng(0).random((count, 3)) * (4 * count) ** (1 / 3)
    return concatenate(Mesh(box.vertices + low, box.faces) for low in lows)


def corpus_table(corpus: Path) -> None:
    with open(corpus / "index.csv", newline="", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["group"] in ("objects", "articulated", "usd")]
    totals: dict[str, Counter[str]] = {row["group"]: Counter() for row in rows}
    for row in rows:
        path = corpus / row["path"]
        total = totals[row["group"]]
        settings = SourceSettings(suffix=path.suffix, default_unit=row["unit"], default_up_axis=row["up_axis"])
        for body in source_geometry(Files(corpus, row["path"]), source=settings).record.bodies:
            if not body.parts:
                continue
            mesh = canonical(body_surface(body))
            start = time.process_time()
            repaired = repair(mesh, up=body.item_from_body[2, :3])
            repair_s = time.process_time() - start
            total.update({done.kind for done in repaired.repairs} or {"unchanged"})
            total.update(bodies=1, solids=repaired.solid is not None, repair_s=repair_s)
            total["slowest_s"] = max(total["slowest_s"], repair_s)
            total["verify_s"] += cpu_s(verify, mesh)
            total["intersections_s"] += cpu_s(self_intersections, mesh, shape_measures(mesh)[2])
            total["libigl_s"] += cpu_s(igl.predicates.find_self_intersections, mesh.vertices, mesh.faces)
            total["render_s"] += cpu_s(render, [Painted(mesh)])
    for group, total in totals.items():
        print(group, {name: round(value, 2) for name, value in sorted(total.items())})


def scaling_row(make: Callable[[int], Mesh], triangles: int) -> str:
    repair(scan(2_000))
    mesh = make(triangles)
    start = time.process_time()
    repaired = repair(mesh)
    seconds = time.process_time() - start
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    kinds = " ".join(done.kind for done in repaired.repairs) if repaired.solid else "NO SOLID"
    return f"{make.__name__:7}{len(mesh.faces):10,} triangles{seconds:7.2f} s{peak_gb:6.2f} GB  {kinds}"


def main() -> None:
    cases = [(make, size) for make in (sphere, scan) for size in (100_000, 1_000_000)] + [(pile, 6_000), (pile, 60_000)]
    # A fresh process for each, so that its peak memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for case in cases:
            print(pool.submit(scaling_row, *case).result(), flush=True)
    repair(scan(2_000))
    corpus_table(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
