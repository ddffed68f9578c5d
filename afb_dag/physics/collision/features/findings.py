"""Tells which features a collider has lost, and where."""

from collections.abc import Iterator, Sequence

import numpy as np

from afb_dag.model.findings import Finding, Severity
from afb_dag.model.wording import millimetres, point_text
from afb_dag.physics.collision.engine_limits import MAX_OBLONGNESS
from afb_dag.physics.collision.features.fidelity import Fidelity, LostFeature
from afb_dag.physics.collision.features.gaps import BORE_KEPT, GAP_KEPT
from afb_dag.physics.collision.features.level_faces import FLAT_ERROR_M, UNEVEN_ERROR_M
from afb_dag.physics.collision.features.rounds import HOLDING_SLOPE_RAD
from afb_dag.physics.collision.features.walls import OPEN_WALLS

MOST_NAMED = 4
"""A message names so many lost features, the widest first. The evidence lists them all."""


def feature_findings(body: str, fidelity: Fidelity, severity: Severity, remedy: str) -> Iterator[Finding]:
    """One finding for each kind of feature that is not kept."""

    def finding(code: str, problem: str, expected: str, actual: str, at_m: Sequence[float]) -> Finding:
        message = f"The collider of '{body}' {problem}."
        place = f"{body} at {point_text(at_m)}"
        return Finding(code, severity, message, remedy, expected, actual, place).at(body, at_m)

    if lost := [one for one in fidelity.lost if one.kind == "support"]:
        worst = max(lost, key=lambda one: one.value)
        expected = f"at most {millimetres(UNEVEN_ERROR_M)}, and {millimetres(FLAT_ERROR_M)} on a flat face"
        problem = f"lies above or below a level face that things can stand on: {_named(lost)}"
        yield finding("collider_support_lost", problem, expected, millimetres(worst.value), worst.at_m)
    if lost := [one for one in fidelity.lost if one.kind in ("gap", "bore")]:
        worst = min(lost, key=lambda one: one.value)
        expected = f"at least {GAP_KEPT:.0%} of a gap's width, and {BORE_KEPT:.0%} of a bore's"
        yield finding("collider_gap_lost", f"narrows {_named(lost)}", expected, f"{worst.value:.0%}", worst.at_m)
    if (lost := [one for one in fidelity.lost if one.kind == "wall"]) and (walls := fidelity.open_walls):
        problem = f"lets things through a wall or a thin part: {_named(lost)}"
        expected = f"no part lost, and at most {OPEN_WALLS:.1%} of the walls open"
        yield finding("collider_wall_lost", problem, expected, f"{walls.value:.2%} open", walls.at_m)
    if (oblong := fidelity.oblongness) and oblong.value > MAX_OBLONGNESS:
        problem = f"has a hull that is {oblong.value:.0f} times as long as it is thick, which PhysX leaves to the CPU"
        yield finding("collider_oblong", problem, f"at most {MAX_OBLONGNESS}", f"{oblong.value:.0f}", oblong.at_m)
    if (slope := fidelity.holding_slope_deg) and slope.value > np.degrees(HOLDING_SLOPE_RAD):
        problem = f"can rest on a slope of {slope.value:.1f} degrees, but the body is round and would roll"
        expected = f"at most {np.degrees(HOLDING_SLOPE_RAD):.1f} degrees"
        yield finding("collider_not_round", problem, expected, f"{slope.value:.1f} degrees", slope.at_m)


def _named(lost: Sequence[LostFeature]) -> str:
    more = f"; and {len(lost) - MOST_NAMED} more" if len(lost) > MOST_NAMED else ""
    return "; ".join(map(_described, lost[:MOST_NAMED])) + more


def _described(one: LostFeature) -> str:
    place = point_text(one.at_m)
    if one.kind == "support":
        return f"by {millimetres(one.value)} at {place}"
    if one.kind == "wall":
        return f"the nearest shape is {millimetres(one.value)} from {place}"
    return f"a {one.kind} of {millimetres(one.width_m)} to {one.value:.0%} at {place}"
