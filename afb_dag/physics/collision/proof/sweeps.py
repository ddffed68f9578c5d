"""Single passes over all triangles. In numpy they would take most of the time for a mesh of a million."""

from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import compiled, internal
from afb_dag.geometry.vectors import Vec, add, along, corners, cross, dot, length, row, scaled, sub
from afb_dag.model.arrays import Bools, Floats, Ints


class Moments(NamedTuple):
    """The volume is signed, and means something only for a closed surface."""

    area: float
    area_centre: Vec
    volume: float
    volume_centre: Vec


@compiled
def moments(triangles: Floats) -> Moments:
    area = volume = 1e-300
    of_area = of_volume = (0.0, 0.0, 0.0)
    for index in range(len(triangles)):
        a, b, c = corners(triangles, index)
        normal = cross(sub(b, a), sub(c, a))
        total = add(add(a, b), c)
        size = length(normal) / 2
        content = dot(a, normal) / 6
        area = area + size
        of_area = along(of_area, total, size / 3)
        volume = volume + content
        of_volume = along(of_volume, total, content / 4)
    return Moments(area, scaled(of_area, 1 / area), volume, scaled(of_volume, 1 / volume))


def on_rim(faces: Ints, vertex_count: int) -> Bools:
    """The vertices with an edge that more faces run along one way than the other.

    Elsewhere the same neighbours come before and after a vertex, so random 64-bit marks on them cancel.
    """
    marks = np.random.default_rng(0).integers(-(1 << 63), 1 << 63, vertex_count)
    return np.asarray(_imbalance(faces, marks) != 0)


@compiled
def _imbalance(faces: Ints, marks: Ints) -> Ints:
    sums = np.zeros(len(marks), np.int64)
    for face in range(len(faces)):
        for corner in range(3):
            sums[faces[face, corner]] += marks[faces[face, corner - 2]] - marks[faces[face, corner - 1]]
    return sums


@compiled
def shell_labels(faces: Ints, vertex_count: int) -> Ints:
    """A label per vertex, numbered from zero and equal where faces connect vertices."""
    parents = np.arange(vertex_count)
    for face in range(len(faces)):
        for corner in range(2):
            first = _root(parents, faces[face, corner])
            second = _root(parents, faces[face, corner + 1])
            parents[max(first, second)] = min(first, second)
    count = 0
    for vertex in range(vertex_count):
        # A parent comes before its children, so it already holds its label.
        is_root = parents[vertex] == vertex
        parents[vertex] = count if is_root else parents[parents[vertex]]
        count += is_root
    return parents


@compiled
def shell_volumes(vertices: Floats, faces: Ints, labels: Ints, count: int) -> Floats:
    """The signed volume of each shell, about the origin."""
    volumes = np.zeros(count)
    for face in range(len(faces)):
        a = row(vertices, faces[face, 0])
        b = row(vertices, faces[face, 1])
        c = row(vertices, faces[face, 2])
        volumes[labels[faces[face, 0]]] += dot(a, cross(b, c)) / 6
    return volumes


@internal
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
