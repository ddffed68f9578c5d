"""Measures mass integration: its error and speed beside trimesh, and shells beside counted points.

python -m benchmarks.mass [SCAN.obj ...]

Each scan, in metres, adds a row for its 1 mm and 3 mm shells.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.repair.solidify import repair
from afb_dag.model.arrays import Mesh
from afb_dag.physics.mass.integrate import enclosed
from afb_dag.physics.mass.volumes import shell

POINTS = 400_000


def as_mesh(mesh: trimesh.Trimesh) -> Mesh:
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces))


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def accuracy() -> None:
    sides = np.array([0.1, 0.2, 0.3])
    turn = rotation_from_quaternion([1, 2, 3, 4])
    exact = turn @ np.diag((sides**2).sum() - sides**2) @ turn.T * sides.prod() / 12
    for distance in (0.0, 1e3, 1e5):
        mesh = transform_mesh(
            frame(turn, distance * np.array([0.8, -0.48, 0.36])), as_mesh(trimesh.creation.box(sides))
        )
        tensors = enclosed(mesh).inertia_kg_m2, trimesh.triangles.mass_properties(mesh.vertices[mesh.faces]).inertia
        ours, theirs = (np.abs(tensor - exact).max() / exact.max() for tensor in tensors)
        print(f"box {distance:g} m from the origin: tensor error {ours:.0e}, trimesh {theirs:.0e}")


def speed() -> None:
    for subdivisions in (5, 8):
        mesh = as_mesh(trimesh.creation.icosphere(subdivisions))
        ours = cpu_seconds(lambda mesh=mesh: enclosed(mesh))
        theirs = cpu_seconds(lambda mesh=mesh: trimesh.triangles.mass_properties(mesh.vertices[mesh.faces]))
        print(f"{len(mesh.faces)} triangles: {ours * 1e3:.1f} ms, trimesh {theirs * 1e3:.1f} ms")


def shells(path: Path) -> None:
    solid = repair(as_mesh(trimesh.load_mesh(path))).solid
    low = solid.mesh.vertices.min(axis=0)
    high = solid.mesh.vertices.max(axis=0)
    points = np.random.default_rng(0).uniform(low, high, (POINTS, 3))
    queries = MeshQueries(solid.mesh)
    inside = points[queries.contains(points)]
    depths = queries.distance(inside)
    for wall_m in (0.001, 0.003):
        found = shell(solid, np.eye(4), wall_m)
        counted = inside[depths < wall_m]
        volume = found.mass_kg / (len(counted) / POINTS * (high - low).prod()) - 1
        moments = np.trace(found.inertia_kg_m2) / found.mass_kg / (2 * counted.var(axis=0).sum()) - 1
        print(f"{path.parent.name}, {wall_m * 1e3:g} mm wall: volume {volume:+.1%}, moments per kg {moments:+.1%}")


if __name__ == "__main__":
    accuracy()
    speed()
    for scan in sys.argv[1:]:
        shells(Path(scan))
