"""Makes the cells real, drops the pieces that the tolerance makes needless, and closes the gaps that remain."""

import numpy as np

from afb_dag.collision.proof.missing import pack, shell_distances, toward_shell
from afb_dag.collision.proof.shapes import plane_heights, shifted
from afb_dag.collision.search.cells import BOX, Cell, Cover
from afb_dag.collision.search.clouds import cloud
from afb_dag.collision.search.corners import MAX_CORNERS, with_corner
from afb_dag.collision.search.pieces import NO_POINTS, Piece, Shaper
from afb_dag.collision.search.sampling import Samples, tolerances_at, witnesses_for
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Hull

ON = 1e-5
"""A support point this near to a piece is on it."""


class Mender:
    """Holds the pieces of one body, each of which is proven at all times."""

    def __init__(self, shaper: Shaper, cover: Cover, samples: Samples) -> None:
        self.shaper, self.cover, self.samples = shaper, cover, samples
        self.pieces: list[Piece] = []

    def realise(self, cell: Cell) -> None:
        """Add a cell's piece. The cover keeps the cell as the proofs left it."""
        self.cover.remove(cell)
        held = np.take(self.cover.targets, cell.held, axis=1)
        held[3] = np.where(self.cover.counts[cell.held] == 0, 1.0, 0.05)
        planes, piece = self._proven(cell.planes, held, NO_POINTS)
        if piece is not None:
            self.cover.add(self.cover.cell(planes))
            self.pieces.append(piece)

    def prune(self) -> None:
        """Drop each piece whose share of the surface its neighbours cover, or can stretch to."""
        shaper, samples = self.shaper, self.samples
        inner = samples.targets[len(samples.surface) :]
        points = np.vstack([samples.surface, inner, shaper.supports.required])
        reach = 0.9 * tolerances_at(shaper.demands, points)
        reach[len(points) - len(shaper.supports.required) :] = ON
        needs = [len(self.cover.needed(cell)) for cell in self.cover.cells]
        for index in np.argsort(needs, kind="stable"):
            if needs[index] > 40 or sum(piece is not None for piece in self.pieces) == 1:
                break
            piece, others = self.pieces[index], list(self.pieces)
            others[index] = None
            near = plane_heights(piece.shell.planes, points) <= reach
            near_points, near_reach = points[near], reach[near]
            around = shifted(piece.shell.planes, shaper.demands.tolerance)
            if self._stretch_all(others, near_points, near_reach):
                for _ in range(3):
                    points_left, reach_left = self._gaps(others, around)
                    if not len(points_left):
                        self.pieces = others
                        break
                    if not self._stretch_all(others, points_left, reach_left):
                        break
        self.pieces = [piece for piece in self.pieces if piece is not None]

    def _gaps(self, pieces, near) -> tuple[Floats, Floats]:
        found = self.shaper.demands.gaps([piece.shell for piece in pieces if piece is not None], near)
        points = np.vstack([NO_POINTS, *(faults for _, faults in found)])
        return points, np.concatenate([[], *(np.full(len(faults), 0.9 * zone.tolerance) for zone, faults in found)])

    def _stretch_all(self, pieces, points: Floats, reach: Floats) -> bool:
        for _ in range(8):
            points, reach = self._uncovered(pieces, points, reach)
            if not len(points):
                return True
            if not self._stretch(pieces, points[0], reach[0]):
                return False
        return False

    def _uncovered(self, pieces, points: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """The points that are out of reach, the worst first."""
        shells = [piece.shell for piece in pieces if piece is not None]
        if not shells or not len(points):
            return points, reach
        beyond = shell_distances(pack(shells), points, reach.min())[0] - reach
        order = np.argsort(-beyond, kind="stable")[: np.count_nonzero(beyond > 0)]
        return points[order], reach[order]

    def close_gaps(self, most: int) -> bool:
        """Go on until the cover is proven. False if that takes more than `most` pieces."""
        required = self.shaper.supports.required
        points, reach = self._uncovered(self.pieces, required, np.full(len(required), ON))
        while len(self.pieces) <= most:
            if not len(points):
                points, reach = self._gaps(self.pieces, np.empty((0, 4)))
                if not len(points):
                    return True
            elif not self._stretch(self.pieces, points[0], reach[0]):
                self._patch(points, reach)
            points, reach = self._uncovered(self.pieces, points, reach)
        return False

    def _stretch(self, pieces, point: Floats, reach: float) -> bool:
        """Give a nearby hull one more corner that brings the point within reach, if its proof still holds."""
        tolerance = self.shaper.demands.tolerance
        near = []
        for index, piece in enumerate(pieces):
            if piece is not None and len(piece.shell.corners) < MAX_CORNERS:
                distance, foot = toward_shell(piece.shell.triangles, piece.shell.planes, point, reach + 3 * tolerance)
                if distance < reach + 3 * tolerance:
                    near.append((not isinstance(piece.shape, Hull), distance, index, np.array(foot)))
        for _, distance, index, foot in sorted(near, key=lambda one: one[:3])[:3]:
            for short in (0.3, 0.9) if reach > ON else (0.0,):
                corner = point + (foot - point) * short * reach / distance
                hull = with_corner(pieces[index].shell, corner)
                if not self.cover.keeps_out(shifted(hull.planes, -0.08 * tolerance)):
                    continue
                if not self.shaper.intrusions(hull):
                    pieces[index] = Piece(Hull(hull.corners), hull)
                    return True
        return False

    def _patch(self, points: Floats, reach: Floats) -> None:
        """Add a piece that holds the first point, and as many of the others as it can."""
        seed, wanted = points[0], cloud(points, 1.0)
        wanted[3, 0] = 2 * len(points)
        planes = self.cover.sprout(wanted, seed)[0]
        held = np.vstack([seed, points[plane_heights(planes, points) <= 0]])
        size = 2 * self.samples.spacing
        bounds = np.column_stack([BOX, (held @ BOX.T).max(axis=0) + size])
        piece = self._proven(np.vstack([planes, bounds]), wanted, seed[None])[1]
        while piece is None or shell_distances(pack([piece.shell]), seed[None], 0.0)[0][0] > reach[0]:
            # A cube that is small enough cannot fail, since it stays within every tolerance of the surface.
            planes = np.column_stack([BOX, BOX @ seed + size])
            hull = self.shaper.hull(self.shaper.held_points(planes), seed[None])
            piece, size = None if self.shaper.intrusions(hull) else Piece(Hull(hull.corners), hull), size / 2
        self.pieces.append(piece)

    def _proven(self, planes: Floats, wanted: Floats, pins: Floats) -> tuple[Floats, Piece | None]:
        """Cut a cell back until its hull is proven. Each fault becomes a witness, for this cell and for later ones."""
        shaper = self.shaper
        for attempt in range(40):
            inner = wanted[:3].T.astype(np.float64)
            inner = inner[plane_heights(planes, inner) <= 0]
            if not len(inner):
                break
            points = np.vstack([shaper.held_points(planes), inner])
            hull = shaper.hull(points, np.vstack([pins[plane_heights(planes, pins) <= 0], shaper.supports_in(planes)]))
            if not (intrusions := shaper.intrusions(hull)):
                return planes, shaper.piece(hull, points)
            for zone, faults in intrusions:
                self.cover.add_witnesses(witnesses_for(shaper.demands, zone, faults))
            count = len(planes)
            planes = self.cover.grown(wanted, planes, restarts=0, sweeps=2 * (attempt < 2))[0]
            if attempt > 3:
                planes[count:, 3] -= 0.02 * attempt * shaper.demands.tolerance_near(hull.corners)
        return planes, None
