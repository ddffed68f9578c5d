"""What keeping features asks of the search: balls that no shape may enter, and lines that some shape must meet.

The search knows nothing else of features. Any free space can be kept to any depth by adding balls that fill it, and
any surface can be kept by adding short lines through it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from afb_dag.geometry.spatial.polytope import Polytope, balls_entered, first_touches, pack, polytope_distances
from afb_dag.model.arrays import Bools, Floats
from afb_dag.physics.collision.features.rows import Rows

LEAST_SLACK = 5e-6
"""The search works in float32, and resolves no less than this share of the size."""


def _no_rows(columns: int) -> Floats:
    return np.empty((0, columns))


@dataclass(frozen=True, eq=False)
class Lines(Rows):
    """Each line runs from a start by a step, through a point of the body. A shape that holds that point meets it.

    `worths` are the shares of a hull that meeting each is worth. Lines that are worth less than one may stay open,
    while a shape is within each point's leeway.
    """

    points: Floats = field(default_factory=lambda: _no_rows(3))
    starts: Floats = field(default_factory=lambda: _no_rows(3))
    steps: Floats = field(default_factory=lambda: _no_rows(3))
    worths: Floats = field(default_factory=lambda: np.empty(0))
    leeways: Floats = field(default_factory=lambda: np.empty(0))

    def met_by(self, polytopes: Sequence[Polytope]) -> Bools:
        if not polytopes or not len(self):
            return np.zeros(len(self), dtype=bool)
        return np.asarray(first_touches(pack(polytopes), self.starts, self.steps, True) <= 1)

    def missed_by(self, polytopes: Sequence[Polytope]) -> "Lines":
        return self[~self.met_by(polytopes)]

    def worths_beside(self, polytopes: Sequence[Polytope]) -> Floats:
        """The worths of missed lines. One that no shape is within its leeway of is worth a whole hull."""
        if not polytopes or not len(self):
            return np.ones(len(self))
        distances = polytope_distances(pack(polytopes), self.points, self.leeways.min())[0]
        return np.where(distances > self.leeways, 1.0, self.worths)


@dataclass(frozen=True, eq=False)
class Demands:
    """A row of `balls` is a centre, a radius, and the normal of a face that the ball nearly touches.

    No ball comes nearer to the surface than `slack`. The search aims at the `aims` from the start.
    `resampled` gives other lines through the same walls for each number, to find the slits that `lines` do not.
    """

    balls: Floats = field(default_factory=lambda: _no_rows(7))
    lines: Lines = field(default_factory=Lines)
    aims: Floats = field(default_factory=lambda: _no_rows(3))
    slack: float = np.inf
    resampled: Callable[[int], Lines] = lambda _: Lines()

    def __add__(self, other: "Demands") -> "Demands":
        return Demands(
            np.vstack([self.balls, other.balls]),
            self.lines + other.lines,
            np.vstack([self.aims, other.aims]),
            min(self.slack, other.slack),
            lambda number: self.resampled(number) + other.resampled(number),
        )

    def entered(self, polytope: Polytope) -> Floats:
        """The balls that a polytope enters."""
        return np.asarray(self.balls[balls_entered(polytope.triangles, polytope.planes, self.balls)])
