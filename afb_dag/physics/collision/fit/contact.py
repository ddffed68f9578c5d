"""Fits hulls to the surface, so that they stand out of it about as much as they fall short.

A hull whose corners lie on the surface errs outward over every hollow, and inward under every bulge.
"""

from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.spatial.polytope import Polytope, touching_planes
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.fit.approaches import LENGTH, find_approaches
from afb_dag.physics.collision.fit.steps import TALLY_COLUMNS, FittedHull, move, report
from afb_dag.physics.collision.search.clouds import cloud
from afb_dag.physics.collision.search.growth import heights
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.reduced_hull import exact_hull, span_across

LEAST_APPROACHES = 1000
APPROACHES_PER_HULL = 150
"""With fewer, a hull's hundred coordinates would suit these lines and no others."""
ROUNDS = 8
THINNEST = 0.2
"""The share of its thickness that a hull keeps. The fit would flatten one around a sheet, which no engine takes."""
NEAR = 1.2
NEAR_WITNESS = 0.5
"""A hull heeds the approaches and the witnesses that lie within so many tolerances of it at the start."""


def fitted_hulls(builder: PieceBuilder, pieces: Sequence[ConvexPiece], witnesses: Floats) -> list[Polytope]:
    """Each piece's polytope with its corners moved, and not yet proven. Primitives and the body's supports stay."""
    tolerance = min(builder.requirements.tolerance, LENGTH)  # A coarser one would only widen the margins.
    count = LEAST_APPROACHES + APPROACHES_PER_HULL * len(pieces)
    all_corners = np.vstack([piece.polytope.corners for piece in pieces])
    approaches = find_approaches(builder.requirements.reference, count, all_corners)
    points = cloud(approaches[:3].T, 0.0)
    forbidden = cloud(witnesses, 0.0)
    supports = np.vstack([builder.supports.required, builder.supports.wanted])
    floors = np.vstack([builder.supports.floors, touching_planes(DOWN[None], builder.outline.corners)])
    hulls = []
    for piece in pieces:
        corners, _, planes = piece.polytope
        rows = np.flatnonzero(heights(points, planes, NEAR * tolerance) < NEAR * tolerance)
        near = heights(forbidden, planes, NEAR_WITNESS * tolerance) < NEAR_WITNESS * tolerance
        free = ~(corners[:, None] == supports).all(axis=2).any(axis=1) & piece.is_hull
        hulls.append(FittedHull(corners.copy(), free, np.take(approaches, rows, axis=1), rows, witnesses[near]))
    for _ in range(ROUNDS):
        tally = np.full((approaches.shape[1], TALLY_COLUMNS), -1.0)
        reports = [report(hull, number, tolerance, tally) for number, hull in enumerate(hulls)]
        for number, hull in enumerate(hulls):
            move(hull, number, tolerance, tally, *reports[number], floors)
    return [_unless_flattened(hull.points, piece.polytope) for hull, piece in zip(hulls, pieces, strict=True)]


def _unless_flattened(points: Floats, draft: Polytope) -> Polytope:
    return exact_hull(points) if span_across(points) > THINNEST * span_across(draft.corners) else draft
