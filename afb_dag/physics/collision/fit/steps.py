"""One round of the fit: every hull reports where it meets the approaches, and then each moves its corners."""

from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import compiled, internal
from afb_dag.geometry.spatial.vectors import along, dot, height, highest, length, put, row
from afb_dag.model.arrays import Bools, Floats, Floats32, Ints
from afb_dag.physics.collision.fit.approaches import BOTTOM, BOTTOM_FACE, LENGTH, TOP, TOP_FACE, approach, spans
from afb_dag.physics.collision.fit.pulls import corner_moves, pull
from afb_dag.physics.collision.search.reduced_hull import hull_faces

TALLY_COLUMNS = 6
CONTACT, CONTACT_HULL, SLACK, SLACK_HULL, SLACK_FACE, SLACK_AT = range(TALLY_COLUMNS)
"""The columns of a tally, which has a row for each approach.

The contact is the height at which it first meets any hull. The slack is how deep it passes through the hull that
holds it best, near the surface, and is negative where it slips past them all.
"""
DEEPEST = 1.0
"""An approach that sinks deeper than so many tolerances has missed."""
MARGIN = 0.06
"""The slack that is asked for, as a share of the tolerance. It closes the seams between the approaches too."""
MISS_WEIGHT = 30.0
WIDE_MISS = 0.1
"""A miss costs as much as so many contacts. Beyond this share of the tolerance, it pulls no harder."""
HIDDEN_WEIGHT = 0.25
"""Of a contact that stands out, but under another hull's."""
GRAZING = 0.3
"""A face that is steeper to an approach than this cosine is pulled no harder."""
WITNESS_WEIGHT = 30.0
WITNESS_MARGIN = 0.15
"""A hull is pushed this share of the tolerance clear of a witness, since it bulges between them."""
LONGEST_MOVE = 0.5
"""In one round, as a share of the tolerance."""


class FittedHull(NamedTuple):
    """The corners, and what is near them: `approaches` with their `rows` in the tally, and witnesses."""

    points: Floats
    free: Bools
    approaches: Floats32
    rows: Ints
    witnesses: Floats


@compiled
def report(hull: FittedHull, number: int, tolerance: float, tally: Floats) -> tuple[Ints, Floats, Floats32]:
    """Enter the hull in the tally. Returns its faces, their planes and the spans of its approaches."""
    faces, _, planes = hull_faces(hull.points)
    found = spans(hull.approaches, planes)
    deepest = DEEPEST * tolerance
    for index, place in enumerate(hull.rows):
        top = found[TOP, index]
        if found[BOTTOM, index] <= min(top, LENGTH) and top > max(-deepest, tally[place, CONTACT]):
            tally[place, CONTACT] = top
            tally[place, CONTACT_HULL] = number
        if tally[place, SLACK] > MARGIN * tolerance:
            continue
        # A line is deepest in a hull about where it is equally far under the faces that it enters and leaves by.
        point, normal = approach(hull.approaches, index)
        upper = int(found[TOP_FACE, index])
        lower = int(found[BOTTOM_FACE, index])
        rate = dot(row(planes, upper), normal) - dot(row(planes, lower), normal)
        at = min(max((height(planes, lower, point) - height(planes, upper, point)) / rate, -deepest), deepest)
        if -height(planes, upper, along(point, normal, at)) > tally[place, SLACK]:
            above, face = highest(planes, along(point, normal, at))
            if -above > tally[place, SLACK]:
                tally[place, SLACK] = -above
                tally[place, SLACK_HULL] = number
                tally[place, SLACK_FACE] = face
                tally[place, SLACK_AT] = at
    return faces, planes, found


@compiled
def move(
    hull: FittedHull,
    number: int,
    tolerance: float,
    tally: Floats,
    faces: Ints,
    planes: Floats,
    found: Floats32,
    floors: Floats,
) -> None:
    """Move the free corners, but not through the floors. The first of these has the last word."""
    pulls = _contact_pulls(hull, number, tolerance, tally, faces, planes, found)
    for index in range(len(hull.witnesses)):
        above, face = highest(planes, row(hull.witnesses, index))
        above = above - WITNESS_MARGIN * tolerance
        if above < 0:
            pull(hull.points, faces, planes, face, row(hull.witnesses, index), above, WITNESS_WEIGHT, pulls)
    moves = corner_moves(faces, planes, pulls, hull.free)
    for corner in range(len(moves)):
        step = row(moves, corner)
        point = along(row(hull.points, corner), step, min(1.0, LONGEST_MOVE * tolerance / length(step)))
        for floor in range(len(floors) * hull.free[corner] - 1, -1, -1):
            point = along(point, row(floors, floor), -max(height(floors, floor, point), 0.0))
        put(hull.points, corner, point)


@internal
def _contact_pulls(
    hull: FittedHull, number: int, tolerance: float, tally: Floats, faces: Ints, planes: Floats, found: Floats32
) -> Floats:
    pulls = np.zeros((len(faces), 3, 4))
    for index, place in enumerate(hull.rows):
        point, normal = approach(hull.approaches, index)
        top = np.float64(found[TOP, index])
        is_first = tally[place, CONTACT_HULL] == number
        if is_first or (top > 0 and found[BOTTOM, index] <= min(top, LENGTH)):
            face = int(found[TOP_FACE, index])
            cosine = dot(row(planes, face), normal)
            weight = (1.0 if is_first else HIDDEN_WEIGHT) / max(cosine, GRAZING) ** 2
            pull(hull.points, faces, planes, face, along(point, normal, top), -min(top, LENGTH) * cosine, weight, pulls)
        lack = MARGIN * tolerance - tally[place, SLACK]
        if lack > 0 and tally[place, SLACK_HULL] == number:
            weight = MISS_WEIGHT / (1 + max(-tally[place, SLACK], 0.0) / (WIDE_MISS * tolerance))
            at = along(point, normal, tally[place, SLACK_AT])
            pull(hull.points, faces, planes, int(tally[place, SLACK_FACE]), at, lack, weight, pulls)
    return pulls
