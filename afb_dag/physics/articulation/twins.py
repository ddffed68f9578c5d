"""Links that are the same shape, turned or mirrored, as the limbs of a robot are."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.linalg import orthogonal_procrustes

from afb_dag.geometry.frames import frame, transform_points
from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Floats, Mesh

SAME = 1e-6
"""As a share of the size: the rounding of float32, and far less than any proof of a collider has to spare."""


def twins_of(surface: Mesh, others: Mapping[str, Mesh]) -> Iterator[tuple[str, Floats]]:
    """Each other surface that is this one moved or mirrored, with `this_from_other`.

    Only uses of one mesh file are found, since points are matched by their order.
    """
    for name, other in others.items():
        if other.vertices.shape != surface.vertices.shape or other.faces.shape != surface.faces.shape:
            continue
        start, end = (mesh.vertices.mean(axis=0) for mesh in (other, surface))
        turn = orthogonal_procrustes(other.vertices - start, surface.vertices - end)[0].T
        this_from_other = frame(turn, end - turn @ start)
        error = np.abs(transform_points(this_from_other, other.vertices) - surface.vertices).max()
        if error <= SAME * extent(surface.vertices).max() and np.array_equal(
            np.sort(other.faces), np.sort(surface.faces)
        ):
            yield name, this_from_other
