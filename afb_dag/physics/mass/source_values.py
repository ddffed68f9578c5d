"""How much of a source file's own inertial can be believed."""

from collections.abc import Iterator
from dataclasses import dataclass

from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Scene
from afb_dag.physics.mass.checks import (
    admissibility,
    density_finding,
    distribution_finding,
    even_solid_finding,
    solid_density_finding,
)
from afb_dag.physics.mass.inertia import with_mass
from afb_dag.physics.mass.link import RigidLink

TOKEN_SHARE = 0.01
"""A frame with less of the total mass has it only to please a parser."""


@dataclass(frozen=True, eq=False)
class SourceValues:
    """The mass and the one-kilogram distribution, each where it is kept, and what is wrong with the values."""

    mass_kg: float | None = None
    shape: Inertial | None = None
    fault: Finding | None = None


def source_values(link: RigidLink, keep_implausible: bool = False) -> SourceValues:
    """Values that no rigid body has are never kept. Those that do not fit the geometry may be, with their fault."""
    inertial = link.body.inertial
    if inertial is None:
        return SourceValues()
    impossible = admissibility(inertial, link.place)
    if impossible and impossible[0].code == "mass_not_positive":
        return SourceValues(fault=impossible[0])
    scaled = with_mass(inertial, inertial.mass_kg * link.rescale.mass_weight("the masses in the source file"))
    fault = _mass_fault(link, scaled.mass_kg)
    if fault and not keep_implausible:
        return SourceValues(fault=fault)
    if not inertial.inertia_kg_m2.any():
        missing = Finding("inertia_missing", "warning", f"The inertia of {link.place} is missing or zero.")
        return SourceValues(inertial.mass_kg, fault=fault or missing)
    if impossible:
        return SourceValues(inertial.mass_kg, fault=impossible[0])
    fault = fault or distribution_finding(scaled, link.hull, link.place, link.limits)
    return SourceValues(inertial.mass_kg, None if fault and not keep_implausible else with_mass(inertial, 1.0), fault)


def source_warning(link: RigidLink, values: SourceValues) -> tuple[Finding, ...]:
    """What to tell a user who stated nothing in place of the source's faulty or doubtful values."""
    fault = values.fault
    if fault is None and values.shape and link.repaired.solid and not link.repaired.claims:
        fault = even_solid_finding(values.shape, link.filled, link.place)
    if fault is None:
        return ()
    if values.shape:
        code = "source_inertial_implausible"
        outcome = "The values are kept"
    else:
        code = "source_inertial_replaced"
        outcome = "Its mass is kept, and spread evenly" if values.mass_kg else "A prior density is used instead"
    message = f"In the source file: {fault.message} {outcome}."
    remedy = "Correct the source, or state the values under `mass` in item.yaml."
    return (Finding(code, "warning", message, remedy, fault.expected, fault.actual, link.place),)


def lost_mass_warnings(scene: Scene, total_kg: float) -> Iterator[Finding]:
    """A frame without a surface gets no mass. Most carry only a token one, which is not worth a word."""
    for body in scene.bodies:
        if not body.parts and body.inertial and body.inertial.mass_kg > TOKEN_SHARE * total_kg:
            yield Finding(
                "frame_mass_left_out",
                "warning",
                f"The source gives {body.inertial.mass_kg:.4g} kg to {body.name}, a bare frame, so it is left out.",
                "If that mass is real, add it to another body as an insert, under `bodies.NAME.mass.components`.",
                place=body.name,
            )


def _mass_fault(link: RigidLink, mass_kg: float) -> Finding | None:
    """A link's visual surface is often only its cover, so its hull bounds the density from above."""
    by_hull = density_finding(mass_kg, link.hull, link.place, link.limits)
    if by_hull and by_hull.code == "density_too_high":
        return by_hull
    has_solid = link.repaired.solid is not None
    light = solid_density_finding(mass_kg, link.filled.mass_kg, link.place, link.limits) if has_solid else by_hull
    return light if light and light.code == "density_too_low" else None
