"""One body's collider while it gives way to another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import Manifold

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.manifolds import to_manifold
from afb_dag.geometry.meshes import concatenate, sample_surface
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.shapes import Convex
from afb_dag.model.solids import Solid
from afb_dag.physics.articulation.convex_contact import Piece
from afb_dag.physics.articulation.hull_split import corners_of, hull_of, split_hull
from afb_dag.physics.collision.engine_limits import usable_hull

MOST_SPLITS = 128
SAMPLES = 4000
COVERED = 0.96
"""Surface that a change leaves farther than this share of the tolerance from every hull gets a patch."""


@dataclass(frozen=True, eq=False)
class Side:
    """One body of a pair. With a tolerance of zero its shapes stay as they are."""

    shapes: tuple[Convex, ...]
    source: Mesh
    solid: Solid | None
    tolerance_m: float
    max_hulls: int


class BodyPieces:
    """Pieces only ever shrink, so the free space that they take does too. What they cover is watched by `swap`."""

    def __init__(self, side: Side, play_m: float) -> None:
        self.side = side
        self.pieces = [Piece(shape) for shape in side.shapes]
        self.splits = 0
        self._play = play_m
        self._materials: dict[Piece, Manifold] = {}

    def new_shapes(self) -> tuple[Convex, ...] | None:
        shapes = tuple(piece.shape for piece in self.pieces)
        return None if shapes == self.side.shapes else shapes

    def empty_share(self, piece: Piece, contested: Manifold) -> float:
        """How much of the contested space is free of this body; zero where the piece may not be split."""
        room = self.splits < MOST_SPLITS and len(self.pieces) < self.side.max_hulls
        if not (room and self.side.tolerance_m and contested.volume() > 0 and self._material(piece).volume() > 0):
            return 0.0
        return float(1 - (self._material(piece) ^ contested).volume() / contested.volume())

    def split(self, piece: Piece, contested: Manifold) -> list[Piece]:
        self.splits += 1
        hulls = split_hull(self._material(piece), contested, self._play / 2) or []
        return [Piece(usable_hull(points, self._play)) for points in hulls]

    def swap(self, old: Piece, new: Sequence[Piece]) -> list[Piece]:
        """Replace a piece, and return all that were added.

        A collider may stop short of the surface by its tolerance, so a piece can be the nearest one to surface that
        it does not hold. Where that is now too far away, a piece of the body, too small to break the bound, is added.
        """
        index = self.pieces.index(old)
        tolerance = self.side.tolerance_m
        self.pieces[index : index + 1] = added = list(new)
        low = old.points.min(axis=0) - tolerance
        high = old.points.max(axis=0) + tolerance
        bare = self._exposed[((self._exposed > low) & (self._exposed < high)).all(axis=1)]
        bare = _farther_than(bare, self.pieces, COVERED * tolerance)
        while len(bare) and len(self.pieces) < self.side.max_hulls:
            patch = self._solid ^ Manifold.cube([tolerance] * 3, center=True).translate(bare[0])
            if patch.volume() > 0:
                added.append(Piece(usable_hull(corners_of(patch.hull()), self._play)))
                self.pieces.append(added[-1])
            bare = _farther_than(bare[1:], added[-1:], COVERED * tolerance)
        return added

    @cached_property
    def _exposed(self) -> Floats:
        """Points of the surface that the collider did not hold to begin with."""
        source = self.side.source
        points = np.vstack([source.vertices, sample_surface(source, SAMPLES)[0]])
        return _farther_than(points, [Piece(shape) for shape in self.side.shapes], self.side.tolerance_m / 20)

    @cached_property
    def _solid(self) -> Manifold:
        return to_manifold(self.side.solid.mesh) if self.side.solid else Manifold()

    def _material(self, piece: Piece) -> Manifold:
        if piece not in self._materials:
            self._materials[piece] = self._solid ^ hull_of(piece.points)
        return self._materials[piece]


def _farther_than(points: Floats, pieces: Sequence[Piece], distance: float) -> Floats:
    for piece in pieces:
        points = points[~piece.holds(points)]
    if not len(points):
        return points
    return points[MeshQueries(concatenate(piece.mesh for piece in pieces)).distance(points) > distance]
