"""Adjacency of faces, from their indices alone.

Half-edge `3 * f + k` runs from corner `k` of face `f` to the next corner. A corner has its half-edge's number.
"""

from functools import cached_property

import numpy as np

from afb_dag.geometry.spatial.connectivity import components
from afb_dag.model.arrays import Bools, Floats, Ints


class Edges:
    """The edges of faces that repeat no vertex. `of_half` maps half-edges to edges; `uses` counts faces per edge."""

    def __init__(self, faces: Ints) -> None:
        self.faces = faces
        self.starts = faces.ravel()
        self.ends = faces[:, [1, 2, 0]].ravel()
        low = np.minimum(self.starts, self.ends)
        high = np.maximum(self.starts, self.ends)
        keys = low * (high.max(initial=0) + 1) + high
        self._order = np.argsort(keys, kind="stable")
        new = np.diff(keys[self._order], prepend=-1) != 0
        self._first = np.flatnonzero(new)
        self.of_half = np.empty(len(keys), dtype=np.int64)
        self.of_half[self._order] = np.cumsum(new) - 1
        self.uses = np.diff(self._first, append=len(keys))

    @cached_property
    def vertices(self) -> Ints:
        """The two ends of each edge."""
        halves = self._order[self._first]
        return np.column_stack([self.starts[halves], self.ends[halves]])

    @cached_property
    def twins(self) -> tuple[Ints, Ints]:
        """The two half-edges of each edge that has exactly two faces."""
        first = self._first[self.uses == 2]
        return self._order[first], self._order[first + 1]

    @cached_property
    def opposed(self) -> Bools:
        """Whether each pair of `twins` runs in opposite directions, as in a consistently wound surface."""
        return np.asarray(self.starts[self.twins[0]] != self.starts[self.twins[1]])

    @cached_property
    def balanced(self) -> Bools:
        """Whether each edge is run as often one way as the other. Faces enclose a volume when all of theirs are."""
        return np.asarray(2 * np.bincount(self.of_half, self.starts < self.ends, len(self.uses)) == self.uses)

    @cached_property
    def shells(self) -> Ints:
        """A label per face, equal for faces that a chain of shared edges connects."""
        same = np.flatnonzero(np.diff(self.of_half[self._order]) == 0)
        return components(len(self.faces), self._order[same] // 3, self._order[same + 1] // 3)

    @cached_property
    def pinched_vertices(self) -> Ints:
        """The vertices at which faces form several fans, other than the ends of edges with more than two faces."""
        labels = self.fans(*self.twins)
        vertex_of_fan = np.zeros(labels.max(initial=-1) + 1, dtype=np.int64)
        vertex_of_fan[labels] = self.starts
        return np.setdiff1d(np.flatnonzero(np.bincount(vertex_of_fan) > 1), self.vertices[self.uses > 2])

    @property
    def is_manifold(self) -> bool:
        return bool((self.uses <= 2).all()) and not len(self.pinched_vertices)

    def fans(self, first: Ints, second: Ints) -> Ints:
        """A label per corner, equal around a vertex for faces that these pairs of half-edges join."""
        opposed = self.starts[first] != self.starts[second]
        at_start = np.where(opposed, following(second), second)
        at_end = np.where(opposed, second, following(second))
        return components(len(self.starts), np.r_[first, following(first)], np.r_[at_start, at_end])


def following(halves: Ints) -> Ints:
    """The next half-edge around the same face."""
    return np.where(halves % 3 == 2, halves - 2, halves + 1)


def collapsed(faces: Ints) -> Bools:
    """Whether each face repeats a vertex."""
    a, b, c = faces.T
    return np.asarray((a == b) | (b == c) | (c == a))


def groups(labels: Ints) -> list[Ints]:
    """The indices that bear each label, from zero up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels)))[:-1]


def best_of_each(labels: Ints, scores: Floats) -> Ints:
    """For each label that occurs, in order, the first index with its highest score."""
    top = np.full(labels.max(initial=-1) + 1, -np.inf)
    np.maximum.at(top, labels, scores)
    winners = np.flatnonzero(top[labels] == scores)
    return winners[np.unique(labels[winners], return_index=True)[1]]


def cycles(successors: dict[int, int]) -> list[list[int]]:
    """The cycles of a permutation."""
    remaining = dict(successors)
    found = []
    for start in successors:
        cycle = []
        node = start
        while node in remaining:
            cycle.append(node)
            node = remaining.pop(node)
        if cycle:
            found.append(cycle)
    return found
