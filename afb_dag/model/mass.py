"""Mass properties, and the model that says how they depend on uncertain quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim


@dataclass(frozen=True, eq=False)
class Inertial:
    """Mass, its centre, and the (3, 3) inertia tensor about that centre, in the body's frame."""

    mass_kg: float
    centre_m: Floats
    inertia_kg_m2: Floats


@dataclass(frozen=True)
class Quantity:
    """An independent input, such as a weighing or a density. Its name says where it was given, and its unit.

    `span` is (low, nominal, high). A prior has a `source`. `lacks` holds the keys that an approval still needs.
    """

    name: str
    span: tuple[float, float, float]
    method: str
    evidence: tuple[str, ...] = ()
    source: str = ""
    lacks: tuple[str, ...] = ()


Terms = tuple[tuple[Quantity, float], ...]
"""A mass in kilograms, as the sum of each quantity times its weight."""


@dataclass(frozen=True, eq=False)
class Piece:
    """Matter of a fixed shape, whose mass is `terms`.

    `shape` is one kilogram of it. `volume_m3` is 0 where it has none that is known. Its centre may be off by
    `centre_spread_m` along each axis, and its tensor by the share `inertia_spread`. It is `placed` if the user
    stated its centre.
    """

    name: str
    distribution: str
    shape: Inertial
    terms: Terms = ()
    volume_m3: float = 0.0
    centre_spread_m: float = 0.0
    inertia_spread: float = 0.0
    placed: bool = False


@dataclass(frozen=True, eq=False)
class BodyMass:
    """One body's mass properties, the claim that states them, and the pieces that they are the sum of.

    `rigid` is false where contents can move: the values then hold at rest, and dynamics are not claimed.
    """

    inertial: Inertial
    claim: Claim
    pieces: tuple[Piece, ...] = ()
    rigid: bool = True


@dataclass(frozen=True, eq=False)
class MassRecord:
    """`bodies` has every body that has mass. Each named configuration replaces some of its entries."""

    bodies: Mapping[str, BodyMass] = field(default_factory=dict)
    configurations: Mapping[str, Mapping[str, BodyMass]] = field(default_factory=dict)
