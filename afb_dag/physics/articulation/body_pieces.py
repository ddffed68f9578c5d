"""One body's collider while it gives way to another's, by splitting the hulls that take free space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from manifold3d import Manifold
from scipy.spatial import ConvexHull

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.meshes import area_vectors, box_corners, loose_mesh
from afb_dag.geometry.spatial.polytope import pack, plane_heights, polytope_distances
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.shapes import Convex, Hull
from afb_dag.model.solids import Solid
from afb_dag.physics.articulation.body_queries import BodyQueries, body_queries
from afb_dag.physics.articulation.convex_contact import ColliderPiece
from afb_dag.physics.articulation.material import Material, corners_of, empty_share, hull_of
from afb_dag.physics.collision.engine_limits import hull_fault, usable_hull
from afb_dag.physics.collision.proof.requirements import FAULT, Requirements
from afb_dag.physics.collision.proof.shapes import enclosed

MOST_SPLITS = 128
"""Each split costs several hulls, so a body that needs more keeps its overlaps."""
BULGE = 0.004
"""As a share of the tolerance. A hull was proven with five times this to spare."""
SAFE_CORNERS = 34
"""A hull with so many corners has at most 64 faces. qhull adds the farthest corner to its first four each time."""
SHEET_PATCH = 0.25
"""The side of a patch on a sheet, as a share of the tolerance."""
FACE_PLANES = 5
"""So many faces of the material are tried as the cut."""
OFF_FACE_M = 2e-6
"""A cut along a face lies this far off it, so that rounding leaves no skin of that face on the other side."""
CLEARLY_BETTER = 0.02
"""A later cut must score this much better, since the earlier ones follow faces."""
SLIVER_AREA = 1e-6
"""A face with less than this share of the largest area has no reliable normal."""


@dataclass(frozen=True, eq=False)
class BodyCollider:
    """One body of a pair. With a tolerance of zero its shapes stay as they are.

    `up` is given where its level faces are to be spared. Its contacts begin `margin_m` away from its shapes.
    """

    shapes: tuple[Convex, ...]
    source: Mesh
    solid: Solid | None
    tolerance_m: float
    max_hulls: int
    up: tuple[float, ...] | None = None
    margin_m: float = 0.0


class BodyPieces:
    """Pieces only ever shrink, so the free space that they take does too. What they leave bare is `patched`."""

    def __init__(self, collider: BodyCollider, play_m: float) -> None:
        self.collider = collider
        self.pieces = [ColliderPiece(shape) for shape in collider.shapes]
        self.splits = 0
        self._play = play_m
        self._changed: list[Floats] = []
        self._materials: dict[ColliderPiece, Material] = {}

    def new_shapes(self) -> tuple[Convex, ...] | None:
        shapes = tuple(piece.shape for piece in self.pieces)
        return None if shapes == self.collider.shapes else shapes

    def empty_share(self, piece: ColliderPiece, contested: Manifold) -> float:
        """How much of the contested space is free of this body; zero where the piece may not be split."""
        room = self.splits < MOST_SPLITS and len(self.pieces) < self.collider.max_hulls
        if not (room and self.collider.tolerance_m and contested.volume() > 0):
            return 0.0
        return empty_share(self._body, contested)

    def split(self, piece: ColliderPiece, contested: Manifold) -> list[ColliderPiece]:
        self.splits += 1
        hulls = split_hull(self._material(piece), contested, self._play / 2) or []
        return [ColliderPiece(usable_hull(points, self._play)) for points in hulls]

    def replace(self, old: ColliderPiece, new: Sequence[ColliderPiece]) -> list[ColliderPiece]:
        """Replace a piece, and return what took its place."""
        index = self.pieces.index(old)
        added = [self._confined(piece, old) for piece in new]
        self.pieces[index : index + 1] = added
        self._changed.append(old.box)
        return added

    def patched(self) -> list[ColliderPiece]:
        """Add pieces until the cover is proven again, and return them.

        A collider may stop short of the surface by its tolerance, so a piece can be the nearest one to surface that
        it does not hold. Where that is now too far away, a piece of the body, too small to break the bound, is added.
        """
        if not self._changed:
            return []
        requirements = Requirements.of(body_queries(self.collider.source).outer, self.collider.tolerance_m)
        scaling = requirements.reference.scaling
        corners = scaling.local(np.vstack(self._changed))
        near = np.column_stack([BOX_NORMALS, (corners @ BOX_NORMALS.T).max(axis=0) + requirements.tolerance])
        self._changed = []
        count = len(self.pieces)
        polytopes = [enclosed(piece.shape, scaling) for piece in self.pieces]
        while len(self.pieces) < self.collider.max_hulls and (gaps := requirements.gaps(polytopes, near)):
            faults = gaps[0][1]
            while len(faults) and len(self.pieces) < self.collider.max_hulls:
                self.pieces.append(self._patch(scaling.body(faults[0])))
                polytopes.append(enclosed(self.pieces[-1].shape, scaling))
                distances = polytope_distances(pack(polytopes[-1:]), faults[1:], 0.0)[0]
                faults = faults[1:][distances > FAULT * requirements.tolerance]
        return self.pieces[count:]

    def _confined(self, piece: ColliderPiece, old: ColliderPiece) -> ColliderPiece:
        """A hull that is flattened, or given fewer corners, can bulge out of the old one, or gain too many faces."""
        if not isinstance(piece.shape, Hull):
            return piece
        bulge = plane_heights(old.planes, piece.points).max()
        if bulge <= BULGE * self.collider.tolerance_m and hull_fault(piece.points) is None:
            return piece
        common = hull_of(piece.points) ^ hull_of(old.points)
        if not _is_thick(common, self._play / 2):
            return replace(piece, shape=usable_hull(piece.points, self._play), shaved=float(np.max(piece.shaved)))
        corners = corners_of(common)
        fewer = corners[ConvexHull(corners, qhull_options=f"QJ Q9 TA{SAFE_CORNERS - 4}").vertices]
        return ColliderPiece(usable_hull(fewer, self._play), float(np.max(piece.shaved)))

    @cached_property
    def _body(self) -> BodyQueries:
        return body_queries(self.collider.solid.mesh if self.collider.solid else self.collider.source)

    def _material(self, piece: ColliderPiece) -> Material:
        if piece not in self._materials:
            self._materials[piece] = Material.within(self._body, piece.points)
        return self._materials[piece]

    def _patch(self, point: Floats) -> ColliderPiece:
        """The body within half the tolerance of a point of its surface, or a small cube where that is a sheet."""
        cube = self.collider.tolerance_m * (box_corners(np.array([np.zeros(3), np.ones(3)])) - 0.5)
        hull = Material.within(self._body, point + cube).hull
        corners = corners_of(hull) if _is_thick(hull, self._play) else point + SHEET_PATCH * cube
        return ColliderPiece(usable_hull(corners, self._play))


def split_hull(material: Material, needed: Manifold, thinnest_m: float) -> list[Floats] | None:
    """The corners of the hulls of the material's two halves, cut by the plane that leaves least of `needed` covered.

    The material's own hull comes back alone where that already frees most of it. None where nothing can be cut.
    """
    whole = material.hull
    if not len(material.triangles) or whole.volume() <= 0:
        return None
    covered = (whole ^ needed).volume()
    if covered < 0.5 * needed.volume():
        return [corners_of(whole)] if _is_thick(whole, thinnest_m) else None
    best = None
    least = np.inf
    for normal, offset in _planes(loose_mesh(material.triangles), from_manifold(whole), corners_of(needed)):
        halves = [half.hull for half in material.halves(normal, offset)]
        if all(_is_thick(half, thinnest_m) for half in halves):
            # Where no cut frees anything yet, as in a closed tube, the first along a face prepares the next.
            score = sum((half ^ needed).volume() / covered + half.volume() / whole.volume() / 4 for half in halves)
            if score < least - CLEARLY_BETTER:
                best = halves
                least = score
    return None if best is None else [corners_of(half) for half in best]


def _planes(material: Mesh, whole: Mesh, needed: Floats) -> Iterator[tuple[Floats, float]]:
    """The largest and nearest faces that lie inside the hull, then planes through the needed space, for round holes."""
    centre = needed.mean(axis=0)
    areas = area_vectors(material)
    sizes = np.linalg.norm(areas, axis=1)
    real = sizes > SLIVER_AREA * sizes.max()
    normals = areas[real] / sizes[real, None]
    corners = material.vertices[material.faces[real]]
    offsets = np.einsum("nd,nd->n", normals, corners[:, 0])
    span = float(np.ptp(needed, axis=0).max())
    _, first, plane = np.unique(
        np.round(np.column_stack([normals, offsets / span]), 3) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    weights = np.bincount(plane, sizes[real] / (span + np.linalg.norm(corners.mean(axis=1) - centre, axis=1)) ** 2)
    inside = (whole.vertices @ normals[first].T).max(axis=0) > offsets[first] + 50 * OFF_FACE_M
    for index in first[inside][np.argsort(-weights[inside], kind="stable")[:FACE_PLANES]]:
        yield normals[index], float(offsets[index]) + OFF_FACE_M
    for normal in np.linalg.eigh(np.cov(needed.T))[1].T:
        yield np.array(normal), float(normal @ centre)


def _is_thick(hull: Manifold, thinnest_m: float) -> bool:
    return bool(2 * hull.volume() > thinnest_m * hull.surface_area())
