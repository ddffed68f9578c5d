"""Grows a convex cell, given by its planes, that holds much weight of targets and no witness.

Targets are a cloud whose values are weights. Witnesses are a cloud whose values are rows of `normals`.
"""

import math

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.vectors import Vec, add, along, cross, dot, normalised, put_plane, row, scaled, sub
from afb_dag.model.arrays import Floats, Floats32
from afb_dag.physics.collision.search.clouds import (
    RADIUS,
    ROWS,
    closest,
    column,
    gather,
    heights_over,
    lowest,
    select,
    spread_along,
    tally,
    weigh_only,
    weight_below,
    weighted_sum,
)

MAX_PLANES = 128
"""The most that one round adds to a cell. The proofs find any witness that is then left inside."""
CLEARANCE = 1e-6
"""Keeps a witness outside its plane despite float32 rounding."""
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
Metric = tuple[Vec, Vec, Vec]
GAIN = 1.01
"""Restarts end once a round adds less than this to the weight."""
PHASE_STEP = 0.37
PHASE_ANGLE = 2.1
"""These start each plane and each pass in another direction. Any values that do not repeat would serve."""
ORIGIN = (0.0, 0.0, 0.0)
NO_WEIGHT = 1e-30
"""Keeps the centre of an empty cell finite."""
BLUR = 0.004
LEAST_BLUR = 1e-10
"""Added to the covariance, as a share of its trace and outright, these keep the ellipsoid from being flat."""
OWN_PLANE_SHARE = 0.9
"""A witness's own plane follows a flat face exactly, so it wins if it keeps this share of the weight."""
FIRST_STEP = 0.4
LAST_STEP = 0.015
STEP_DECAY = 0.82
"""The turn of a normal, in radians, goes from 23 degrees to under one in 17 failed trials."""
BEYOND_ALL = 1e9
SKEW_AXES = ((0.6, 0.48, 0.64), (0.0, 0.8, -0.6))
OFF_AXIS = 0.3
"""A normal with less than this in X or Z is far from the first skew axis, and any other is far from the second."""


@compiled
def grow(
    targets: Floats32,
    witnesses: Floats32,
    normals: Floats,
    start: Floats,
    margin: float,
    restarts: int,
    passes: int,
    phase: float,
) -> tuple[Floats, float]:
    """The best cell found near the cell `start`, and its weight.

    Each round looks only `margin` beyond the last cell. A restart draws new planes around the ellipsoid of the targets
    that the last cell held. With none, the planes of `start` are only turned and added to.
    """
    planes = start
    best = start
    most = -1.0
    for attempt in range(max(restarts, 1)):
        near_targets, _ = select(targets, planes, margin)
        near_witnesses, _ = select(witnesses, planes, margin)
        centre, metric = _ellipsoid(near_targets, planes)
        kept = 0 if restarts else len(planes)
        planes = _separate(near_targets, near_witnesses, normals, planes[:kept], centre, metric)
        for turn in range(passes):
            planes = _turn_planes(near_targets, near_witnesses, planes, phase + attempt + PHASE_STEP * turn)
        weight = _weight(near_targets, planes)
        if weight <= most * GAIN and attempt > 1:
            break
        if weight > most:
            best = planes
            most = weight
            held = near_targets
    centre, metric = _ellipsoid(held, best)
    best = _separate(held, witnesses, normals, best, centre, metric)
    return best, _weight(targets, best)


@compiled
def heights(points: Floats32, planes: Floats, limit: float) -> Floats32:
    """Each point's height over the planes. Above the limit, it may be too low."""
    return heights_over(points, points.shape[1], planes, limit)


@internal
def _held_weights(targets: Floats32, planes: Floats) -> Floats32:
    weights = np.empty(targets.shape[1], np.float32)
    weigh_only(targets, heights(targets, planes, 0.0), 0.0, weights)
    return weights


@internal
def _weight(targets: Floats32, planes: Floats) -> float:
    return weighted_sum(targets, _held_weights(targets, planes), ORIGIN)[0] + NO_WEIGHT


@internal
def _ellipsoid(targets: Floats32, planes: Floats) -> tuple[Vec, Metric]:
    """The centre of the targets in the cell, and a multiple of their inverse covariance."""
    weights = _held_weights(targets, planes)
    weight, moment = weighted_sum(targets, weights, ORIGIN)
    share = 1 / (weight + NO_WEIGHT)
    centre = scaled(moment, share)
    x = scaled(spread_along(targets, weights, centre, as_int(0)), share)
    y = scaled(spread_along(targets, weights, centre, as_int(1)), share)
    z = scaled(spread_along(targets, weights, centre, as_int(2)), share)
    blur = BLUR * (x[0] + y[1] + z[2]) + LEAST_BLUR
    x = add(x, (blur, 0.0, 0.0))
    y = add(y, (0.0, blur, 0.0))
    z = add(z, (0.0, 0.0, blur))
    x = scaled(x, 1 / blur)
    y = scaled(y, 1 / blur)
    z = scaled(z, 1 / blur)
    return centre, (cross(y, z), cross(z, x), cross(x, y))


@internal
def _separate(
    targets: Floats32, witnesses: Floats32, normals: Floats, first: Floats, centre: Vec, metric: Metric
) -> Floats:
    """Add a plane for the nearest witness that is left, until none is."""
    planes = np.empty((len(first) + MAX_PLANES, 4))
    count = len(first)
    for index in range(count):
        put_plane(planes, index, row(first, index), first[index, 3])
    targets, held = select(targets, first, 0.0)
    witnesses, left = select(witnesses, first, 0.0)
    while left and count < len(planes):
        index = closest(witnesses, left, centre, metric)
        point = column(witnesses, index)
        radius = np.float64(witnesses[RADIUS, index])
        own = row(normals, int(witnesses[3, index]))
        normal = _parting_normal(targets, held, point, radius, own, sub(point, centre), metric)
        put_plane(planes, count, normal, dot(normal, point) - radius - CLEARANCE)
        held = gather(targets, held, heights_over(targets, held, planes[count : count + 1], 0.0), 0.0, targets)
        left = gather(witnesses, left, heights_over(witnesses, left, planes[count : count + 1], 0.0), 0.0, witnesses)
        count += 1
    return planes[:count]


@internal
def _parting_normal(targets: Floats32, held: int, point: Vec, radius: float, own: Vec, arm: Vec, metric: Metric) -> Vec:
    """The normal of a plane that keeps one witness out. `arm` leads to it from the centre of the cell."""
    normal = normalised((dot(metric[0], arm), dot(metric[1], arm), dot(metric[2], arm)))
    kept = weight_below(targets, held, normal, dot(normal, point) - radius)
    if radius > 0:
        # A ball in a gap has a face on either side, and only the straight way to it is sure to spare the centre.
        own = scaled(own, math.copysign(1.0, dot(own, arm)))
        straight = normalised(arm)
        weight = weight_below(targets, held, straight, dot(straight, point) - radius)
        if weight > kept:
            normal = straight
            kept = weight
    if dot(own, arm) >= 0 and weight_below(targets, held, own, dot(own, point) - radius) >= OWN_PLANE_SHARE * kept:
        return own
    return normal


@internal
def _turn_planes(targets: Floats32, witnesses: Floats32, planes: Floats, phase: float) -> Floats:
    """Turn each plane to hold the most weight, while it rests on the witnesses that no other plane keeps out."""
    target_count = targets.shape[1]
    witness_count = witnesses.shape[1]
    target_cuts = np.zeros(target_count, np.float32)
    witness_cuts = np.zeros(witness_count, np.float32)
    for index in range(len(planes)):
        tally(targets, target_count, row(planes, index), planes[index, 3], 1.0, target_cuts)
        tally(witnesses, witness_count, row(planes, index), planes[index, 3], 1.0, witness_cuts)
    at_stake = targets.copy()
    supporting = np.empty((ROWS, witness_count), np.float32)
    turned = np.empty((len(planes), 4))
    count = 0
    for index in range(len(planes) - 1, -1, -1):
        normal = row(planes, index)
        offset = planes[index, 3]
        tally(targets, target_count, normal, offset, -1.0, target_cuts)
        tally(witnesses, witness_count, normal, offset, -1.0, witness_cuts)
        support_count = gather(witnesses, witness_count, witness_cuts, 0.5, supporting)
        if support_count == 0:
            continue
        weigh_only(targets, target_cuts, 0.5, at_stake[3])
        normal = _best_normal(at_stake, supporting, support_count, normal, phase + index)
        offset = lowest(supporting, support_count, normal) - CLEARANCE
        tally(targets, target_count, normal, offset, 1.0, target_cuts)
        tally(witnesses, witness_count, normal, offset, 1.0, witness_cuts)
        put_plane(turned, count, normal, offset)
        count += 1
    return turned[:count]


@internal
def _best_normal(targets: Floats32, witnesses: Floats32, support_count: int, normal: Vec, phase: float) -> Vec:
    """A pattern search that keeps going the way that helped, and otherwise turns and shortens its step."""
    target_count = targets.shape[1]
    everything = weight_below(targets, target_count, normal, BEYOND_ALL)
    most = weight_below(targets, target_count, normal, lowest(witnesses, support_count, normal) - CLEARANCE)
    step = FIRST_STEP
    angle = PHASE_ANGLE * phase
    while step > LAST_STEP and most < everything:
        skew = SKEW_AXES[0] if min(abs(normal[0]), abs(normal[2])) < OFF_AXIS else SKEW_AXES[1]
        u = normalised(cross(normal, skew))
        trial = normalised(along(along(normal, u, step * math.cos(angle)), cross(normal, u), step * math.sin(angle)))
        weight = weight_below(targets, target_count, trial, lowest(witnesses, support_count, trial) - CLEARANCE)
        if weight > most:
            normal = trial
            most = weight
        else:
            step = STEP_DECAY * step
            angle = angle + GOLDEN_ANGLE
    return normal
