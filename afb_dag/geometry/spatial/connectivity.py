"""Connected components and open edges, each in one pass. Sorting for scipy would take ten times as long."""

import numpy as np

from afb_dag.geometry.compiling import compiled, internal
from afb_dag.model.arrays import Bools, Ints, Mesh


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A label per node of the graph with these links, numbered from zero in order of first appearance."""
    return _union_find(int(count), np.array(first, dtype=np.int64), np.array(second, dtype=np.int64))


def vertex_components(mesh: Mesh) -> Ints:
    """A label per vertex, equal where faces connect vertices."""
    a, b, c = mesh.faces.T
    return components(len(mesh.vertices), np.concatenate([a, b]), np.concatenate([b, c]))


def on_boundary(faces: Ints, vertex_count: int) -> Bools:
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
def _union_find(count: int, first: Ints, second: Ints) -> Ints:
    parents = np.arange(count)
    for link in range(len(first)):
        one = _root(parents, first[link])
        other = _root(parents, second[link])
        parents[max(one, other)] = min(one, other)
    labels = 0
    for node in range(count):
        # A parent comes before its children, so it already holds its label.
        is_root = parents[node] == node
        parents[node] = labels if is_root else parents[parents[node]]
        labels += is_root
    return parents


@internal
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
