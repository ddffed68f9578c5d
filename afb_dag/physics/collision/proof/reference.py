"""A source surface made ready for proofs: centred, scaled to a longest side of one, without its sealed voids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afb_dag.geometry.canonical import canonical, compact
from afb_dag.geometry.integrals import cone_volumes
from afb_dag.geometry.meshes import area_vectors, triangle_areas
from afb_dag.geometry.spatial.clipping import triangles_within
from afb_dag.geometry.spatial.connectivity import on_boundary, vertex_components
from afb_dag.geometry.spatial.queries import clearances, first_hits, nearest_to_each
from afb_dag.geometry.spatial.tree import TriangleTree, build_tree
from afb_dag.geometry.spatial.winding import EXACT_EDGES, Boundary, build_boundary, winding_numbers
from afb_dag.geometry.topology import Edges, collapsed
from afb_dag.geometry.triangles import normalised
from afb_dag.geometry.welding import weld
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.errors import InputError
from afb_dag.physics.collision.proof.excess import ErrorBound, StopRule, deepest

EVERYWHERE = np.empty((0, 4))
"""The planes of a volume without bounds."""
FARTHEST = 2.0
"""No two points of a body of size one are farther apart."""
CRACK = 2e-6
"""Open edges this close together, as a share of the size, are one seam."""
NO_VOLUME = 1e-15
"""What rounding leaves of the volume of a flat shell."""
BURIED = 0.95
"""The winding number from which a point lies in material, and not in the opening of a vessel."""
BURIED_SHARE = 0.8
"""A shell is sealed where this share of its vertices is buried, so that a scanned cavity may graze its outer wall."""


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
    tree: TriangleTree
    boundary: Boundary

    @property
    def is_open(self) -> bool:
        return len(self.boundary.edges) > 0

    @property
    def has_proven_inside(self) -> bool:
        """With more open edges, how much the winding number varies over a cell is estimated."""
        return len(self.boundary.edges) <= EXACT_EDGES

    @cached_property
    def normals(self) -> Floats:
        """Each face's, as it is wound."""
        return normalised(area_vectors(self.mesh))

    @cached_property
    def areas(self) -> Floats:
        return triangle_areas(self.tree.triangles)

    def winding(self, points: Floats) -> Floats:
        return np.asarray(winding_numbers(self.tree, self.boundary, np.ascontiguousarray(points)))

    def nearest(self, points: Floats) -> tuple[Floats, Ints]:
        """Each point's distance to the surface, and its nearest face."""
        distances, faces = nearest_to_each(self.tree, np.ascontiguousarray(points))
        return distances, faces

    def clearances(self, points: Floats, limits: Floats | float) -> Floats:
        """Each point's distance to the surface, up to its limit."""
        return np.asarray(clearances(self.tree, np.ascontiguousarray(points), np.full(len(points), limits)))

    def cast(self, starts: Floats, directions: Floats, limit: float = FARTHEST) -> tuple[Floats, Ints]:
        """How far each ray goes, and the face that it meets, or else the limit and -1."""
        directions = np.array(np.broadcast_to(directions, starts.shape), order="C")
        distances, faces = first_hits(self.tree, np.ascontiguousarray(starts), directions, limit)
        return distances, faces

    def deepest(self, planes: Floats, rule: StopRule, inside: float) -> ErrorBound:
        outcome: ErrorBound = deepest(self.tree, self.boundary, planes, rule, inside)
        return outcome

    def within(self, planes: Floats) -> Floats:
        """The surface inside the planes, as (n, 3, 3)."""
        return triangles_within(self.tree, planes) if len(planes) else self.tree.triangles


def welded(mesh: Mesh) -> Mesh:
    """The mesh as `build_reference` takes it. One that is closed as it stands needs no sorting."""
    faces = np.ascontiguousarray(mesh.faces, dtype=np.int64)
    return canonical(mesh) if on_boundary(faces, len(mesh.vertices)).any() else compact(Mesh(mesh.vertices, faces))


def build_reference(mesh: Mesh, scaling: Scaling | None = None, keep_voids: bool = False) -> Reference:
    """Equal points along open edges must be merged, and all points used."""
    scaling = scaling or Scaling.of(mesh.vertices)
    if scaling.size == 0 or collapsed(mesh.faces).all():
        raise InputError("collider_bad_input", "The mesh has no triangle with three distinct corners.")
    vertices = scaling.local(mesh.vertices)
    faces = np.ascontiguousarray(mesh.faces)
    rim = on_boundary(faces, len(vertices))
    if np.count_nonzero(rim) > EXACT_EDGES:
        zipped = weld(Mesh(vertices, faces[~collapsed(faces)]), [CRACK])
        vertices = np.ascontiguousarray(zipped.vertices)
        faces = np.ascontiguousarray(zipped.faces)
        rim = on_boundary(faces, len(vertices))
    boundary = _boundary(vertices, faces[rim[faces].any(axis=1)] if rim.any() else faces[:0], rim)
    tree, faces = (
        _tree_of(vertices, faces) if keep_voids else _without_sealed_voids(Mesh(vertices, faces), rim, boundary)
    )
    return Reference(compact(Mesh(vertices, faces)), scaling, tree, boundary)


def _boundary(vertices: Floats, faces: Ints, rim: Bools) -> Boundary:
    """Each edge, as often as more faces run along it one way than the other. `faces` are those that touch the rim."""
    edges = Edges(faces[~collapsed(faces)])
    loose = np.flatnonzero(~edges.balanced[edges.of_half] & rim[edges.starts] & rim[edges.ends])
    starts = edges.starts[loose]
    ends = edges.ends[loose]
    _, first, edge = np.unique(edges.of_half[loose], return_index=True, return_inverse=True)
    surplus = np.bincount(edge, np.where(starts < ends, 1, -1)).astype(np.int64)
    pairs = np.sort(np.column_stack([starts[first], ends[first]]), axis=1)
    pairs = np.repeat(np.where(surplus[:, None] > 0, pairs, pairs[:, ::-1]), np.abs(surplus), axis=0)
    return build_boundary(vertices, pairs)


def _without_sealed_voids(mesh: Mesh, on_rim: Bools, boundary: Boundary) -> tuple[TriangleTree, Ints]:
    """A void is a closed shell that faces against the rest and lies in its material. One that stands free is a part."""
    labels = vertex_components(mesh)
    if not labels.any():
        return _tree_of(mesh.vertices, mesh.faces)
    shell_of_face = labels[mesh.faces[:, 0]]
    volumes = np.bincount(shell_of_face, cone_volumes(mesh, np.zeros(3)), labels.max() + 1)
    void = (volumes * np.sign(volumes.sum()) < -NO_VOLUME) & (np.bincount(labels, on_rim) == 0)
    tree, kept = _tree_of(mesh.vertices, np.compress(~void[shell_of_face], mesh.faces, axis=0))
    walls = np.flatnonzero(void[labels])
    buried = winding_numbers(tree, boundary, mesh.vertices[walls]) > BURIED
    sealed = void & (np.bincount(labels[walls], buried - BURIED_SHARE, len(void)) > 0)
    return (tree, kept) if (sealed == void).all() else _tree_of(mesh.vertices, mesh.faces[~sealed[shell_of_face]])


def _tree_of(vertices: Floats, faces: Ints) -> tuple[TriangleTree, Ints]:
    """The tree, and the faces in its order."""
    tree, order = build_tree(vertices, faces)
    return tree, np.take(faces, order, axis=0)
