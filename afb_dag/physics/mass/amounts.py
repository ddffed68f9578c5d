"""From what users state (a weighing, a density, a material) to quantities, under the item's scale."""

from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.mass import Quantity, Terms
from afb_dag.model.settings.mass import Amount, Configuration, MassSettings
from afb_dag.physics.materials.library import UNKNOWN, Material, Prior, built_in

PRIOR = "material_prior"
SOURCE_FILE = "source_file"
ACCEPTED_METHODS = ("measured", "manufacturer_specification", "computed_from_measured_density")
Provenance = MassSettings | Configuration
"""What holds the `method` and `evidence` for the amounts below it."""
UNSCALED = 1e-12
"""A scale that differs less from 1 is rounding."""


@dataclass(frozen=True, eq=False)
class Rescale:
    """What the item's `scale` does to amounts, which users state for the unscaled item."""

    item_from_authored: Floats
    policy: str | None

    @property
    def applies(self) -> bool:
        return not np.allclose(self.item_from_authored[:3, :3], np.eye(3), rtol=0, atol=UNSCALED)

    @property
    def volume_ratio(self) -> float:
        return float(abs(np.linalg.det(self.item_from_authored[:3, :3]))) if self.applies else 1.0

    def mass_weight(self, what: str) -> float:
        """The factor on a stated mass."""
        if self.applies and self.policy is None:
            raise InputError(
                "rescale_undecided",
                f"The item is scaled, and it is not known what that does to {what}.",
                f"Add `on_rescale: keep_density` (the mass becomes {self.volume_ratio:.6g} times as large) "
                "or `on_rescale: keep_mass` (it stays as stated).",
            )
        return self.volume_ratio if self.policy == "keep_density" else 1.0

    def density_weight(self, volume_m3: float) -> float:
        """The factor on a stated density, given the volume after scaling."""
        return volume_m3 / self.volume_ratio if self.policy == "keep_mass" else volume_m3


def stated(key: str, amount: Amount, volume_m3: float, provenance: Provenance, origin: str, rescale: Rescale) -> Terms:
    """The mass that `amount` gives to a volume; none where it states nothing.

    `key` is the place of `amount` in item.yaml, and `origin` that of `provenance`.
    """
    method = provenance.method or "stated"
    if amount.kg is not None:
        name = "kg"
        spread_name = "uncertainty_kg"
        weight = rescale.mass_weight(f"`{key}.kg`")
    elif amount.density_kg_m3 is not None:
        name = "density_kg_m3"
        spread_name = "uncertainty_kg_m3"
        weight = rescale.density_weight(volume_m3)
        method = "computed_from_measured_density" if method == "measured" else method
    else:
        return ()
    value = getattr(amount, name)
    spread = getattr(amount, spread_name) or 0.0
    missing = [] if spread else [spread_name]
    if isinstance(amount, MassSettings):
        missing += [
            f"uncertainty_{part}"
            for part in ("centre_m", "inertia_kg_m2")
            if getattr(amount, part) is not None and not getattr(amount, f"uncertainty_{part}")
        ]
    lacks = (*(f"{key}.{part}" for part in missing), *_lacks(provenance, origin))
    span = (value - spread, value, value + spread)
    return ((Quantity(f"{key}.{name}", span, method, provenance.evidence, lacks=lacks), weight),)


def proposed(material: Material, volume_m3: float, may_be_hollow: bool = False) -> Terms:
    """The mass of a volume at a material's prior density. All pieces of one material share one quantity.

    A surface does not show whether it is hollow, so the mean density of a bulky shape may be that of an empty box.
    """
    prior = material.prior("density_kg_m3")
    key = "density_kg_m3"
    lightest = built_in()[UNKNOWN].prior(key).span[0]
    if may_be_hollow and prior.is_built_in and lightest < prior.span[0]:
        key = "mean_density_kg_m3"
        prior = Prior((lightest, *prior.span[1:]), f"{prior.source}; the low end allows for a hollow object")
    return ((Quantity(f"materials.{material.name}.{key}", prior.span, PRIOR, source=prior.source), volume_m3),)


def from_source(body: str, mass_kg: float, settings: MassSettings, key: str, rescale: Rescale) -> Terms:
    """The source file's own mass, which is only a proposal unless `settings` vouches for it."""
    name = f"source.{body}.kg"
    spread = mass_kg * (settings.uncertainty_percent or 0.0) / 100
    span = (mass_kg - spread, mass_kg, mass_kg + spread)
    if settings.from_source:
        lacks = (*(() if spread else (f"{key}.uncertainty_percent",)), *_lacks(settings, key))
        quantity = Quantity(name, span, settings.method or "stated", settings.evidence, lacks=lacks)
    else:
        quantity = Quantity(name, span, SOURCE_FILE, source="the source file, which gives no method or uncertainty")
    return ((quantity, rescale.mass_weight("the masses in the source file")),)


def _lacks(provenance: Provenance, key: str) -> tuple[str, ...]:
    given = {"method": provenance.method in ACCEPTED_METHODS, "evidence": provenance.evidence}
    return tuple(f"{key}.{name}" for name, present in given.items() if not present)
