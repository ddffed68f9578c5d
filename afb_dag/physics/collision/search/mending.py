"""Drops the pieces that the tolerance makes needless, and closes the gaps that the proof of cover finds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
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
from afb_dag.physics.collision.proof.reference import EVERYWHERE
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.corners import MAX_CORNERS, with_corner
from afb_dag.physics.collision.search.pieces import NO_POINTS, Piece, Shaper
from afb_dag.physics.collision.search.realising import patch
from afb_dag.physics.collision.search.sampling import Samples, tolerances_at

ON = 1e-5
"""A support point this near to a piece is on it."""
REACH = 0.9
"""The share of its tolerance within which a point that was found uncovered is then covered."""
FEW_TARGETS = 120
"""A piece that alone holds more targets than this is not worth trying to drop."""
MOST_STRETCHES = 12


class Duties(NamedTuple):
    """Points, and how near a piece must come to each."""

    points: Floats
    reach: Floats


class Mender:
    """Changes a body's pieces. No piece ever takes free space too deep."""

    def __init__(self, shaper: Shaper, cover: Cover) -> None:
        self.shaper = shaper
        self.cover = cover
        required = shaper.supports.required
        self.supports = Duties(required, np.full(len(required), ON))

    def pruned(self, pieces: Sequence[Piece], samples: Samples) -> list[Piece]:
        """Without each piece whose share of the body its neighbours cover, or can stretch to. It is one per cell."""
        points = np.vstack([samples.surface, samples.targets[len(samples.surface) :]])
        reach = np.append(REACH * tolerances_at(self.shaper.demands, points), self.supports.reach)
        points = np.vstack([points, self.supports.points])
        needs = [len(self.cover.needed(cell)) for cell in self.cover.cells]
        kept = dict(enumerate(pieces))
        for index in np.argsort(needs, kind="stable").tolist():
            if needs[index] > FEW_TARGETS or len(kept) == 1:
                break
            others = dict(kept)
            planes = others.pop(index).polytope.planes
            near = plane_heights(planes, points) <= reach
            duties = Duties(points[near], reach[near])
            for _ in range(3):
                if not self._stretch_to_all(others, duties):
                    break
                duties = self._gaps(others, shifted(planes, self.shaper.demands.tolerance))
                if not len(duties.points):
                    kept = others
                    break
        return list(kept.values())

    def closed(self, pieces: Sequence[Piece], most: int) -> list[Piece] | None:
        """With pieces stretched and added until the cover is proven, or None where that takes more than `most`."""
        kept = dict(enumerate(pieces))
        duties = self.supports
        while len(kept) <= most:
            duties = _unmet(kept, duties)
            if not len(duties.points):
                duties = self._gaps(kept, EVERYWHERE)
                if not len(duties.points):
                    return list(kept.values())
            elif not self._stretch(kept, duties.points[0], duties.reach[0]):
                kept[len(kept)] = patch(self.shaper, self.cover, duties.points, duties.reach[0])
        return None

    def _gaps(self, pieces: dict[int, Piece], near: Floats) -> Duties:
        found = self.shaper.demands.gaps([piece.polytope for piece in pieces.values()], near)
        reach = [np.full(len(faults), REACH * zone.tolerance) for zone, faults in found]
        return Duties(np.vstack([NO_POINTS, *(faults for _, faults in found)]), np.concatenate([[], *reach]))

    def _stretch_to_all(self, pieces: dict[int, Piece], duties: Duties) -> bool:
        for _ in range(MOST_STRETCHES):
            duties = _unmet(pieces, duties)
            if not len(duties.points):
                return True
            if not self._stretch(pieces, duties.points[0], duties.reach[0]):
                break
        return False

    def _stretch(self, pieces: dict[int, Piece], point: Floats, reach: float) -> bool:
        """Give a nearby hull one more corner that brings the point within reach, if its proof still holds."""
        tolerance = self.shaper.demands.tolerance
        near = []
        farthest = reach + 3 * tolerance
        for index, piece in pieces.items():
            distance, foot = nearest_on_polytope(piece.polytope.triangles, piece.polytope.planes, point, farthest)
            if distance < farthest and len(piece.polytope.corners) < MAX_CORNERS:
                near.append((not isinstance(piece.shape, Hull), distance, index, foot))
        for _, distance, index, foot in sorted(near)[:3]:
            for short in (0.3, 0.9) if reach > ON else (0.0,):
                corner = point + (foot - point) * short * reach / distance
                old = pieces[index].polytope
                hull = with_corner(old, corner)
                added = np.vstack([hull.planes, _around_growth(old, corner)])
                reaches = nearest_on_polytope(hull.triangles, hull.planes, point, reach)[0] <= reach
                hopeful = reaches and self.cover.keeps_out(shifted(added, -0.08 * tolerance))
                if hopeful and not self.shaper.intrusions(hull._replace(planes=added)):
                    pieces[index] = Piece(Hull(hull.corners), hull)
                    return True
        return False


def _around_growth(old: Polytope, corner: Floats) -> Floats:
    """Planes around all that a new corner adds to a polytope, so that only this is proven anew."""
    seen = old.planes[:, :3] @ corner > old.planes[:, 3] - 1e-9
    back = -old.planes[seen, :3][:1]
    return shifted(
        touching_planes(np.vstack([BOX_NORMALS, back]), np.vstack([old.triangles[seen].reshape(-1, 3), corner])), 1e-9
    )


def _unmet(pieces: dict[int, Piece], duties: Duties) -> Duties:
    """The points that are out of reach, the worst first."""
    if not pieces or not len(duties.points):
        return duties
    polytopes = pack([piece.polytope for piece in pieces.values()])
    beyond = polytope_distances(polytopes, duties.points, duties.reach.min())[0] - duties.reach
    order = np.argsort(-beyond, kind="stable")[: np.count_nonzero(beyond > 0)]
    return Duties(duties.points[order], duties.reach[order])
