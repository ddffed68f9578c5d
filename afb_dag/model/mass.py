"""Mass properties."""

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


@dataclass(frozen=True, eq=False)
class BodyMass:
    """One body's mass properties, and the claim that states them."""

    inertial: Inertial
    claim: Claim


@dataclass(frozen=True, eq=False)
class MassRecord:
    """`bodies` has every body that has mass. Each named configuration replaces some of its entries."""

    bodies: Mapping[str, BodyMass] = field(default_factory=dict)
    configurations: Mapping[str, Mapping[str, BodyMass]] = field(default_factory=dict)
