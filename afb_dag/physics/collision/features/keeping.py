"""Solves a body with its features kept: all of them, or the widest that the hulls allow."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from afb_dag.model.colliders import FeatureWish
from afb_dag.physics.collision.features.carriers import carried
from afb_dag.physics.collision.features.chords import Scrutiny, chords_from, even_points
from afb_dag.physics.collision.features.demands import Demands, Lines
from afb_dag.physics.collision.features.gaps import gap_demands
from afb_dag.physics.collision.features.grouping import LINK
from afb_dag.physics.collision.features.level_faces import SupportSpots, find_support_spots, support_demands
from afb_dag.physics.collision.features.rounds import HOLDING_SLOPE_RAD, Roller, find_roller, holding_slope_rad
from afb_dag.physics.collision.features.slender import without_oblong
from afb_dag.physics.collision.features.survey import Survey, survey
from afb_dag.physics.collision.features.walls import find_walls
from afb_dag.physics.collision.search.pieces import ConvexPiece, PieceBuilder
from afb_dag.physics.collision.search.solve import simple_pieces, solve

SEARCHING = Scrutiny(samples=5000, phase=0.0, margin=0.04, looks=6)
REACH = 0.9
"""The search meets each line through a wall within this share of the length that is checked."""
MOST_TRIALS = 5
"""Each halves the doubt about how many features fit."""
FEW_FEATURES = 3
"""Where all features overrun a small budget of hulls, fewer than so many are tried: a sole, or a pad."""


class Solution(NamedTuple):
    pieces: list[ConvexPiece]
    keeps_every_feature: bool = False


def keeping_features(builder: PieceBuilder, wish: FeatureWish, max_hulls: int) -> Solution | None:
    """None only where the tolerance alone takes more than `max_hulls`."""
    reference = builder.requirements.reference
    most = min(max_hulls, wish.most_hulls or max_hulls)
    found = survey(reference, builder.solid, np.array(wish.up), SEARCHING)
    roller = find_roller(reference, builder.outline)
    if pieces := _kept(builder, found, roller, most):
        return Solution(
            pieces, not roller or holding_slope_rad(roller, [one.shape for one in pieces]) <= HOLDING_SLOPE_RAD
        )
    few = FEW_FEATURES if most < max_hulls else None
    if (plain := solve(builder, max_hulls)) is None:
        return None
    widest = _widest(builder, found, roller, most, few) if len(plain) <= most else None
    return Solution(widest or without_oblong(builder, plain, most))


def with_every_demand(builder: PieceBuilder, wish: FeatureWish) -> PieceBuilder:
    return _demanding(builder, survey(builder.requirements.reference, builder.solid, np.array(wish.up), SEARCHING))


def _widest(
    builder: PieceBuilder, found: Survey, roller: Roller | None, most: int, few: int | None
) -> list[ConvexPiece] | None:
    """Walls come first, since things fall through a lost one. Supports and gaps follow by their width."""
    supports, support_widths = found.supports.grouped()
    gaps, gap_widths = found.gaps.grouped(found.spacing)
    ranks = np.argsort(np.argsort(-np.append(support_widths, gap_widths), kind="stable"))
    best = None
    fits = -1
    fails = min(len(ranks), few or len(ranks))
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
    builder = _demanding(builder, found)
    pieces = simple_pieces(builder, most) if roller else None
    if not (pieces and pieces[0].is_round):
        builder, carriers = carried(builder, roller) if roller else (builder, [])
        pieces = solve(builder, most, carriers, flat_faces=True)
    return pieces and without_oblong(builder, pieces, most)


def _demanding(builder: PieceBuilder, found: Survey) -> PieceBuilder:
    reference = builder.requirements.reference
    tolerance = builder.requirements.tolerance
    supports = support_demands(reference, found.supports, tolerance)
    lines = found.walls.lines(reference.scaling.size, REACH)
    walls = Demands(lines=lines, resampled=partial(_other_lines, builder, found.supports))
    demands = builder.requirements.demands + supports + gap_demands(reference, found.gaps, tolerance) + walls
    return replace(builder, requirements=replace(builder.requirements, demands=demands))


def _other_lines(builder: PieceBuilder, kept: SupportSpots, number: int) -> Lines:
    """Other lines through the walls, and through the supports that are kept."""
    reference = builder.requirements.reference
    scrutiny = SEARCHING.again(number)
    surface = even_points(reference, scrutiny)
    walls = find_walls(reference, builder.solid, surface, chords_from(reference, surface), scrutiny)
    lines = walls.lines(reference.scaling.size, REACH)
    if not len(kept.points):
        return lines
    spots = find_support_spots(reference, kept.up, scrutiny)
    spots = spots.only(KDTree(kept.points).query(spots.points)[0] < LINK * kept.spacing)
    return lines + support_demands(reference, spots, builder.requirements.tolerance).lines
