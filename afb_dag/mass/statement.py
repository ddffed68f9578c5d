"""From a body's pieces to the claim that states its mass, and the findings on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from afb_dag.evidence.claims import bind_evidence
from afb_dag.mass.amounts import PRIOR, SOURCE_FILE
from afb_dag.mass.checks import admissibility, density_finding, plausibility
from afb_dag.mass.host import Host
from afb_dag.mass.inertia import round_to
from afb_dag.mass.pieces import nominal, quantities, summarise
from afb_dag.model.claims import Claim
from afb_dag.model.errors import CheckError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import BodyMass, Inertial, Piece, Quantity
from afb_dag.model.plain import to_plain

WEIGH_IT = "Weigh it, and write `mass: {kg: ..., uncertainty_kg: ..., method: measured, evidence: FILE}` in item.yaml."
HEAVIER_THAN_MATERIAL = 1.5
"""A stated mass this many times the heaviest that its material allows gives a warning."""


def body_mass(
    host: Host, pieces: Sequence[Piece], item_files: Files, configuration: str = "", rigid: bool = True
) -> BodyMass:
    inertial, uncertainty = summarise(pieces)
    for fault in admissibility(inertial, host.place):
        raise CheckError(fault.code, fault.message, fault.remedy)
    inputs = quantities(pieces)
    values: dict[str, Any] = {
        **to_plain(inertial),
        "uncertainty": to_plain(uncertainty),
        "inputs": {each.name: _input(each) for each in inputs},
        "pieces": {f"{at + 1} {piece.name}": _piece(piece) for at, piece in enumerate(pieces)},
        "surface": host.signature,
    }
    if host.repaired.claims:
        values["repairs"] = [claim.id for claim in host.repaired.claims]
    if host.rescale.applies:
        values["rescale"] = {"policy": host.rescale.policy or "keep_density", "volume_ratio": host.rescale.volume_ratio}
    if not rigid:
        values["dynamics"] = "not claimed: the contents can move, so these values hold only upright and at rest"
    low, high = uncertainty.mass_range_kg
    summary = f"{inertial.mass_kg:.6g} kg" + (f" ({low:.6g} to {high:.6g})" if low < high else "")
    summary += f", {pieces[0].distribution}" if len(pieces) == 1 else f" in {len(pieces)} pieces"
    claim = Claim(
        "mass",
        f"{host.body.name}@{configuration}" if configuration else host.body.name,
        summary + ("" if rigid else "; dynamics not claimed"),
        " + ".join(sorted({each.method for each in inputs})),
        values,
        host.repaired.geometry_checksum,
        bind_evidence(dict.fromkeys(name for each in inputs for name in each.evidence), item_files),
        _obstacle(inputs),
    )
    return BodyMass(inertial, claim, tuple(pieces), rigid)


def with_faults(mass: BodyMass, findings: Sequence[Finding]) -> BodyMass:
    """Values that fail a check cannot be approved."""
    errors = [finding for finding in findings if finding.severity == "error"]
    return (
        replace(mass, claim=replace(mass.claim, obstacle=f"{errors[0].message} {errors[0].remedy}")) if errors else mass
    )


def mass_findings(host: Host, mass: BodyMass) -> tuple[Finding, ...]:
    """Whether the values can belong to this geometry. Matter that fills its own solid needs no test of its tensor."""
    pieces, inertial = mass.pieces, mass.inertial
    if {each.method for each in quantities(pieces)} <= {PRIOR, SOURCE_FILE}:
        return ()
    if len(pieces) > 1:
        return _distinct(
            [*_piece_densities(host, pieces), *_errors(plausibility(inertial, host.hull, host.place, host.limits))]
        )
    placed = pieces[0].volume_m3 == 0 or "stated" in pieces[0].distribution
    shape = plausibility(inertial, host.hull, host.place, host.limits) if placed else ()
    density = _density(host, inertial, pieces[0].volume_m3 or (host.filled.mass_kg if host.repaired.solid else 0.0))
    return (*density, *(each for each in shape if not each.code.startswith("density")))


def _density(host: Host, inertial: Inertial, volume_m3: float) -> Iterator[Finding]:
    outline = host.repaired.solid.mesh if volume_m3 and host.repaired.solid else host.hull
    finding = density_finding(inertial.mass_kg, outline, host.place, host.limits, volume_m3)
    if finding and finding.code == "density_too_high" and host.repaired.claims:
        # A repair chose this volume, as for a thickened sheet, so only the hull can prove the mass wrong.
        bound = density_finding(inertial.mass_kg, host.hull, host.place, host.limits)
        if not bound or bound.severity != "error":
            finding = replace(finding, code="density_unusual", severity="warning")
    if finding:
        yield finding
    elif host.material_name and volume_m3 and not host.part_materials:
        material = host.material()
        heaviest = material.prior("density_kg_m3").span[2] * volume_m3
        if inertial.mass_kg > HEAVIER_THAN_MATERIAL * heaviest:
            yield Finding(
                "mass_exceeds_material",
                "warning",
                f"{inertial.mass_kg:.4g} kg is stated for {host.place}, but in solid {material.name} it would weigh "
                f"at most {heaviest:.4g} kg.",
                "Check the mass, the material and the unit of the source.",
                place=host.place,
            )


def _piece_densities(host: Host, pieces: Sequence[Piece]) -> Iterator[Finding]:
    for piece in pieces:
        place = f"the piece `{piece.name}` of {host.place}"
        if piece.volume_m3 and (
            found := density_finding(nominal(piece.terms), host.hull, place, host.limits, piece.volume_m3)
        ):
            yield found


def _errors(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def _distinct(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The first of each code."""
    return tuple({finding.code: finding for finding in reversed(findings)}.values())[::-1]


def _input(quantity: Quantity) -> Mapping[str, object]:
    low, value, high = round_to(np.array(quantity.span), quantity.span[1]).tolist()
    return {"value": value, "range": [low, high], "method": quantity.method} | (
        {"source": quantity.source} if quantity.source else {}
    )


def _piece(piece: Piece) -> Mapping[str, object]:
    mass_kg = nominal(piece.terms)
    entry = {"distribution": piece.distribution, "mass_kg": float(round_to(mass_kg, mass_kg))}
    return entry | ({"volume_m3": float(round_to(piece.volume_m3, piece.volume_m3))} if piece.volume_m3 else {})


def _obstacle(inputs: Sequence[Quantity]) -> str:
    priors = [each.name.split(".")[1] for each in inputs if each.method == PRIOR]
    if priors and len(priors) == len(inputs):
        return f"The mass is only a prior (material: {', '.join(priors)}). {WEIGH_IT}"
    if priors:
        remedy = "Give each such piece a measured `kg` or `density_kg_m3`."
        return f"The mass rests in part on the prior density of {' and '.join(priors)}. {remedy}"
    if any(each.method == SOURCE_FILE for each in inputs):
        return (
            f"The source file does not say how its masses were obtained. {WEIGH_IT} Or vouch for them with "
            "`mass: {from_source: true, uncertainty_percent: ..., method: manufacturer_specification, evidence: FILE}`."
        )
    lacks = dict.fromkeys(f"`{key}`" for each in inputs for key in each.lacks)
    if not lacks:
        return ""
    methods = " The method must be measured, manufacturer_specification or computed_from_measured_density."
    return f"Give {', '.join(lacks)} in item.yaml." + (
        methods if any(key.endswith(".method`") for key in lacks) else ""
    )
