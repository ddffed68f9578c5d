"""Approximate convex decomposition of any triangle mesh."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import sample_surface
from afb_dag.model.arrays import Floats, Mesh


def decompose(vertices: ArrayLike, faces: ArrayLike, tolerance: float) -> list[Floats]:
    """The vertices of convex hulls that follow the mesh to about the tolerance."""
    mesh = Mesh(np.asarray(vertices, dtype=np.float64), np.asarray(faces, dtype=np.int64))
    queries = MeshQueries(mesh)
    pending, hulls = [np.vstack([mesh.vertices[:: 1 + len(mesh.vertices) // 9000], sample_surface(mesh, 12000)[0]])], []
    while pending:
        points = pending.pop(0)
        corners = _few_corners(points, tolerance)
        probes = sample_surface(hull_mesh(corners), 200)[0]
        depth = np.where(queries.contains(probes), 0.0, queries.distance(probes))
        if depth.max() < 0.8 * tolerance or len(points) < 30 or len(hulls) + len(pending) > 60:
            hulls.append(corners)
            continue
        along = points[:, np.ptp(points, axis=0).argmax()]
        lower = along < (along.min() + along.max()) / 2
        pending += [points[lower], points[~lower]]
    return hulls


def _few_corners(points: Floats, tolerance: float) -> Floats:
    thinnest = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    if np.ptp(points @ thinnest) < tolerance / 100:
        points = np.vstack([points + thinnest * tolerance / 40, points - thinnest * tolerance / 40])
    points = hull_mesh(points).vertices
    if len(points) <= 32:
        return points
    chosen = list(dict.fromkeys((points @ np.random.default_rng(0).normal(size=(3, 14))).argmax(axis=0)))
    chosen += [int((points @ thinnest).argmax()), int((points @ thinnest).argmin())]
    while len(chosen) < 32:
        planes = ConvexHull(points[chosen], qhull_options="QJ").equations
        chosen.append(int((points @ planes[:, :3].T + planes[:, 3]).max(axis=1).argmax()))
    return hull_mesh(points[chosen]).vertices
