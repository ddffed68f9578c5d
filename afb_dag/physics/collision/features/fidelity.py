"""Measures how well any collider keeps a body's supports, gaps, walls and round sides, on samples of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from afb_dag.geometry.spatial.polytope import Polytope, first_touches, pack, polytope_distances
from afb_dag.geometry.topology import groups
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.engine_limits import oblongness
from afb_dag.physics.collision.features.chords import Scrutiny
from afb_dag.physics.collision.features.grouping import LINK, linked
from afb_dag.physics.collision.features.level_faces import FLAT_ERROR_M, UNEVEN_ERROR_M, SupportSpots
from afb_dag.physics.collision.features.rounds import find_roller, holding_slope_rad
from afb_dag.physics.collision.features.survey import Survey, survey
from afb_dag.physics.collision.features.walls import OPEN_WALLS
from afb_dag.physics.collision.proof.reference import Reference, build_reference, welded
from afb_dag.physics.collision.proof.shapes import enclosed

MEASURING = Scrutiny(samples=6000, phase=0.31, margin=0.0)
LIFT = 0.05
"""A probe comes down on a support from this share of the size, or from half the height of the room above it."""
BULK = 95
"""The percentile at which a figure is taken. The rest are the very edges of features."""
ONE_FEATURE = 75
"""A single feature is lost where this percentile of its own samples fails."""
SHEET_RIM_M = 2.5e-4
"""A sheet has no middle that keeps its lines off its rim, so a shape this near to one of them counts as meeting it."""
FEWEST_SAMPLES = 5
"""Fewer samples than this are a corner of the surface, and no feature."""


@dataclass(frozen=True)
class FeatureFigure:
    """A figure of the whole body, and the place in its frame where it is worst."""

    value: float
    at_m: tuple[float, ...]


@dataclass(frozen=True)
class LostFeature:
    """`value` is a support's error in metres, the share of a gap's width that is left, or a wall's distance."""

    kind: Literal["support", "gap", "bore", "wall"]
    width_m: float
    value: float
    at_m: tuple[float, ...]


@dataclass(frozen=True)
class Fidelity:
    """A figure is None where the body has no such feature. `lost` starts with the widest.

    `holding_slope_deg` is the steepest slope on which the outline of a round body's collider can rest.
    """

    support_error_m: FeatureFigure | None
    room_kept: FeatureFigure | None
    open_walls: FeatureFigure | None
    oblongness: FeatureFigure | None
    holding_slope_deg: FeatureFigure | None
    lost: tuple[LostFeature, ...]


Judged = tuple[FeatureFigure | None, list[LostFeature]]


def measure_features(source: Mesh, solid: Mesh | None, shapes: Sequence[Convex], up: Sequence[float]) -> Fidelity:
    reference = build_reference(welded(source))
    scaling = reference.scaling
    hollow = build_reference(solid, scaling) if solid is not None and reference.is_open else None
    found = survey(reference, hollow, np.array(up), MEASURING)
    every = [(shape, enclosed(shape, scaling)) for shape in shapes]
    polytopes = [polytope for _, polytope in every if len(polytope.planes)]
    if not polytopes:
        return Fidelity(None, None, None, None, None, ())
    supports = _supports(reference, found.supports, polytopes)
    gaps = _gaps(reference, found, polytopes)
    walls = _walls(reference, found, polytopes)
    hulls = [polytope for shape, polytope in every if isinstance(shape, Hull) and len(polytope.planes)]
    worst = max(hulls, key=oblongness, default=None)
    oblong = FeatureFigure(oblongness(worst), _place(reference, worst.corners.mean(axis=0))) if worst else None
    rolling = None
    if roller := find_roller(reference):
        rolling = FeatureFigure(float(np.degrees(holding_slope_rad(roller, shapes))), _place(reference, roller.centre))
    lost = sorted(supports[1] + gaps[1] + walls[1], key=lambda one: -one.width_m)
    return Fidelity(supports[0], gaps[0], walls[0], oblong, rolling, tuple(lost))


def _supports(reference: Reference, spots: SupportSpots, polytopes: Sequence[Polytope]) -> Judged:
    if len(spots.points) < FEWEST_SAMPLES:
        return None, []
    size = reference.scaling.size
    lifts = reference.cast(spots.points, spots.up, 2 * LIFT)[0] / 2
    steps = np.outer(lifts, spots.up)
    shares = first_touches(pack(polytopes), spots.points + steps, -2 * steps, False).clip(max=1)
    errors = np.abs(1 - 2 * shares) * lifts * size
    faults = errors / np.where(spots.flat, FLAT_ERROR_M, UNEVEN_ERROR_M)
    lost = []
    if (faults > 1).any():
        labels, widths = spots.grouped()
        for label, worst in _failing(groups(labels), faults):
            place = _place(reference, spots.points[worst])
            lost.append(LostFeature("support", float(widths[label] * size), float(errors[worst]), place))
    return FeatureFigure(float(np.percentile(errors, BULK)), _place(reference, spots.points[errors.argmax()])), lost


def _gaps(reference: Reference, found: Survey, polytopes: Sequence[Polytope]) -> Judged:
    gaps = found.gaps
    if len(gaps) < FEWEST_SAMPLES:
        return None, []
    kept = (polytope_distances(pack(polytopes), gaps.centres, 0.0)[0] / gaps.radii).clip(max=1)
    faults = (1 - kept) / (1 - gaps.least_shares)
    lost = []
    if (faults > 1).any():
        labels, widths = gaps.grouped(found.spacing)
        for label, worst in _failing(groups(labels), faults):
            kind: Literal["gap", "bore"] = "bore" if gaps.in_bore[labels == label].mean() > 0.5 else "gap"
            place = _place(reference, gaps.centres[worst])
            lost.append(LostFeature(kind, float(widths[label] * reference.scaling.size), float(kept[worst]), place))
    figure = FeatureFigure(float(np.percentile(kept, 100 - BULK)), _place(reference, gaps.centres[kept.argmin()]))
    return figure, lost


def _walls(reference: Reference, found: Survey, polytopes: Sequence[Polytope]) -> Judged:
    size = reference.scaling.size
    walls = found.walls
    if np.count_nonzero(walls.even) < FEWEST_SAMPLES:
        return None, []
    lines = walls.lines(size)
    missed = ~lines.met_by(polytopes)
    rims = np.flatnonzero(missed & (walls.thicknesses == 0))
    missed[rims] = polytope_distances(pack(polytopes), lines.points[rims], 0.0)[0] * size > SHEET_RIM_M
    share = float(missed[walls.even].mean())
    lines = lines[missed]
    distances = polytope_distances(pack(polytopes), lines.points, 0.0)[0]
    worst = lines.points[distances.argmax()] if len(lines) else walls.middles[0]
    lost = []
    for members in groups(linked(lines.points, LINK * found.spacing)):
        deepest = members[distances[members].argmax()]
        vanished = np.count_nonzero(distances[members] > lines.leeways[members]) >= FEWEST_SAMPLES
        if vanished or (share > OPEN_WALLS and distances[deepest] == distances.max()):
            width = float(np.ptp(lines.points[members], axis=0).max() * size)
            place = _place(reference, lines.points[deepest])
            lost.append(LostFeature("wall", width, float(distances[deepest] * size), place))
    return FeatureFigure(share, _place(reference, worst)), lost


def _failing(features: Sequence[Ints], faults: Floats) -> list[tuple[int, int]]:
    """Each lost feature, with its worst sample. A fault above one fails. Where the body fails, some feature does."""
    level = BULK if np.percentile(faults, BULK) > 1 else ONE_FEATURE
    return [
        (label, int(members[faults[members].argmax()]))
        for label, members in enumerate(features)
        if len(members) >= FEWEST_SAMPLES and np.percentile(faults[members], level) > 1
    ]


def _place(reference: Reference, point: Floats) -> tuple[float, ...]:
    return tuple(reference.scaling.body(point).tolist())
