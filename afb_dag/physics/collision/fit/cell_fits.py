"""Turns all cells into pieces at once: their hulls are fitted to the surface together, and only then proven."""

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.spatial.halfspaces import polytope_corners
from afb_dag.geometry.spatial.polytope import Polytope, plane_heights, shifted, touching_planes
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Floats, Floats32
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.fit.contact import fitted_hulls
from afb_dag.physics.collision.proof.reference import EVERYWHERE
from afb_dag.physics.collision.proof.requirements import INSIDE
from afb_dag.physics.collision.search.cell_hulls import halves_of, reaching_hull
from afb_dag.physics.collision.search.cells import ConvexCell, Cover
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import NO_POINTS
from afb_dag.physics.collision.search.sampling import Samples, witnesses_for

MOST_PROOFS = 8
"""A hull that fails so often is left to the search, which can turn its cell's planes."""
ROUNDING = 1e-12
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
    """The hull, with each fault that its proof finds cut off. It only shrinks, so what was proven stays so."""
    requirements = builder.requirements
    (zone,) = requirements.binding
    doubtful = EVERYWHERE
    for _ in range(MOST_PROOFS):
        proof = requirements.reference.deepest(np.vstack([doubtful, hull.planes]), zone.stop_rule, INSIDE)
        if not len(proof.faults):
            return ConvexPiece(Hull(hull.corners), hull)
        if proof.doubt < np.inf:
            doubtful = shifted(touching_planes(BOX_NORMALS, proof.faults), proof.doubt)
        witnesses = witnesses_for(requirements, zone, proof.faults)
        cover.add_witnesses(witnesses)
        planes = _cut_planes(hull, witnesses, cover.targets[:3, cell.held].T, RETREAT * zone.tolerance)
        if not len(corners := polytope_corners(planes)):
            break
        smaller = builder.hull(corners, builder.supports_in(planes, all_poses=True), CUT_ERROR)
        if plane_heights(hull.planes, smaller.corners).max() > ROUNDING:
            doubtful = EVERYWHERE  # A sliver was thickened, or a support lies just outside.
        hull = smaller
    return None


def _cut_planes(hull: Polytope, witnesses: Floats, targets: Floats32, retreat: float) -> Floats:
    """The hull's planes, and others that keep the witnesses out."""
    to_spare = np.vstack([hull.corners, hull.triangles.mean(axis=1), targets])
    planes = hull.planes
    for witness in witnesses:
        if plane_heights(planes, witness[None, :3])[0] <= 0:
            planes = np.vstack([planes, shifted(_gentlest_cut(hull, witness, to_spare), -retreat)])
    return planes


def _gentlest_cut(hull: Polytope, witness: Floats, to_spare: Floats) -> Floats:
    """A plane through the witness: its own, one along a face of the hull, or one halfway between those."""
    own = witness[4:]
    normals = np.vstack([own, hull.planes[:, :3], normalised(hull.planes[:, :3] + own)])
    normals = normals[np.linalg.norm(normals, axis=1) > 0.5]  # Nothing lies halfway between opposites.
    losses = (np.maximum((to_spare - witness[:3]) @ normals.T, 0.0) ** 2).sum(axis=0)
    normal = normals[losses.argmin()]
    return np.append(normal, normal @ witness[:3])
