"""The connected pieces of a surface: their volumes, and which of them face the wrong way."""

from functools import cached_property

import igl
import numpy as np

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.topology import Edges, groups
from afb_dag.geometry.triangles import centres, spread
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh

_PROBES = 48
_ENCLOSED_SHARE = 0.9
"""A shell counts as enclosed when this share of it is, so that a scanned cavity may graze its outer wall."""


class Shells:
    """A mesh's faces grouped by shared edges. `labels` gives each face's shell, and `members` each shell's faces."""

    def __init__(self, mesh: Mesh, edges: Edges | None = None) -> None:
        self.mesh = mesh
        self.edges = edges or Edges(mesh.faces)
        self.labels = self.edges.shells
        self.count = int(self.labels.max(initial=-1)) + 1

    @cached_property
    def members(self) -> list[Ints]:
        return groups(self.labels)

    @cached_property
    def closed(self) -> Bools:
        loose = np.flatnonzero(~self.edges.balanced[self.edges.of_half]) // 3
        return np.asarray(np.bincount(self.labels[loose], minlength=self.count) == 0)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The low and the high corner of each shell's box."""
        corners = self.mesh.vertices[self.mesh.faces[np.argsort(self.labels, kind="stable")].ravel()]
        sizes = 3 * np.bincount(self.labels)
        starts = np.cumsum(sizes) - sizes
        return np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)

    @cached_property
    def sizes(self) -> Floats:
        """The longest side of each shell's box."""
        return np.asarray((self.bounds[1] - self.bounds[0]).max(axis=1))

    @cached_property
    def areas(self) -> Floats:
        return self._total(np.linalg.norm(self._area_vectors, axis=1))

    @cached_property
    def volumes(self) -> Floats:
        """Signed, and taken about the centre of each shell's box, which matters only for an open one."""
        arms = self.mesh.vertices[self.mesh.faces[:, 0]] - ((self.bounds[0] + self.bounds[1]) / 2)[self.labels]
        return self._total(np.einsum("nd,nd->n", arms, self._area_vectors) / 3)

    @cached_property
    def flat(self) -> Bools:
        """Whether each shell encloses no more than rounding would, as the two sides of one sheet do."""
        return np.asarray(np.abs(self.volumes) <= 1e-7 * self.areas * self.sizes)

    def select(self, chosen: Bools) -> Mesh:
        return compact(Mesh(self.mesh.vertices, self.mesh.faces[chosen[self.labels]]))

    def inverted(self) -> Bools:
        """The closed shells that face the wrong way.

        A shell in free space must face outward. One in material may face inward, as the wall of a cavity, and must
        do so if the shell around it is inverted, since the two were then turned inside out together.
        """
        solid = self.closed & ~self.flat
        wrong = solid & (self.volumes < 0)
        if self.count == 1 or not wrong.any():
            return wrong
        outward = np.ones(self.count, dtype=bool)
        parents = np.full(self.count, -1)
        for shell in np.flatnonzero(solid)[np.argsort(-np.abs(self.volumes[solid]), kind="stable")]:
            parent = parents[shell]
            if parent >= 0 and outward[parent]:
                outward[shell] = self.volumes[shell] > 0 and not wrong[parent]
            wrong[shell] = outward[shell] != (self.volumes[shell] > 0)
            parents[self._enclosed_by(shell, solid)] = shell
        return wrong

    def winding_in_front(self, faces: Ints, points: Floats) -> Floats:
        """The winding number just in front of each face at a point on it, summed exactly. All shells must be closed."""
        low, high = self.bounds
        numbers = np.full(len(faces), -0.5)
        for index, (face, point) in enumerate(zip(faces, points, strict=True)):
            around = ((low <= point) & (point <= high)).all(axis=1)
            around[self.labels[face]] = True
            others = np.concatenate([self.members[shell] for shell in np.flatnonzero(around)])
            corners = self.mesh.vertices[self.mesh.faces[others[others != face]].ravel()]
            numbers[index] += igl.winding_number(corners, np.arange(len(corners)).reshape(-1, 3), point)
        return numbers

    def _enclosed_by(self, shell: int, candidates: Bools) -> Ints:
        low, high = self.bounds
        margin = 0.01 * self.sizes[shell]
        inside = (low >= low[shell] - margin).all(axis=1) & (high <= high[shell] + margin).all(axis=1)
        smaller = np.flatnonzero(candidates & inside & (np.abs(self.volumes) < abs(self.volumes[shell])))
        if not len(smaller):
            return smaller
        wall = MeshQueries(compact(Mesh(self.mesh.vertices, self.mesh.faces[self.members[shell]])))
        probes = [self.members[other][spread(len(self.members[other]), _PROBES)] for other in smaller]
        return smaller[[wall.contains(centres(self.mesh, faces)).mean() >= _ENCLOSED_SHARE for faces in probes]]

    @cached_property
    def _area_vectors(self) -> Floats:
        return area_vectors(self.mesh)

    def _total(self, per_face: Floats) -> Floats:
        return np.asarray(np.bincount(self.labels, per_face, self.count), dtype=np.float64)


def reverse(mesh: Mesh, chosen: Bools) -> Mesh:
    """With the chosen faces turned over."""
    return Mesh(mesh.vertices, np.where(chosen[:, None], mesh.faces[:, ::-1], mesh.faces))
