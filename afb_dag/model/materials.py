"""The contact and nonvisual branches of an item's materials."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from afb_dag.model.claims import Claim


@dataclass(frozen=True)
class Contact:
    """Coefficients for one pairing, the claim that states them, and each one's (low, nominal, high)."""

    static_friction: float
    dynamic_friction: float
    restitution: float
    claim: Claim
    spans: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class MaterialRecord:
    """`bodies` has a contact for every body with parts; `parts` has those of the parts that differ from it."""

    bodies: Mapping[str, Contact] = field(default_factory=dict)
    parts: Mapping[str, Contact] = field(default_factory=dict)
    nonvisual: tuple[Claim, ...] = ()
