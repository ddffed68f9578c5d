"""The algebra of mass properties: principal axes, changes of frame and scale, and the parallel-axis rule."""

import math
from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.mass import Inertial

DIGITS = 12
"""The significant digits kept by `rounded`. Those after them depend on the order of summation."""
DIAGONAL = 1e-12
"""Products of inertia below this share of the largest moment are rounding noise."""


def principal_axes(tensor: Floats) -> tuple[Floats, Floats]:
    """The moments and the right-handed rotation R with `tensor` = R diag(moments) Rᵀ.

    A diagonal tensor keeps its order and gets the identity; otherwise the moments ascend.
    """
    diagonal = np.diag(tensor).copy()
    if np.abs(tensor - np.diag(diagonal)).max() <= DIAGONAL * np.abs(diagonal).max():
        return diagonal, np.eye(3)
    moments, rotation = np.linalg.eigh(tensor)
    # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
    rotation *= np.sign(rotation[np.abs(rotation).argmax(axis=0), range(3)])
    rotation[:, 2] = np.cross(rotation[:, 0], rotation[:, 1])
    return moments, rotation


def tensor_from_spread(spread: Floats) -> Floats:
    """The inertia tensor of the second moment ∫ r rᵀ dm. Leading axes are a batch."""
    return np.asarray(np.einsum("...ii", spread)[..., None, None] * np.eye(3) - spread)


def spread_from_tensor(tensor: Floats) -> Floats:
    return np.asarray(np.trace(tensor) / 2 * np.eye(3) - tensor)


def with_mass(inertial: Inertial, mass_kg: float) -> Inertial:
    """The same distribution at another density."""
    return Inertial(mass_kg, inertial.centre_m, inertial.inertia_kg_m2 * (mass_kg / inertial.mass_kg))


def transform_inertial(target_from_source: Floats, inertial: Inertial) -> Inertial:
    """Carry every particle through an affine map, keeping its mass. This is exact for a non-uniform scale too."""
    linear = target_from_source[:3, :3]
    spread = linear @ spread_from_tensor(inertial.inertia_kg_m2) @ linear.T
    centre = transform_points(target_from_source, inertial.centre_m)
    return Inertial(inertial.mass_kg, centre, tensor_from_spread(spread))


def combine_rows(masses: Floats, centres: Floats, tensors: Floats) -> tuple[Floats, Floats, Floats]:
    """The parallel-axis rule for n sets of k pieces: (n, k), (n, k, 3) and (n, k, 3, 3) lose their second axis."""
    mass = masses.sum(axis=1)
    centre = centres[:, 0] + np.einsum("nk,nki->ni", masses, centres - centres[:, :1]) / mass[:, None]
    offsets = centres - centre[:, None]
    return (
        mass,
        centre,
        tensors.sum(axis=1) + tensor_from_spread(np.einsum("nk,nki,nkj->nij", masses, offsets, offsets)),
    )


def combine(pieces: Sequence[Inertial]) -> Inertial:
    """One body from pieces in a common frame. A piece of negative mass is a hole."""
    mass, centre, tensor = combine_rows(
        np.array([[piece.mass_kg for piece in pieces]]),
        np.array([[piece.centre_m for piece in pieces]]),
        np.array([[piece.inertia_kg_m2 for piece in pieces]]),
    )
    return Inertial(float(mass[0]), centre[0], tensor[0])


def round_to(values: Floats | float, scale: float, digits: int = DIGITS) -> Floats:
    """Round at `digits` significant digits of `scale`, so that noise around zero becomes zero."""
    decimals = digits - math.ceil(math.log10(scale)) if scale > 0 else 0
    return np.reshape([round(value, decimals) + 0.0 for value in np.ravel(values).tolist()], np.shape(values))


def rounded(inertial: Inertial) -> Inertial:
    """Without the digits that are rounding noise, so that signed values are stable and read well."""
    tensor = (inertial.inertia_kg_m2 + inertial.inertia_kg_m2.T) / 2
    largest = float(np.abs(tensor).max())
    return Inertial(
        float(round_to(inertial.mass_kg, inertial.mass_kg)),
        round_to(inertial.centre_m, math.sqrt(largest / inertial.mass_kg)),
        round_to(tensor, largest),
    )
