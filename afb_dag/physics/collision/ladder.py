"""Searches at ever finer tolerances. They foretell that a far finer one is hopeless, and find one that is attainable.

They go from coarse to fine, because a coarse search is quick, and one that succeeds is quicker than one that fails.
"""

import math
from collections.abc import Callable
from functools import cache

from afb_dag.model.colliders import MAX_HULLS
from afb_dag.model.errors import CheckError

COARSEST = 0.64
"""Halved, this share of the size is the first tolerance that is tried."""
FINEST = 0.003
MOST_HULLS = 24
"""Past this share of the size, or so many hulls, one more search would take seconds."""
TELLING = 0.012
TELLING_HULLS = 12
"""From this share of the size on, or so many hulls, a forecast of OVERWHELMING times the limit ends the searches."""
OVERWHELMING = 8
NEARLY_ALL = 0.7
"""A result with this share of `max_hulls` leaves no room for half the tolerance."""
STEEPEST = 1.0
"""Hulls grow with the inverse of the tolerance on a curved surface. A steeper rise is a feature that appears."""
FACES_PER_HULL = 6
"""The growth ends once hulls follow the mesh's own faces, and each then holds more than so many."""
FOLDS_PER_HULL = 4
"""Many hulls take fewer folds each than this. A few can take far more, where they cross each other."""
DOUBT = 2.5
"""A tolerance is refused untried only where it is foretold to take this many times `max_hulls`."""


class Ladder:
    """`hull_count` gives the hulls that a tolerance takes, or None where that is over `max_hulls`.

    `folds` are those of the surface that are deeper than the whole band of the tolerance asked for.
    """

    def __init__(self, hull_count: Callable[[float], int | None], size: float, max_hulls: int, folds: int) -> None:
        self._hull_count = cache(hull_count)
        self._size = size
        self._max_hulls = max_hulls
        self._is_too_rough = folds > FOLDS_PER_HULL * max(max_hulls, MAX_HULLS)

    def is_hopeless(self, asked: float, faces: int) -> bool:
        has_the_faces = faces > FACES_PER_HULL * self._max_hulls
        return self._is_too_rough or (has_the_faces and _foretold(self._rungs(asked), asked) > DOUBT * self._max_hulls)

    def refusal(self, asked: float, in_metres: bool) -> CheckError:
        """It names a tolerance that has been met, so that the advice is sure to work."""
        scale, unit = (1000, " mm") if in_metres else (1, "")
        message = f"A tolerance of {asked * scale:.3g}{unit} needs more hulls than the limit of {self._max_hulls}."
        if rungs := self._rungs(asked):
            tolerance, hulls = rungs[-1]
            message += f" {tolerance * scale:.3g}{unit} is attainable, with {hulls}."
            remedy = "Raise the tolerance or max_hulls, or ask for the tight tolerance only in a small region."
            return CheckError("collider_too_many_hulls", message, remedy)
        remedy = "Raise max_hulls, or shrink the keep-clear volumes so that they do not overlap the body."
        return CheckError("collider_too_many_hulls", f"{message} No larger tolerance helps.", remedy)

    def _rungs(self, asked: float) -> list[tuple[float, int]]:
        """The tolerances above the one asked for that were met, with their hulls."""
        rungs = []
        tolerance = COARSEST * self._size
        while (tolerance := float(f"{tolerance / 2:.2g}")) > asked and (hulls := self._hull_count(tolerance)):
            rungs.append((tolerance, hulls))
            if hulls > min(NEARLY_ALL * self._max_hulls, MOST_HULLS) or tolerance < FINEST * self._size:
                break
            is_telling = hulls >= TELLING_HULLS or tolerance < TELLING * self._size
            if is_telling and (self._is_too_rough or _foretold(rungs, asked) > OVERWHELMING * self._max_hulls):
                break
        return rungs


def _foretold(rungs: list[tuple[float, int]], asked: float) -> float:
    """The hulls at the tolerance asked for, by their growth over the last two halvings."""
    if len(rungs) < 3:
        return 0.0
    (coarse, few), _, (fine, many) = rungs[-3:]
    growth = min(math.log(many / few) / math.log(coarse / fine), STEEPEST)
    return float(many * (fine / asked) ** growth)
