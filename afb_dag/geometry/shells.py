"""The connected pieces of a surface: their volumes, and which of them face the wrong way."""

from functools import cached_property

import igl
import numpy as np

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.integrals import cone_volumes
from afb_dag.geometry.meshes import face_areas
from afb_dag.geometry.topology import Edges, groups
from afb_dag.geometry.triangles import centres, spread
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.solids import FLAT_VOLUME

_PROBES = 10
"""So many faces of a shell are tested for lying inside another."""
_PLAIN_SUMS = 60
"""Up to this many sums over all faces cost less than the tree that libigl builds for an array of points."""
_ENCLOSED_SHARE = 0.9
"""A shell counts as enclosed when this share of it is, so that a scanned cavity may graze its outer wall."""
_BOX_MARGIN = 0.01
"""A cavity's box may pass that of its shell by this share of the size, as scanned ones do."""
_IN_OR_ON = 0.25
"""The winding number is 0 outside a shell, 1/2 on it and 1 inside."""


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
        corners = self.mesh.vertices.take(self.mesh.faces.take(np.argsort(self.labels, kind="stable"), 0).ravel(), 0)
        sizes = 3 * np.bincount(self.labels)
        starts = np.cumsum(sizes) - sizes
        return np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)

    @cached_property
    def sizes(self) -> Floats:
        """The longest side of each shell's box."""
        return np.asarray((self.bounds[1] - self.bounds[0]).max(axis=1))

    @cached_property
    def areas(self) -> Floats:
        return self._total(face_areas(self.mesh))

    @cached_property
    def volumes(self) -> Floats:
        """Signed, and taken about the centre of each shell's box, which matters only for an open one."""
        apexes = (self.bounds[0] + self.bounds[1]) / 2
        return self._total(cone_volumes(self.mesh, apexes[self.labels]))

    @cached_property
    def flat(self) -> Bools:
        """Whether each shell encloses no more than rounding would, as the two sides of one sheet do."""
        return np.asarray(np.abs(self.volumes) <= FLAT_VOLUME * self.areas ** (3 / 2))

    @property
    def outward(self) -> Bools:
        """Whether each shell is closed around a positive volume."""
        return self.closed & ~self.flat & (self.volumes > 0)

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
        faces_out = np.ones(self.count, dtype=bool)
        parents = np.full(self.count, -1)
        for shell in np.flatnonzero(solid)[np.argsort(-np.abs(self.volumes[solid]), kind="stable")]:
            parent = parents[shell]
            if parent >= 0 and faces_out[parent]:
                faces_out[shell] = self.volumes[shell] > 0 and not wrong[parent]
            wrong[shell] = faces_out[shell] != (self.volumes[shell] > 0)
            # An outward shell fares the same in a sound parent as in none, which spares most tests of an assembly.
            sound = faces_out & ~wrong
            unaffected = sound[shell] & (self.volumes > 0) & ((parents < 0) | sound[parents])
            parents[self._enclosed_by(shell, solid & ~unaffected)] = shell
        return wrong

    def winding_on(self, faces: Ints, points: Floats) -> Floats:
        """The exact winding number at a point on each face: half less than behind it, and half more than in front."""
        low, high = self.bounds
        numbers = np.empty(len(faces))
        for index, (face, point) in enumerate(zip(faces, points, strict=True)):
            around = ((low <= point) & (point <= high)).all(axis=1) | ~self.closed
            around[self.labels[face]] = True
            others = np.concatenate([self.members[shell] for shell in np.flatnonzero(around)])
            numbers[index] = igl.winding_number(
                self.mesh.vertices, self.mesh.faces.take(others[others != face], 0), point
            )
        return numbers

    def _enclosed_by(self, shell: int, candidates: Bools) -> Ints:
        low, high = self.bounds
        margin = _BOX_MARGIN * self.sizes[shell]
        inside = (low >= low[shell] - margin).all(axis=1) & (high <= high[shell] + margin).all(axis=1)
        smaller = np.flatnonzero(candidates & inside & (np.abs(self.volumes) < abs(self.volumes[shell])))
        if not len(smaller):
            return smaller
        wall = compact(Mesh(self.mesh.vertices, self.mesh.faces[self.members[shell]]))
        probes = [self.members[other][spread(len(self.members[other]), _PROBES)] for other in smaller]
        # The exact sum: the fast one cannot tell on which side of a wall a very near cavity lies.
        points = centres(self.mesh, np.concatenate(probes))
        if len(points) > _PLAIN_SUMS:
            numbers = igl.winding_number(wall.vertices, wall.faces, points)
        else:
            numbers = np.array([igl.winding_number(wall.vertices, wall.faces, point) for point in points])
        owners = np.repeat(np.arange(len(smaller)), [len(faces) for faces in probes])
        return smaller[np.bincount(owners, np.abs(numbers) > _IN_OR_ON) >= _ENCLOSED_SHARE * np.bincount(owners)]

    def _total(self, per_face: Floats) -> Floats:
        return np.asarray(np.bincount(self.labels, per_face, self.count), dtype=np.float64)


def reverse(mesh: Mesh, chosen: Bools) -> Mesh:
    """With the chosen faces turned over."""
    return Mesh(mesh.vertices, np.where(chosen[:, None], mesh.faces[:, ::-1], mesh.faces))
