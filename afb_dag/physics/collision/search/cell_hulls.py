"""Turns cells into proven pieces. Each fault that a proof finds becomes a witness, for this cell and later ones."""

from collections.abc import Mapping

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.spatial.polytope import Polytope, pack, plane_heights, polytope_distances
from afb_dag.model.arrays import Floats, Floats32, Ints
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.search.cells import TREND, ConvexCell, Cover
from afb_dag.physics.collision.search.clouds import cloud
from afb_dag.physics.collision.search.growth import heights
from afb_dag.physics.collision.search.pieces import FIRST_CORNERS, ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import NO_POINTS
from afb_dag.physics.collision.search.sampling import Samples, tolerances_at, witnesses_for

ON_PIECE = 1e-5
"""A support point this near to a piece is on it."""
MOST_ATTEMPTS = 40
"""By then the growing retreat has passed any fault, so a cell that still fails is dropped."""
FEWEST_TO_SPLIT = 8
"""A cell that is needed for fewer points is not halved for want of corners. Stretches close its gaps."""
TURNING_ATTEMPTS = 2
"""After these, planes are only added, so that no fault can come back."""
SHARED_WEIGHT = 0.05
SUPPORT_WEIGHT = 20
"""A cell that is cut back first gives up the targets that others hold too, and last the supports of the body."""
RETREAT = 0.02
"""With each late attempt, new planes stand this share of the tolerance farther in, so that the attempts end."""
ERROR_WITH_ALL_POSES = 0.7
ERROR_BEFORE_SPLIT = 0.95
"""Shares of the tolerance by which a hull that has used all its corners may miss its points."""


def cell_pieces(
    builder: PieceBuilder,
    cover: Cover,
    samples: Samples,
    given: list[Polytope],
    ready: Mapping[ConvexCell, ConvexPiece],
    most: int,
) -> list[ConvexPiece] | None:
    """A piece per cell, in the order of the cover's cells as the proofs leave them. None beyond `most` pieces.

    The cells that are `ready` have theirs already.
    """
    pending = sorted((cell for cell in cover.cells if cell not in ready), key=lambda cell: len(cell.held))
    cover.cells = [*ready, *pending]
    pieces = list(ready.values())
    done = np.ones(len(cover.counts), dtype=bool)
    for cell in pending:
        done[cell.held] = False
    open_lines = builder.requirements.demands.lines.missed_by(given)
    while pending:
        cell = pending.pop()
        needed = cover.needed(cell)
        wanted = np.take(cover.targets, cell.held, axis=1)
        beyond = cell.held - len(samples.targets)
        wanted[3] = np.where((beyond >= 0) & (beyond < len(builder.supports.required)), SUPPORT_WEIGHT, 1)
        wanted[3, cover.counts[cell.held] > 1] = SHARED_WEIGHT
        cover.remove(cell)
        if not len(needed):
            continue
        to_cover = samples.surface[needed[needed < len(samples.surface)]]
        holds = _left_to(cell, pending, open_lines.points)
        planes, piece = _proven(builder, cover, cell.planes, wanted, to_cover, holds)
        if planes is not None and piece is not None:
            cover.add(cover.cell(planes))
            pieces.append(piece)
            open_lines = open_lines.missed_by([piece.polytope])
            done[cover.cells[-1].held] = True
        elif planes is not None:
            normals = samples.normals[needed[needed < len(samples.surface)]]
            is_tight = builder.requirements.shortfalls_at(to_cover) < builder.requirements.tolerance
            pending += halves_of(cover, planes, needed, normals[is_tight])
        # The largest cells go first, so the count that their share of the targets foretells is an underestimate.
        if len(pieces) + len(pending) > most or len(pieces) > TREND + most * done.mean():
            return None
    return pieces


def patch(builder: PieceBuilder, cover: Cover, points: Floats, reach: float) -> ConvexPiece:
    """A piece that comes within reach of the first surface point, and holds as many of the others as it can."""
    seed = points[:1]
    wanted = cloud(points, 1.0)
    wanted[3, 0] = 2 * len(points)
    planes = cover.grown_from_seed(wanted, seed[0])[0]
    held = np.vstack([seed, _inside(planes, points)])
    size = 2 * cover.spacing
    bounds = np.column_stack([BOX_NORMALS, (held @ BOX_NORMALS.T).max(axis=0) + size])
    piece = _proven(
        builder, cover, np.vstack([planes, bounds]), wanted, NO_POINTS, held if reach <= ON_PIECE else NO_POINTS, seed
    )[1]
    while piece is None or polytope_distances(pack([piece.polytope]), seed, 0.0)[0][0] > reach:
        # This ends, because a cube that is small enough stays within every tolerance of the surface.
        hull = builder.hull(builder.held_points(np.column_stack([BOX_NORMALS, BOX_NORMALS @ seed[0] + size])), seed)
        piece = ConvexPiece(Hull(hull.corners), hull) if builder.requirements.allows(hull) else None
        size = size / 2
    return piece


def _left_to(cell: ConvexCell, pending: list[ConvexCell], points: Floats) -> Floats:
    """The points that the cell holds, and no later one."""
    left = cloud(points, 0.0)
    left = np.compress(heights(left, cell.planes, 0.0) <= 0, left, axis=1)
    for other in pending:
        if left.size:
            left = np.compress(heights(left, other.planes, 0.0) > 0, left, axis=1)
    return left[:3].T.astype(np.float64)


def _proven(
    builder: PieceBuilder,
    cover: Cover,
    planes: Floats,
    wanted: Floats32,
    to_cover: Floats,
    holds: Floats,
    pins: Floats = NO_POINTS,
) -> tuple[Floats | None, ConvexPiece | None]:
    """Cut a cell back until its hull is proven, keeping as much of `wanted` as that allows.

    There is no piece where the hull has too few corners to reach the surface points `to_cover`, and there are no planes
    either where nothing of the cell is left.
    """
    inner = wanted[:3].T.astype(np.float64)
    for attempt in range(MOST_ATTEMPTS):
        held = inner[heights(wanted, planes, 0.0) <= 0]
        if not len(held):
            break
        points = builder.envelope(np.vstack([builder.held_points(planes), held]))
        hull = reaching_hull(builder, planes, points, to_cover, _inside(planes, holds), _inside(planes, pins))
        if hull is None:
            return planes, None
        entered = builder.requirements.demands.entered(hull)
        intrusions = [] if len(entered) else builder.requirements.intrusions(hull.planes, hull.corners)
        if not intrusions and not len(entered):
            return planes, builder.piece(hull, points)
        cover.add_witnesses(entered)
        for zone, faults in intrusions:
            cover.add_witnesses(witnesses_for(builder.requirements, zone, faults))
        count = len(planes)
        planes = cover.grown(wanted, planes, restarts=0, passes=2 if attempt < TURNING_ATTEMPTS else 0)[0]
        if attempt > TURNING_ATTEMPTS + 1:
            planes[count:, 3] -= RETREAT * attempt * builder.requirements.tolerance_near(hull.corners)
    return None, None


def reaching_hull(
    builder: PieceBuilder, planes: Floats, points: Floats, to_cover: Floats, holds: Floats, pins: Floats
) -> Polytope | None:
    """Where corners run short, the supports of the body's other poses are given up first."""
    for all_poses in (True, False):
        hull = builder.hull(points, np.vstack([pins, builder.supports_in(planes, all_poses)]), holds=holds)
        if len(hull.corners) < FIRST_CORNERS:
            return hull
        to_cover = _inside(planes, to_cover)
        shares = polytope_distances(pack([hull]), to_cover, 0.0)[0] / tolerances_at(builder.requirements, to_cover)
        if len(to_cover) < FEWEST_TO_SPLIT or shares.max() < (
            ERROR_WITH_ALL_POSES if all_poses else ERROR_BEFORE_SPLIT
        ):
            return hull
    return None


def _inside(planes: Floats, points: Floats) -> Floats:
    return np.asarray(points[plane_heights(planes, points) <= 0])


def halves_of(cover: Cover, planes: Floats, needed: Ints, tight_normals: Floats) -> list[ConvexCell]:
    """The cell, cut across the longest axis of the targets that it is needed for.

    Where it must follow some surface closely, it is cut across the way that surface bends. A shorter peg would need
    as many corners as a long one.
    """
    points = cover.targets[:3, needed].T.astype(np.float64)
    centre = points.mean(axis=0)
    spread = tight_normals - tight_normals.mean(axis=0) if len(tight_normals) >= FEWEST_TO_SPLIT else points - centre
    normal = np.linalg.eigh(spread.T @ spread)[1][:, 2]
    cut = np.append(normal, normal @ centre)
    halves = [cover.cell(np.vstack([planes, side])) for side in (cut, -cut)]
    for half in halves:
        cover.add(half)
    return halves
