"""Turns all cells into pieces at once: their hulls are fitted to the surface together, and only then proven."""

import numpy as np

from afb_dag.geometry.spatial.halfspaces import polytope_corners
from afb_dag.geometry.spatial.polytope import Polytope, plane_heights, shifted
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.fit.contact import fitted_hulls
from afb_dag.physics.collision.search.cell_hulls import halves_of, reaching_hull
from afb_dag.physics.collision.search.cells import ConvexCell, Cover
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import NO_POINTS
from afb_dag.physics.collision.search.sampling import Samples, witnesses_for

MOST_PROOFS = 4
RETREAT = 0.05
"""A cut stands this share of the tolerance short of its witness."""
CUT_ERROR = 0.05
"""The share of the tolerance that a hull may lose to have few corners again after a cut."""


def fitted_pieces(
    builder: PieceBuilder, cover: Cover, samples: Samples, most: int
) -> dict[ConvexCell, ConvexPiece] | None:
    """The proven piece of each cell, but for the few whose fitted hulls resist the proof. None beyond `most`."""
    if not (drafts := _drafts(builder, cover, samples, most)):
        return drafts
    pieces = {}
    hulls = fitted_hulls(builder, list(drafts.values()), cover.witnesses)
    for (cell, draft), hull in zip(drafts.items(), hulls, strict=True):
        if piece := _cut_back(builder, cover, cell, hull) if draft.is_hull else draft:
            pieces[cell] = piece
    return pieces


def fitted_alone(builder: PieceBuilder, piece: ConvexPiece) -> ConvexPiece:
    """The fitted form of a body's only hull, if that meets the requirements as well."""
    (hull,) = fitted_hulls(builder, [piece], NO_POINTS)
    is_proven = builder.requirements.allows(hull) and not builder.requirements.gaps([hull])
    return ConvexPiece(Hull(hull.corners), hull) if is_proven else piece


def _drafts(builder: PieceBuilder, cover: Cover, samples: Samples, most: int) -> dict[ConvexCell, ConvexPiece] | None:
    """The hull of the body's part in each cell, unproven, or a proven box. A cell is halved where corners run short."""
    pending = sorted(cover.cells, key=lambda cell: -len(cell.held))
    drafts = {}
    while pending:
        cell = pending.pop()
        needed = cover.needed(cell)
        if not len(needed):
            cover.remove(cell)
            continue
        points = np.vstack([builder.held_points(cell.planes), cover.targets[:3, cell.held].T])
        to_cover = samples.surface[needed[needed < len(samples.surface)]]
        if hull := reaching_hull(builder, cell.planes, points, to_cover, NO_POINTS, NO_POINTS):
            drafts[cell] = builder.piece(hull, points)
        else:
            cover.remove(cell)
            pending += halves_of(cover, cell.planes, needed, NO_POINTS)
        if len(drafts) + len(pending) > most:
            return None
    return drafts


def _cut_back(builder: PieceBuilder, cover: Cover, cell: ConvexCell, hull: Polytope) -> ConvexPiece | None:
    """The hull, with each fault that its proof finds cut off."""
    requirements = builder.requirements
    for _ in range(MOST_PROOFS):
        if not (intrusions := requirements.intrusions(hull.planes, hull.corners)):
            return ConvexPiece(Hull(hull.corners), hull)
        witnesses = witnesses_for(requirements, *intrusions[0])
        cover.add_witnesses(witnesses)
        to_spare = np.vstack([hull.corners, hull.triangles.mean(axis=1), cover.targets[:3, cell.held].T])
        planes = hull.planes
        for witness in witnesses:
            if plane_heights(planes, witness[None, :3])[0] <= 0:
                cut = _gentlest_cut(hull, witness, to_spare)
                planes = np.vstack([planes, shifted(cut, -RETREAT * requirements.tolerance)])
        if not len(corners := polytope_corners(planes)):
            break
        hull = builder.hull(corners, builder.supports_in(planes, all_poses=True), CUT_ERROR)
    return None


def _gentlest_cut(hull: Polytope, witness: Floats, to_spare: Floats) -> Floats:
    """A plane through the witness: its own, one along a face of the hull, or one halfway between those."""
    own = witness[4:]
    normals = np.vstack([own, hull.planes[:, :3], normalised(hull.planes[:, :3] + own)])
    normals = normals[np.abs(normals).max(axis=1) > 0.5]
    losses = (np.maximum((to_spare - witness[:3]) @ normals.T, 0.0) ** 2).sum(axis=0)
    normal = normals[losses.argmin()]
    return np.append(normal, normal @ witness[:3])
