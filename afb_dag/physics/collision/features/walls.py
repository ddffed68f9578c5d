"""Walls, bars and sheets: how they are found, and what keeping them demands."""

from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Bools, Floats
from afb_dag.physics.collision.features.chords import FACING, MIDDLE_CLEAR, OUTSIDE, Chords, Scrutiny, SurfacePoints
from afb_dag.physics.collision.features.demands import Lines
from afb_dag.physics.collision.features.rows import Rows
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import IN_MATERIAL

OPEN_WALLS = 0.002
"""The largest share of the lines through walls that may meet no shape."""
WORTH_A_HULL = OPEN_WALLS / 5
"""The share of them for which the search adds one more hull."""
THIN = 0.01
"""A line through a wall is stopped if it meets a shape within this share of the size, or the wall's own thickness."""
ROUNDING = 1e-6
VANISHED_M = 0.002
"""A part has vanished where no shape is within this distance of its middle, or within its own thickness."""


@dataclass(frozen=True, eq=False)
class Walls(Rows):
    """The middles of lines through walls and bars. A sheet's have no thickness. Shares are those of the `even` ones."""

    middles: Floats
    directions: Floats
    thicknesses: Floats
    even: Bools

    def lines(self, size_m: float, reach: float = 1.0) -> Lines:
        """Each is this share of the length within which it must meet a shape."""
        reaches = reach * (self.thicknesses / 2 + np.maximum(self.thicknesses, THIN))
        steps = reaches[:, None] * self.directions
        worths = self.even / (WORTH_A_HULL * np.count_nonzero(self.even) + 1)
        leeways = reach * np.where(self.thicknesses > 0, np.maximum(self.thicknesses, VANISHED_M / size_m), THIN)
        return Lines(self.middles, self.middles - steps, 2 * steps, worths, leeways)


def find_walls(
    reference: Reference, solid: Reference | None, surface: SurfacePoints, chords: Chords, scrutiny: Scrutiny
) -> Walls:
    """What a `solid` leaves empty is no wall, as in a cup that is one sheet."""
    facing = chords.cosines > scrutiny.eased(FACING)
    chords = chords[(chords.windings > IN_MATERIAL) & (facing | (chords.lengths < THIN))]
    if solid is not None:
        chords = chords[solid.winding(chords.middles) > OUTSIDE]
    facing = chords.cosines > scrutiny.eased(FACING)
    clear = scrutiny.eased(MIDDLE_CLEAR) * chords.lengths * np.where(facing, 1.0, 0.5)
    walls = Walls(chords.middles, chords.directions, chords.lengths, chords.even & facing)
    walls = walls[reference.clearances(chords.middles, clear * (1 + ROUNDING)) > clear]
    return walls + _on_sheets(reference, solid, surface) if reference.is_open else walls


def _on_sheets(reference: Reference, solid: Reference | None, surface: SurfacePoints) -> Walls:
    """The samples that have material on neither side."""
    for sign in (-1, 1):
        normals = sign * reference.normals[surface.faces]
        behind = surface.points + normals * reference.cast(surface.points, normals, 2 * THIN)[0][:, None] / 2
        filled = reference.winding(behind) > IN_MATERIAL
        if solid is not None:
            filled &= solid.winding(behind) > OUTSIDE
        surface = surface[~filled]
    return Walls(surface.points, reference.normals[surface.faces], np.zeros(len(surface)), surface.even)
