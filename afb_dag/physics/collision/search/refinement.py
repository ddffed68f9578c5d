"""Drops the pieces that the tolerance makes needless, and closes the gaps that the proof of cover finds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.polytope import (
    Polytope,
    nearest_on_polytope,
    pack,
    plane_heights,
    polytope_distances,
    shifted,
    touching_planes,
)
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.features.demands import Lines
from afb_dag.physics.collision.proof.reference import EVERYWHERE
from afb_dag.physics.collision.search.cell_hulls import ON_PIECE, patch
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import MAX_CORNERS, NO_POINTS, exact_hull
from afb_dag.physics.collision.search.sampling import Samples, tolerances_at
from afb_dag.physics.collision.search.targets import IN_MATERIAL

REACH = 0.9
"""The share of its tolerance within which a point that was found uncovered is then covered."""
FEW_TARGETS = 120
"""A piece that alone holds more targets than this is not worth trying to drop."""
MOST_STRETCHES = 12
"""A piece whose share takes more new corners than this is kept, since they would use up its neighbours' corners."""
PRUNING_ROUNDS = 3
"""How often the cover is proven again before a piece is found to be needed."""
LONGEST_STRETCH = 3
"""In tolerances. A corner that is farther out than this seldom passes the proof."""
NEAREST_PIECES = 3
"""So many pieces are tried for each stretch."""
SHORTFALLS = (0.3, 0.9)
"""How far a new corner stops short of its point, as shares of the reach. The first closes more of the gap at once."""
WITNESS_SLACK = 0.08
"""Witnesses stand this share of the tolerance short of it, so a hull may take them in by as much."""
OVERSHOOTS = (0.5, 0.1, 0.0)
"""How far a new corner goes past a line, as shares of the tolerance. Going past closes the slit around it too."""
MOST_FAILURES = 40
"""After so many lines that no hull could stretch to, the rest are left to new pieces."""
HOPELESS_WORTH = 8
DROPPED_WORTH = 0.2
"""A piece whose own lines are worth more hulls than the first is kept. It goes if stretches leave under the second."""
MOST_LOOKS = 10
SETTLED_WORTH = 2.5
FEW_PIECES = 8
"""The walls are settled once new lines that are missed are worth fewer hulls than this, or a few pieces miss none."""
CROWD = 3
"""A new piece starts where most missed lines lie within this many sample spacings."""
ROUNDING = 1e-9


class CoverPoints(NamedTuple):
    """Points, and how near a piece must come to each."""

    points: Floats
    reach: Floats


class Refiner:
    """Changes a body's pieces. No piece ever takes free space too deep."""

    def __init__(self, builder: PieceBuilder, cover: Cover) -> None:
        self.builder = builder
        self.cover = cover
        required = builder.supports.required
        self.supports = CoverPoints(required, np.full(len(required), ON_PIECE))

    def without_needless(self, pieces: Sequence[ConvexPiece], samples: Samples) -> list[ConvexPiece]:
        """Without each piece whose share of the body its neighbours cover, or can stretch to.

        The first pieces are those of the cover's cells, in order, and only they may go.
        """
        points = np.vstack([samples.surface, samples.targets[len(samples.surface) :]])
        reach = np.append(REACH * tolerances_at(self.builder.requirements, points), self.supports.reach)
        points = np.vstack([points, self.supports.points])
        sampled = len(samples.targets) + len(self.supports.points)
        needs = [np.count_nonzero(self.cover.needed(cell) < sampled) for cell in self.cover.cells]
        kept = dict(enumerate(pieces))
        lines = self.builder.requirements.demands.lines
        for index in np.argsort(needs, kind="stable").tolist():
            if needs[index] > FEW_TARGETS or len(kept) == 1:
                break
            others = dict(kept)
            planes = others.pop(index).polytope.planes
            opened = lines[lines.met_by([kept[index].polytope])].missed_by(_polytopes(others))
            if opened.worths.sum() > HOPELESS_WORTH:
                continue
            near = plane_heights(planes, points) <= reach
            to_cover = CoverPoints(points[near], reach[near])
            for _ in range(PRUNING_ROUNDS):
                if not self._stretch_to_all(others, to_cover):
                    break
                to_cover = self._gaps(others, shifted(planes, self.builder.requirements.tolerance))
                if not len(to_cover.points):
                    opened = self._stretch_to_lines(others, opened)
                    kept = others if opened.worths_beside(_polytopes(others)).sum() < DROPPED_WORTH else kept
                    break
        return list(kept.values())

    def with_gaps_closed(self, pieces: Sequence[ConvexPiece], most: int) -> list[ConvexPiece] | None:
        """With pieces stretched and added until the cover is proven, or None where that takes more than `most`."""
        kept = dict(enumerate(pieces))
        to_cover = self.supports
        while len(kept) <= most:
            to_cover = _unmet(kept, to_cover)
            if not len(to_cover.points):
                to_cover = self._gaps(kept, EVERYWHERE)
                if not len(to_cover.points):
                    return list(kept.values())
            elif not self._stretch(kept, to_cover.points[0], to_cover.reach[0]):
                kept[len(kept)] = patch(self.builder, self.cover, to_cover.points, to_cover.reach[0])
        return None

    def with_lines_met(self, pieces: Sequence[ConvexPiece], most: int) -> list[ConvexPiece] | None:
        """With pieces stretched, and added while that is worth it. None where that takes more than `most`.

        Hulls that were shaped by some lines miss others more often, so new ones are tried until few are missed.
        """
        kept = dict(enumerate(pieces))
        demands = self.builder.requirements.demands
        for look in range(MOST_LOOKS):
            missed = (demands.resampled(look) if look else demands.lines).missed_by(_polytopes(kept))
            worth = missed.worths.sum()
            missed = self._stretch_to_lines(kept, missed)
            while (worths := missed.worths_beside(_polytopes(kept))).sum() >= 1:
                if len(kept) >= most:
                    return None
                crowds = KDTree(missed.points).query_ball_point(
                    missed.points, CROWD * self.cover.spacing, return_length=True
                )
                missed = missed[np.argsort(-crowds * worths, kind="stable")]
                kept[len(kept)] = patch(self.builder, self.cover, missed.points, ON_PIECE)
                missed = missed[1:].missed_by([kept[len(kept) - 1].polytope])
            if worth < SETTLED_WORTH if look else worth == 0 and len(kept) < FEW_PIECES:
                break
        return list(kept.values())

    def _stretch_to_lines(self, pieces: dict[int, ConvexPiece], missed: Lines) -> Lines:
        """Returns the lines that are still missed. The farthest go first, since their corners close the most."""
        if not len(missed):
            return missed
        missed = missed[np.argsort(-polytope_distances(pack(_polytopes(pieces)), missed.points, 0.0)[0], kind="stable")]
        left = missed
        failures = 0
        while len(left) and failures < MOST_FAILURES:
            point = left.points[0]
            stretched = self._stretch(pieces, point, ON_PIECE, OVERSHOOTS)
            failures += stretched is None
            if stretched is None:
                left = left[np.linalg.norm(left.points - point, axis=1) > self.cover.spacing / 2]
            else:
                left = left[1:].missed_by([stretched])
        return missed.missed_by(_polytopes(pieces))

    def _gaps(self, pieces: dict[int, ConvexPiece], near: Floats) -> CoverPoints:
        found = self.builder.requirements.gaps(_polytopes(pieces), near)
        reach = [np.full(len(faults), REACH * zone.tolerance) for zone, faults in found]
        points = np.vstack([NO_POINTS, *(faults for _, faults in found)])
        return CoverPoints(points, np.concatenate([[], *reach]))

    def _stretch_to_all(self, pieces: dict[int, ConvexPiece], to_cover: CoverPoints) -> bool:
        for _ in range(MOST_STRETCHES):
            to_cover = _unmet(pieces, to_cover)
            if not len(to_cover.points):
                return True
            if not self._stretch(pieces, to_cover.points[0], to_cover.reach[0]):
                break
        return False

    def _stretch(
        self, pieces: dict[int, ConvexPiece], point: Floats, reach: float, overshoots: Sequence[float] = (0.0,)
    ) -> Polytope | None:
        """Give a nearby hull one more corner that brings the point within reach, if its proof still holds."""
        tolerance = self.builder.requirements.tolerance
        near = []
        farthest = reach + LONGEST_STRETCH * tolerance
        for index, piece in pieces.items():
            distance, foot = nearest_on_polytope(piece.polytope.triangles, piece.polytope.planes, point, farthest)
            if distance < farthest and len(piece.polytope.corners) < MAX_CORNERS:
                near.append((not piece.is_hull, distance, index, foot))
        for _, distance, index, foot in sorted(near)[:NEAREST_PIECES]:
            shorts = np.multiply(SHORTFALLS, reach) if reach > ON_PIECE else np.multiply(overshoots, -tolerance)
            for short in shorts:
                corner = point + (foot - point) * short / (distance + TINY)
                if short < 0 and self.builder.requirements.reference.winding(corner[None])[0] < IN_MATERIAL:
                    continue
                old = pieces[index].polytope
                hull = exact_hull(np.vstack([old.corners, corner]))
                added = np.vstack([hull.planes, _around_growth(old, corner)])
                reaches = nearest_on_polytope(hull.triangles, hull.planes, point, reach)[0] <= reach
                hopeful = reaches and self.cover.keeps_out(shifted(added, -WITNESS_SLACK * tolerance))
                if hopeful and self.builder.requirements.allows(hull, added):
                    pieces[index] = ConvexPiece(Hull(hull.corners), hull)
                    return hull
        return None


def _polytopes(pieces: dict[int, ConvexPiece]) -> list[Polytope]:
    return [piece.polytope for piece in pieces.values()]


def _around_growth(old: Polytope, corner: Floats) -> Floats:
    """Planes around all that a new corner adds to a polytope, so that only this is proven anew."""
    seen = old.planes[:, :3] @ corner > old.planes[:, 3] - ROUNDING
    back = -old.planes[seen, :3][:1]
    added = np.vstack([old.triangles[seen].reshape(-1, 3), corner])
    return shifted(touching_planes(np.vstack([BOX_NORMALS, back]), added), ROUNDING)


def _unmet(pieces: dict[int, ConvexPiece], to_cover: CoverPoints) -> CoverPoints:
    """The points that are out of reach, the worst first."""
    if not pieces or not len(to_cover.points):
        return to_cover
    polytopes = pack(_polytopes(pieces))
    beyond = polytope_distances(polytopes, to_cover.points, to_cover.reach.min())[0] - to_cover.reach
    order = np.argsort(-beyond, kind="stable")[: np.count_nonzero(beyond > 0)]
    return CoverPoints(to_cover.points[order], to_cover.reach[order])
