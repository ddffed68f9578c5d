"""A source surface made ready for proofs: centred, scaled to a longest side of one, without its sealed voids."""

from dataclasses import dataclass

import numpy as np

from afb_dag.collision.proof.excess import Goal, Outcome, deepest
from afb_dag.collision.proof.tree import Tree, build_tree, nearest_to_each, surface_within
from afb_dag.collision.proof.winding import Rims, build_rims, winding_numbers
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.topology import Edges, collapsed, components
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.errors import InputError

EVERYWHERE = np.empty((0, 4))
"""The planes of a volume without bounds."""
ALL = 1 << 40


@dataclass(frozen=True)
class Scaling:
    """Between the body's frame and the local one, in which the mesh is centred and of size one."""

    centre: Floats
    size: float

    @classmethod
    def of(cls, points: Floats) -> "Scaling":
        low, high = (np.array([extreme(column) for column in points.T]) for extreme in (np.min, np.max))
        return cls((low + high) / 2, float((high - low).max()))

    def local(self, points: Floats) -> Floats:
        return np.ascontiguousarray((points - self.centre) / self.size)

    def body(self, points: Floats) -> Floats:
        return np.asarray(points) * self.size + self.centre


@dataclass(frozen=True, eq=False)
class Reference:
    """`mesh` is in the local frame, with its faces in the tree's order."""

    mesh: Mesh
    scaling: Scaling
    tree: Tree
    rims: Rims

    @property
    def is_open(self) -> bool:
        return len(self.rims.loops) > 0

    def winding(self, points: Floats) -> Floats:
        return np.asarray(winding_numbers(self.tree, self.rims, np.ascontiguousarray(points)))

    def nearest(self, points: Floats) -> tuple[Floats, Ints]:
        """Each point's distance to the surface, and its nearest face."""
        distances, faces = nearest_to_each(self.tree, np.ascontiguousarray(points))
        return distances, faces

    def deepest(self, planes: Floats, goal: Goal, inside: float) -> Outcome:
        outcome: Outcome = deepest(self.tree, self.rims, planes, goal, inside)
        return outcome

    def within(self, planes: Floats) -> Floats:
        """The surface inside the planes, as (n, 3, 3)."""
        if not len(planes):
            return self.tree.triangles
        whole, parts = surface_within(self.tree, planes, ALL)
        return np.concatenate([self.tree.triangles[whole], parts])


def build_reference(mesh: Mesh, scaling: Scaling | None = None) -> Reference:
    """Equal points of the mesh must be merged, and all of them used."""
    slivers = collapsed(mesh.faces)
    if slivers.all():
        raise InputError("collider_bad_input", "The mesh has no triangle with three distinct corners.")
    scaling = scaling or Scaling.of(mesh.vertices)
    local = Mesh(scaling.local(mesh.vertices), mesh.faces)
    shells = Shells(Mesh(local.vertices, local.faces[~slivers]))
    rims = _rims(local.vertices, shells.edges)
    keep = np.ones(len(local.faces), dtype=bool)
    if shells.count > 1:
        keep[~slivers] = ~_sealed_voids(shells, rims)[shells.labels]
    tree, faces = build_tree(local.vertices, local.faces[keep])
    return Reference(Mesh(local.vertices, faces), scaling, tree, rims)


def _rims(vertices: Floats, edges: Edges) -> Rims:
    """Each edge, as often as more faces run along it one way than the other."""
    loose = np.flatnonzero(~edges.balanced[edges.of_half])
    starts, ends = edges.starts[loose], edges.ends[loose]
    _, first, edge = np.unique(edges.of_half[loose], return_index=True, return_inverse=True)
    surplus = np.bincount(edge, np.where(starts < ends, 1, -1)).astype(np.int64)
    pairs = np.sort(np.column_stack([starts[first], ends[first]]), axis=1)
    pairs = np.repeat(np.where(surplus[:, None] > 0, pairs, pairs[:, ::-1]), np.abs(surplus), axis=0)
    return build_rims(vertices, pairs, components(len(vertices), pairs[:, 0], pairs[:, 1])[pairs[:, 0]])


def _sealed_voids(shells: Shells, rims: Rims) -> Bools:
    """The closed shells that face against the rest and lie in its material. One that stands free is a part."""
    void = shells.closed & ~shells.flat & (shells.volumes * shells.volumes.sum() < 0)
    if void.any():
        vertices, faces = shells.mesh.vertices, shells.mesh.faces
        tree, _ = build_tree(vertices, faces[~void[shells.labels]])
        walls = void[shells.labels]
        buried = winding_numbers(tree, rims, vertices[faces[walls]].mean(axis=1)) > 0.5
        void &= 2 * np.bincount(shells.labels[walls], buried, shells.count) > np.bincount(shells.labels)
    return np.asarray(void)
