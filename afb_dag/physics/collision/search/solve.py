"""The decomposition: choose cells, turn them into proven pieces, and close what the proof of cover leaves open."""

from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.spatial.connectivity import vertex_components
from afb_dag.geometry.spatial.polytope import Polytope, pack, polytope_distances, shifted
from afb_dag.geometry.topology import groups
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.collision.fit.cell_fits import fitted_alone, fitted_pieces
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.search.cell_hulls import ON_PIECE, cell_pieces
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import MAX_CORNERS
from afb_dag.physics.collision.search.refinement import REACH, Refiner
from afb_dag.physics.collision.search.sampling import FITTED_TARGET_DEPTH, TARGET_DEPTH, Samples, sample, tolerances_at
from afb_dag.physics.collision.search.supports import body_outline, find_supports
from afb_dag.physics.collision.search.trimming import keep_flats, snap_to_flats, trim

MOST_SIMPLE_SHELLS = 12
"""A primitive is tried for each shell only up to this many, since each fit costs a proof."""
CROWDED = 0.8
"""With over this share of the pieces that are allowed, they are pruned in any case."""


def piece_builder(requirements: Requirements, solid: Reference | None, rounded: bool) -> PieceBuilder:
    tolerance = requirements.tolerance
    outline = body_outline(requirements.reference, tolerance)
    return PieceBuilder(
        requirements, outline, find_supports(requirements.reference, outline, tolerance), solid, rounded
    )


def solve(
    builder: PieceBuilder, most: int, given: Sequence[ConvexPiece] = (), flat_faces: bool = False
) -> list[ConvexPiece] | None:
    """Pieces that meet the requirements, with those that are `given`, or None where that takes more than `most`.

    With `flat_faces`, those are followed exactly wherever that takes no further piece.
    """
    requirements = builder.requirements
    if given and _is_enough(requirements, given):
        return list(given) if len(given) <= most else None
    if not given and (pieces := simple_pieces(builder, most)) is not None:
        return [fitted_alone(builder, pieces[0])] if builder.fits and pieces[0].is_hull else pieces
    depth = FITTED_TARGET_DEPTH if builder.fits else TARGET_DEPTH
    samples = sample(requirements, shifted(builder.outline.planes, requirements.tolerance / 4), builder.solid, depth)
    polytopes = [piece.polytope for piece in given]
    cover = _empty_cover(builder, samples, polytopes)
    before_pruning = most + most // 2 + 4  # Pruning seldom drops more than a third of the pieces.
    if not cover.fill(before_pruning):
        return None
    cover.thin_out()
    if flat_faces:
        keep_flats(cover, samples, requirements.reference)
    cover.add_targets(requirements.demands.lines.missed_by(polytopes).points)
    snap_to_flats(cover, samples)
    trim(cover, samples)
    if (fitted := fitted_pieces(builder, cover, samples, before_pruning) if builder.fits else {}) is None:
        return None
    if (pieces := cell_pieces(builder, cover, samples, polytopes, fitted, before_pruning)) is None:
        return None
    refiner = Refiner(builder, cover)
    pieces += given
    if builder.prunes or len(pieces) > CROWDED * most:
        pieces = refiner.without_needless(pieces, samples)
    pieces = refiner.with_gaps_closed(pieces, most)
    return pieces and refiner.with_lines_met(pieces, most)


def _empty_cover(builder: PieceBuilder, samples: Samples, given: list[Polytope]) -> Cover:
    """What the given polytopes cover already needs no cell."""
    exact = np.vstack([builder.supports.required, builder.requirements.demands.aims])
    cover = Cover(np.vstack([samples.targets, exact]), samples.witnesses, samples.spacing)
    if given:
        points = np.vstack([samples.surface, samples.targets[len(samples.surface) :]])
        reach = np.append(REACH * tolerances_at(builder.requirements, points), np.full(len(exact), ON_PIECE))
        cover.set_aside(polytope_distances(pack(given), np.vstack([points, exact]), 0.0)[0] <= reach)
    return cover


def _is_enough(requirements: Requirements, pieces: Sequence[ConvexPiece]) -> bool:
    polytopes = [piece.polytope for piece in pieces]
    missed = requirements.demands.lines.missed_by(polytopes)
    return missed.worths_beside(polytopes).sum() < 1 and not requirements.gaps(polytopes)


def shell_points(mesh: Mesh) -> list[Floats]:
    """The vertices of each connected shell."""
    return [mesh.vertices[members] for members in groups(vertex_components(mesh)) if len(members) > 2]


def simple_pieces(builder: PieceBuilder, most: int) -> list[ConvexPiece] | None:
    """One hull, or a primitive per shell, where that is enough."""
    reference = builder.requirements.reference
    vertices = reference.mesh.vertices
    for all_poses in (True, False):
        hull = builder.hull(builder.outline.corners, builder.supports_in(EVERYWHERE, all_poses), most=MAX_CORNERS)
        if not builder.requirements.allows(hull) or _spans_hollow(builder, hull.corners):
            break
        if len(missed := builder.requirements.demands.lines.missed_by([hull])):
            pins = builder.supports_in(EVERYWHERE, all_poses)
            holds = np.vstack([missed.points, builder.requirements.demands.aims])
            hull = builder.hull(vertices, pins, most=MAX_CORNERS, holds=holds)
            if not builder.requirements.allows(hull):
                break
        primitive = builder.whole_primitive(vertices) if all_poses else None
        piece = primitive or builder.piece(hull, vertices)
        if _is_enough(builder.requirements, [piece]):
            return [piece]
    shells = shell_points(reference.mesh)
    if not 1 < len(shells) <= min(most, MOST_SIMPLE_SHELLS):
        return None
    pieces = []
    for points in shells:
        if not builder.requirements.allows(builder.hull(points)):
            return None
        if (fitted := builder.whole_primitive(points)) is None or _spans_hollow(builder, fitted.polytope.corners):
            return None
        pieces.append(fitted)
    return pieces if _is_enough(builder.requirements, pieces) else None


def _spans_hollow(builder: PieceBuilder, corners: Floats) -> bool:
    """Whether a convex shape fills what the repaired solid leaves empty."""
    if builder.solid is None:
        return False
    hull = builder.hull(corners)
    return len(builder.solid.deepest(hull.planes, builder.requirements.zones[0].stop_rule, 0.5).faults) > 0
