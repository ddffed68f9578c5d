"""Weighted averages of the distance from one surface to another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.meshes import area_vectors, face_areas, loose_mesh, sample_surface
from afb_dag.geometry.spatial.polytope import plane_heights
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference

SAMPLES = 3000


@dataclass(frozen=True)
class Averages:
    """The weighted mean-square distance, its root, and the weighted mean angle between the two surfaces."""

    mean_square_m2: float
    rms_m: float
    normal_error_deg: float


def averages(start: Reference, other_surface: Reference, regions: Sequence[tuple[Floats, float]]) -> Averages:
    """The average over `start`. A region is its planes and its weight; where two overlap, the earlier one counts.

    Each region has samples of its own, so a small one with a large weight is measured as well as the rest.
    """
    weights = []
    distances = []
    angles = []
    earlier: list[Floats] = []
    for planes, weight in (*regions, (EVERYWHERE, 1.0)):
        mesh = loose_mesh(start.within(planes))
        if (area := face_areas(mesh).sum()) > 0:
            points, faces = sample_surface(mesh, SAMPLES if planes is EVERYWHERE else SAMPLES // 4)
            distance, nearest = other_surface.nearest(points)
            own = np.all([plane_heights(other, points) > 0 for other in earlier], axis=0) * np.ones(len(points))
            cosines = np.einsum("nd,nd->n", _normals(mesh, faces), _normals(other_surface.mesh, nearest))
            weights.append(own * weight * area / len(points))
            distances.append(distance * start.scaling.size)
            angles.append(np.degrees(np.arccos(np.minimum(np.abs(cosines), 1.0))))
        earlier.append(planes)
    shares = np.concatenate(weights) / np.concatenate(weights).sum()
    mean_square = float(shares @ np.concatenate(distances) ** 2)
    return Averages(mean_square, float(np.sqrt(mean_square)), float(shares @ np.concatenate(angles)))


def _normals(mesh: Mesh, faces: Ints) -> Floats:
    return normalised(area_vectors(Mesh(mesh.vertices, mesh.faces[faces])))
