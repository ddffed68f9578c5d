"""A body as a sum of pieces whose masses are linear in independent quantities.

The nominal values, their uncertainty and every random sample are this one model at different values of the
quantities, so mass, centre and inertia always move together.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import CheckError
from afb_dag.model.mass import Inertial, Piece, Quantity, Terms
from afb_dag.physics.mass.inertia import combine_rows, round_to, rounded

NEGLIGIBLE = 1e-9
"""A mass below this share of the total is rounding noise."""
LEAST_MASS_KG = 1e-30
"""At the end of its range a piece may weigh nothing, and the centre must stay defined."""
UNCERTAINTY_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The interval of the mass, and first-order bounds on the error of each entry of the centre and the tensor."""

    mass_range_kg: Floats
    centre_m: Floats
    inertia_kg_m2: Floats


def quantities(pieces: Iterable[Piece]) -> list[Quantity]:
    """Those that the pieces depend on, each once."""
    return list(dict.fromkeys(quantity for piece in pieces for quantity, _ in piece.terms))


def added(*sums: tuple[Terms, float]) -> Terms:
    """The sum of several masses, each times a factor."""
    weights: dict[Quantity, float] = defaultdict(float)
    for terms, factor in sums:
        for quantity, weight in terms:
            weights[quantity] += weight * factor
    return tuple(weights.items())


def total(pieces: Iterable[Piece]) -> Terms:
    return added(*((piece.terms, 1.0) for piece in pieces))


def nominal(terms: Terms) -> float:
    return sum(quantity.span[1] * weight for quantity, weight in terms)


def interval(terms: Terms) -> tuple[float, float]:
    ends = [sorted((quantity.span[0] * weight, quantity.span[2] * weight)) for quantity, weight in terms]
    return sum(end[0] for end in ends), sum(end[1] for end in ends)


def share_remainder(pieces: Sequence[Piece], whole: Terms, shares: Sequence[float], key: str) -> list[Piece]:
    """Give what is left of `whole` to the pieces, in proportion to `shares`, so that they add up to it."""
    remainder = added((whole, 1.0), (total(pieces), -1.0))
    sum_of_shares = sum(shares)
    result = [
        replace(piece, terms=added((piece.terms, 1.0), (remainder, share / sum_of_shares))) if share else piece
        for piece, share in zip(pieces, shares, strict=True)
    ]
    if any(nominal(piece.terms) <= NEGLIGIBLE * nominal(whole) for piece in result):
        raise CheckError(
            "mass_sum",
            f"`{key}.kg` is {nominal(whole):.6g} kg, but what is stated within it already weighs "
            f"{nominal(total(pieces)):.6g} kg, which leaves nothing for the rest.",
            f"`{key}.kg` is the total. Correct it, or the masses within it.",
        )
    return result


def require_sum(pieces: Sequence[Piece], whole: Terms, key: str) -> None:
    """Refuse a total that the pieces cannot add up to within their uncertainties."""
    low, high = interval(added((whole, 1.0), (total(pieces), -1.0)))
    if max(low, -high) > NEGLIGIBLE * nominal(whole):
        raise CheckError(
            "mass_sum",
            f"`{key}.kg` is {nominal(whole):.6g} kg, but its pieces add up to {nominal(total(pieces)):.6g} kg, "
            "and their uncertainties do not cover the difference.",
            f"Correct a mass or an uncertainty, or remove `{key}.kg`.",
        )


def piece_masses(pieces: Sequence[Piece], values: Mapping[str, Floats]) -> Floats:
    """(n, k) masses, from n values of each quantity by its name."""
    return np.stack([sum(values[each.name] * weight for each, weight in piece.terms) for piece in pieces], axis=1)


def evaluate(pieces: Sequence[Piece], masses: Floats, errors: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """Mass, centre and tensor for each row of `masses`.

    `errors` is (n, k, 4), from -1 to 1: the error of each piece's centre and tensor, as a share of its spread.
    """
    errors = np.zeros((*masses.shape, 4)) if errors is None else errors
    offsets = errors[..., :3] * np.array([piece.centre_spread_m for piece in pieces])[:, None]
    factors = masses * (1 + errors[..., 3] * [piece.inertia_spread for piece in pieces])
    centres = np.array([piece.shape.centre_m for piece in pieces]) + offsets
    return combine_rows(masses, centres, factors[..., None, None] * [piece.shape.inertia_kg_m2 for piece in pieces])


def summarise(pieces: Sequence[Piece]) -> tuple[Inertial, Uncertainty]:
    """The nominal values, and the sum of the changes that each input makes alone at the worse end of its range."""
    inputs = quantities(pieces)
    loose = [
        (index, axis)
        for index, piece in enumerate(pieces)
        for axis, spread in enumerate([piece.centre_spread_m] * 3 + [piece.inertia_spread])
        if spread
    ]
    rows = 1 + 2 * (len(inputs) + len(loose))
    values = {quantity.name: np.full(rows, quantity.span[1]) for quantity in inputs}
    errors = np.zeros((rows, len(pieces), 4))
    for at, quantity in enumerate(inputs):
        values[quantity.name][1 + 2 * at : 3 + 2 * at] = quantity.span[::2]
    for at, (index, axis) in enumerate(loose, len(inputs)):
        errors[1 + 2 * at : 3 + 2 * at, index, axis] = (-1, 1)
    mass, centre, tensor = evaluate(pieces, np.maximum(piece_masses(pieces, values), LEAST_MASS_KG), errors)
    inertial = rounded(Inertial(float(mass[0]), centre[0], tensor[0]))
    largest = float(np.abs(inertial.inertia_kg_m2).max())

    def bound(results: Floats, scale: float) -> Floats:
        deviations = np.abs(results[1:] - results[0]).reshape(-1, 2, *results.shape[1:])
        return round_to(deviations.max(axis=1).sum(axis=0), scale, UNCERTAINTY_DIGITS)

    mass_range = round_to(np.maximum(interval(total(pieces)), 0.0), inertial.mass_kg)
    return inertial, Uncertainty(mass_range, bound(centre, np.sqrt(largest / inertial.mass_kg)), bound(tensor, largest))
