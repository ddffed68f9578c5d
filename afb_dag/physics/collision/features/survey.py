"""Finds a body's supports, gaps and walls, as samples in the local frame."""

from dataclasses import dataclass

from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.features.chords import Scrutiny, chords_from, even_spacing, surface_points
from afb_dag.physics.collision.features.gaps import Gaps, find_gaps
from afb_dag.physics.collision.features.level_faces import SupportSpots, find_support_spots
from afb_dag.physics.collision.features.walls import Walls, find_walls
from afb_dag.physics.collision.proof.reference import Reference


@dataclass(frozen=True, eq=False)
class Survey:
    """The even samples of the surface lie `spacing` apart."""

    supports: SupportSpots
    gaps: Gaps
    walls: Walls
    spacing: float


def survey(reference: Reference, solid: Reference | None, up: Floats, scrutiny: Scrutiny) -> Survey:
    surface = surface_points(reference, scrutiny)
    chords = chords_from(reference, surface)
    return Survey(
        find_support_spots(reference, up, scrutiny),
        find_gaps(reference, chords, scrutiny),
        find_walls(reference, solid, surface, chords, scrutiny),
        even_spacing(reference.areas, scrutiny.samples),
    )
