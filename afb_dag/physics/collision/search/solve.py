"""The decomposition: choose cells, turn them into proven pieces, and close what the proof of cover leaves open."""

import numpy as np

from afb_dag.geometry.spatial.connectivity import vertex_components
from afb_dag.geometry.spatial.polytope import shifted
from afb_dag.geometry.topology import groups
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.collision.proof.demands import Demands
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference
from afb_dag.physics.collision.search.cells import Cover
from afb_dag.physics.collision.search.corners import MAX_CORNERS, few_corner_hull
from afb_dag.physics.collision.search.flats import snap_to_flats
from afb_dag.physics.collision.search.mending import Mender
from afb_dag.physics.collision.search.pieces import NO_POINTS, Piece, Shaper
from afb_dag.physics.collision.search.realising import realise
from afb_dag.physics.collision.search.resting import find_supports
from afb_dag.physics.collision.search.sampling import sample
from afb_dag.physics.collision.search.trimming import trim

MOST_SIMPLE_SHELLS = 12


def solve(demands: Demands, solid: Reference | None, most: int, rounded: bool) -> list[Piece] | None:
    """Pieces that meet the demands, or None where that takes more than `most`."""
    reference = demands.reference
    tolerance = demands.tolerance
    vertices = reference.mesh.vertices
    outline = few_corner_hull(vertices, NO_POINTS, tolerance / 100, min(tolerance, 1.0) / 1000, 128)
    shaper = Shaper(demands, find_supports(reference, outline, tolerance), solid, rounded)
    if (pieces := _simple(shaper, outline.corners, most)) is not None:
        return pieces
    samples = sample(demands, shifted(outline.planes, tolerance / 4), solid)
    cover = Cover(np.vstack([samples.targets, shaper.supports.required]), samples.witnesses, samples.spacing)
    before_pruning = most + most // 2 + 4
    if not cover.fill(before_pruning):
        return None
    cover.thin_out()
    snap_to_flats(cover, samples)
    trim(cover, samples)
    if (pieces := realise(shaper, cover, samples, before_pruning)) is None:
        return None
    mender = Mender(shaper, cover)
    return mender.closed(mender.pruned(pieces, samples), most)


def shell_points(mesh: Mesh) -> list[Floats]:
    """The vertices of each connected shell."""
    return [mesh.vertices[members] for members in groups(vertex_components(mesh)) if len(members) > 2]


def _simple(shaper: Shaper, outline: Floats, most: int) -> list[Piece] | None:
    """One hull, or a primitive per shell, where that is enough. `outline` are the corners of the body's hull."""
    reference = shaper.demands.reference
    vertices = reference.mesh.vertices
    for wishes in (True, False):
        hull = shaper.hull(outline, shaper.supports_in(EVERYWHERE, wishes), most=MAX_CORNERS)
        if shaper.intrusions(hull) or _spans_hollow(shaper, hull.corners):
            break
        piece = (wishes and shaper.whole_primitive(vertices)) or shaper.piece(hull, vertices)
        if not shaper.demands.gaps([piece.polytope]):
            return [piece]
    shells = shell_points(reference.mesh)
    pieces = []
    for points in shells if 1 < len(shells) <= min(most, MOST_SIMPLE_SHELLS) else []:
        if (fitted := shaper.whole_primitive(points)) is None or _spans_hollow(shaper, fitted.polytope.corners):
            return None
        pieces.append(fitted)
    return pieces if pieces and not shaper.demands.gaps([piece.polytope for piece in pieces]) else None


def _spans_hollow(shaper: Shaper, corners: Floats) -> bool:
    """Whether a convex shape fills what the repaired solid leaves empty."""
    if shaper.solid is None:
        return False
    hull = shaper.hull(corners)
    return len(shaper.solid.deepest(hull.planes, shaper.demands.zones[0].goal, 0.5).faults) > 0
