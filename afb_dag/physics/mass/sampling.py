"""Seeded draws of mass properties. Every row is a sum of real pieces, and so a possible rigid body."""

from collections.abc import Mapping

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import CheckError
from afb_dag.model.mass import BodyMass
from afb_dag.physics.mass.pieces import evaluate, piece_masses, quantities
from afb_dag.physics.materials.sampling import Draws

CENTRE_COLUMNS = tuple(f"centre_{axis}_m" for axis in "xyz")
TENSOR_COLUMNS = {
    f"inertia_{'xyz'[row]}{'xyz'[column]}_kg_m2": (row, column)
    for row, column in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
}
_REDRAWS = 100


def sample_masses(bodies: Mapping[str, BodyMass], draws: Draws) -> dict[str, dict[str, Floats]]:
    """The columns of each body. Bodies that rest on one quantity, such as a shared total, move together."""
    values = _sample_quantities(bodies, draws)
    return {name: _columns(name, body, values, draws) for name, body in bodies.items()}


def _sample_quantities(bodies: Mapping[str, BodyMass], draws: Draws) -> dict[str, Floats]:
    """A piece that takes the remainder of a total can come out below zero, and such a row is drawn again."""
    pieces = [piece for body in bodies.values() for piece in body.pieces]
    inputs = quantities(pieces)
    values = {each.name: draws.triangular(each.name, each.span) for each in inputs}
    for attempt in range(_REDRAWS):
        impossible = (piece_masses(pieces, values) <= 0).any(axis=1)
        if not impossible.any():
            return values
        for each in inputs:
            values[each.name][impossible] = draws.triangular(f"{each.name} {attempt}", each.span)[impossible]
    raise CheckError(
        "sample_impossible",
        "The ranges of the pieces' masses hardly ever fit within the total.",
        "Narrow the uncertainties under `mass`.",
    )


def _columns(name: str, body: BodyMass, values: Mapping[str, Floats], draws: Draws) -> dict[str, Floats]:
    masses = piece_masses(body.pieces, values)
    errors = 2 * draws.uniform(f"{name} errors", len(body.pieces), 4) - 1
    mass, centre, tensor = evaluate(body.pieces, masses, errors)
    columns = {"mass_kg": mass}
    volumes = np.array([piece.volume_m3 for piece in body.pieces])
    if volumes.all():
        columns["density_kg_m3"] = mass / volumes.sum()
    columns |= dict(zip(CENTRE_COLUMNS, centre.T, strict=True))
    return columns | {column: tensor[:, row, other] for column, (row, other) in TENSOR_COLUMNS.items()}
