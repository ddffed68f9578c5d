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

    @property
    def friction_is_prior(self) -> bool:
        """Whether the dynamic friction comes from a table of materials, and not from the item's own settings."""
        sources = self.claim.values.get("sources")
        if not isinstance(sources, Mapping):
            return False
        copied = sources["dynamic_friction"] == "taken equal to static_friction"
        return bool(sources["static_friction" if copied else "dynamic_friction"] != "item.yaml")


@dataclass(frozen=True)
class MaterialRecord:
    """`bodies` has a contact for every body with parts; `parts` has those of the parts that differ from it."""

    bodies: Mapping[str, Contact] = field(default_factory=dict)
    parts: Mapping[str, Contact] = field(default_factory=dict)
    nonvisual: tuple[Claim, ...] = ()
