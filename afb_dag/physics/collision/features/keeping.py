"""Solves a body with its features kept: all of them, or the widest that the hulls allow."""

from dataclasses import replace

import numpy as np

from afb_dag.model.colliders import FeatureWish
from afb_dag.physics.collision.features.carriers import carriers
from afb_dag.physics.collision.features.demands import Demands
from afb_dag.physics.collision.features.grouping import gap_groups, support_groups
from afb_dag.physics.collision.features.needs import gap_demands, support_demands, wall_demands
from afb_dag.physics.collision.features.rounds import Roller, find_roller
from afb_dag.physics.collision.features.slender import without_oblong
from afb_dag.physics.collision.features.survey import Scrutiny, Survey, survey
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.solve import simple_pieces, solve

SEARCHING = Scrutiny(samples=8000, phase=0.0, margin=0.04)
MOST_TRIALS = 5
"""Each halves the doubt about how many features fit."""


def keeping_features(builder: PieceBuilder, wish: FeatureWish, max_hulls: int) -> list[ConvexPiece] | None:
    """None only where the tolerance alone takes more than `max_hulls`."""
    reference = builder.requirements.reference
    found = survey(reference, builder.solid, np.array(wish.up), SEARCHING)
    roller = find_roller(reference, builder.outline)
    most = min(max_hulls, wish.most_hulls or max_hulls)
    if pieces := _kept(builder, found, roller, most):
        return pieces
    if (plain := solve(builder, max_hulls)) is None:
        return None
    return _widest(builder, found, roller, most) or without_oblong(builder, plain, most)


def _widest(builder: PieceBuilder, found: Survey, roller: Roller | None, most: int) -> list[ConvexPiece] | None:
    """Walls come first, since things fall through a lost one. Supports and gaps follow by their width."""
    supports, support_widths = support_groups(found.supports)
    gaps, gap_widths = gap_groups(found.gaps, found.spacing)
    ranks = np.argsort(np.argsort(-np.append(support_widths, gap_widths), kind="stable"))
    best = None
    fits = -1
    fails = len(ranks)
    for _ in range(MOST_TRIALS):
        if fails - fits < 2:
            break
        count = (fits + fails) // 2
        chosen = replace(
            found,
            supports=found.supports.only(ranks[supports] < count),
            gaps=found.gaps[ranks[len(support_widths) + gaps] < count],
        )
        if pieces := _kept(builder, chosen, roller, most):
            best = pieces
            fits = count
        else:
            fails = count
    return best


def _kept(builder: PieceBuilder, found: Survey, roller: Roller | None, most: int) -> list[ConvexPiece] | None:
    builder = replace(builder, requirements=replace(builder.requirements, demands=_demands(builder, found)))
    pieces = simple_pieces(builder, most) if roller else None
    if not (pieces and pieces[0].is_round):
        pieces = solve(builder, most, carriers(builder, roller) if roller else ())
    return pieces and without_oblong(builder, pieces, most)


def _demands(builder: PieceBuilder, found: Survey) -> Demands:
    reference = builder.requirements.reference
    tolerance = builder.requirements.tolerance
    supports = support_demands(reference, found.supports, tolerance)
    return supports + gap_demands(reference, found.gaps, tolerance) + wall_demands(found.walls)
