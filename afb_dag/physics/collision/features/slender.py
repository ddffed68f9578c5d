"""Replaces each hull that is too oblong for a GPU by a box, by a thicker hull, or by its halves."""

import numpy as np

from afb_dag.geometry.convex import convex_points, hull_mesh
from afb_dag.geometry.spatial.clipping import clip_triangles
from afb_dag.geometry.spatial.polytope import Polytope, plane_heights, polytope_of
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.engine_limits import MAX_OBLONGNESS, hull_fault, oblongness
from afb_dag.physics.collision.proof.shapes import support
from afb_dag.physics.collision.search.fitting import fit_box
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.targets import IN_MATERIAL

OBLONGNESS = 0.95 * MAX_OBLONGNESS
"""Leaves room for float32 files, and for engines that merge corners."""
MOST_HALVINGS = 7
"""The tip of a wedge stays as oblong however often it is halved."""
SNUG_HALVINGS = 2
SNUG_M = 3e-5
"""A snug box stands no farther than this off its hull, which is less than the play between two bodies."""
THICKENINGS = (2.5, 5.0)
"""A thickened hull gains these multiples of the half-width that it needs. The centre is seldom in the middle."""
SINKS = (0.001, 0.025)
"""By these shares of the tolerance a box may lift the body off the floor: at first, and to spare a second halving."""
RIM_CORNERS = 8
SEAM = 1e-6
"""Halves overlap by this much, so that rounding opens no slit."""


def without_oblong(
    builder: PieceBuilder, pieces: list[ConvexPiece], most: int, snug: bool = False
) -> list[ConvexPiece]:
    """What the pieces cover stays covered. A hull stays as it is where mending it would pass `most` pieces.

    With `snug`, a hull is halved a few times before it may take any more free space, which a joint may need.
    """
    mended: list[ConvexPiece] = []
    for number, piece in enumerate(pieces, 1):
        parts = _stout(builder, piece, 0, SNUG_HALVINGS if snug else 0)
        mended += parts if len(mended) + len(parts) + len(pieces) - number <= most else [piece]
    return mended


def _stout(builder: PieceBuilder, piece: ConvexPiece, halvings: int, snug_halvings: int) -> list[ConvexPiece]:
    hull = piece.polytope
    if not isinstance(piece.shape, Hull) or (oblongness(hull) <= OBLONGNESS and not hull_fault(hull.corners)):
        return [piece]
    snug = halvings < snug_halvings
    if whole := _boxed(builder, hull, SINKS[halvings > 0], snug) or _thickened(builder, hull, snug):
        return [whole]
    if halvings == MOST_HALVINGS:
        return [piece]
    return [part for half in _halves(hull) for part in _stout(builder, half, halvings + 1, snug_halvings)]


def _boxed(builder: PieceBuilder, hull: Polytope, sink: float, snug: bool) -> ConvexPiece | None:
    box = fit_box(hull, hull.corners)
    if (
        snug
        and plane_heights(hull.planes, convex_points(box)).max() * builder.requirements.reference.scaling.size > SNUG_M
    ):
        return None
    stands = builder.outline.planes[builder.outline.areas.argsort()[-1:]]
    floors = np.vstack([builder.supports.floors[0], stands])
    sinks = (support(box, floors[:, :3]) > _reach(hull, floors) + sink * builder.requirements.tolerance).any()
    corners = convex_points(box)
    return None if sinks or not np.allclose(builder.envelope(corners), corners) else builder.proven(box)


def _thickened(builder: PieceBuilder, hull: Polytope, snug: bool) -> ConvexPiece | None:
    """With some of its corners repeated to one side or both. The body's own material is tried first."""
    centre = hull.corners.mean(axis=0)
    arms = hull.corners - centre
    axes = np.linalg.eigh(arms.T @ arms)[1].T
    needed = np.linalg.norm(arms, axis=1).max() / OBLONGNESS
    turns = np.linspace(0, 2 * np.pi, RIM_CORNERS, endpoint=False)
    headings = np.column_stack([np.cos(turns), np.sin(turns)]) @ axes[1:]
    rim = hull.corners[np.unique((arms @ headings.T).argmax(axis=0))]
    thin = axes[:2] if np.ptp(arms @ axes[1]) < 2 * THICKENINGS[0] * needed else axes[:1]
    inward = builder.requirements.reference.winding(centre + needed * np.vstack([thin, -thin])).reshape(2, -1)
    thin = thin * np.where(inward[0] >= inward[1], 1, -1)[:, None]
    floor = builder.supports.floors[:1]
    for amount in THICKENINGS:
        for shifts in (thin, np.vstack([thin, -thin]) / 2, -thin):
            added = builder.envelope((rim[:, None] + amount * needed * shifts).reshape(-1, 3))
            added -= np.outer((added @ floor[0, :3] - _reach(hull, floor)).clip(0), floor[0, :3])
            if snug and (builder.requirements.reference.winding(added) < IN_MATERIAL).mean() > 0.5:
                continue
            thick = polytope_of(hull_mesh(np.vstack([hull.corners, added])))
            usable = oblongness(thick) <= OBLONGNESS and not hull_fault(thick.corners)
            if usable and builder.requirements.allows(thick):
                return ConvexPiece(Hull(thick.corners), thick)
    return None


def _reach(hull: Polytope, floors: Floats) -> Floats:
    """How far a shape may go towards each floor without lifting the body off it."""
    own = (hull.corners @ floors[:, :3].T).max(axis=0)
    return np.asarray(np.maximum(own, floors[:, 3]))


def _halves(hull: Polytope) -> list[ConvexPiece]:
    """Cut across the longest side of its box, so that the halves of a panel are nearly boxes too."""
    box = fit_box(hull, hull.corners)
    normal = box.body_from_shape[:3, np.argmax(box.size_m)]
    cut = np.append(normal, normal @ box.body_from_shape[:3, 3])
    clipped = [clip_triangles(hull.triangles, [side + np.array([0, 0, 0, SEAM])]) for side in (cut, -cut)]
    halves = [polytope_of(hull_mesh(triangles.reshape(-1, 3))) for triangles in clipped]
    return [ConvexPiece(Hull(half.corners), half) for half in halves]
