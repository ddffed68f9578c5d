"""The decomposition: choose cells, turn them into proven pieces, and close what the proof of cover leaves open."""

import numpy as np

from afb_dag.geometry.spatial.connectivity import vertex_components
from afb_dag.geometry.spatial.polytope import shifted
from afb_dag.geometry.topology import groups
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.search.cell_hulls import cell_pieces
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.pieces import NO_POINTS, ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import MAX_CORNERS, few_corner_hull
from afb_dag.physics.collision.search.refinement import Refiner
from afb_dag.physics.collision.search.sampling import sample
from afb_dag.physics.collision.search.supports import find_supports
from afb_dag.physics.collision.search.trimming import snap_to_flats, trim

MOST_SIMPLE_SHELLS = 12
"""A primitive is tried for each shell only up to this many, since each fit costs a proof."""
OUTLINE_CORNERS = 128
"""With these, the body's convex hull shows every face that it can stand on."""


def solve(requirements: Requirements, solid: Reference | None, most: int, rounded: bool) -> list[ConvexPiece] | None:
    """Pieces that meet the requirements, or None where that takes more than `most`."""
    reference = requirements.reference
    tolerance = requirements.tolerance
    vertices = reference.mesh.vertices
    outline = few_corner_hull(vertices, NO_POINTS, tolerance / 100, min(tolerance, 1.0) / 1000, OUTLINE_CORNERS)
    builder = PieceBuilder(requirements, find_supports(reference, outline, tolerance), solid, rounded)
    if (pieces := _simple(builder, outline.corners, most)) is not None:
        return pieces
    samples = sample(requirements, shifted(outline.planes, tolerance / 4), solid)
    cover = Cover(np.vstack([samples.targets, builder.supports.required]), samples.witnesses, samples.spacing)
    before_pruning = most + most // 2 + 4  # Pruning seldom drops more than a third of the pieces.
    if not cover.fill(before_pruning):
        return None
    cover.thin_out()
    snap_to_flats(cover, samples)
    trim(cover, samples)
    if (pieces := cell_pieces(builder, cover, samples, before_pruning)) is None:
        return None
    refiner = Refiner(builder, cover)
    pieces = refiner.without_needless(pieces, samples)
    return refiner.with_gaps_closed(pieces, most)


def shell_points(mesh: Mesh) -> list[Floats]:
    """The vertices of each connected shell."""
    return [mesh.vertices[members] for members in groups(vertex_components(mesh)) if len(members) > 2]


def _simple(builder: PieceBuilder, outline: Floats, most: int) -> list[ConvexPiece] | None:
    """One hull, or a primitive per shell, where that is enough. `outline` are the corners of the body's hull."""
    reference = builder.requirements.reference
    vertices = reference.mesh.vertices
    for all_poses in (True, False):
        hull = builder.hull(outline, builder.supports_in(EVERYWHERE, all_poses), most=MAX_CORNERS)
        if builder.intrusions(hull) or _spans_hollow(builder, hull.corners):
            break
        primitive = builder.whole_primitive(vertices) if all_poses else None
        piece = primitive or builder.piece(hull, vertices)
        if not builder.requirements.gaps([piece.polytope]):
            return [piece]
    shells = shell_points(reference.mesh)
    if not 1 < len(shells) <= min(most, MOST_SIMPLE_SHELLS):
        return None
    pieces = []
    for points in shells:
        if (fitted := builder.whole_primitive(points)) is None or _spans_hollow(builder, fitted.polytope.corners):
            return None
        pieces.append(fitted)
    return None if builder.requirements.gaps([piece.polytope for piece in pieces]) else pieces


def _spans_hollow(builder: PieceBuilder, corners: Floats) -> bool:
    """Whether a convex shape fills what the repaired solid leaves empty."""
    if builder.solid is None:
        return False
    hull = builder.hull(corners)
    return len(builder.solid.deepest(hull.planes, builder.requirements.zones[0].stop_rule, 0.5).faults) > 0
