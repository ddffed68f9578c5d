"""From a body's pieces to the claim that states its mass, and the findings on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afb_dag.model.bindings import bind_evidence
from afb_dag.model.claim_values import MassInput, MassPiece, MassRescale, MassSpread, MassValues
from afb_dag.model.claims import Claim
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import BodyMass, Piece, Quantity
from afb_dag.model.plain import to_plain
from afb_dag.physics.mass.amounts import PRIOR, SOURCE_FILE
from afb_dag.physics.mass.checks import density_finding, distribution_finding, require_admissible, solid_density_finding
from afb_dag.physics.mass.inertia import round_to
from afb_dag.physics.mass.link import RigidLink
from afb_dag.physics.mass.pieces import nominal, quantities, summarise

WEIGH_IT = "Weigh it, and write `mass: {kg: ..., uncertainty_kg: ..., method: measured, evidence: FILE}` in item.yaml."
LOOSE_CONTENTS = "not claimed: the contents can move, so these values hold only upright and at rest"
HEAVIER_THAN_MATERIAL = 1.5
"""A stated mass this many times the heaviest that its material allows gives a warning."""


def body_mass(
    link: RigidLink, pieces: Sequence[Piece], item_files: Files, configuration: str = "", rigid: bool = True
) -> BodyMass:
    inertial, uncertainty = summarise(pieces)
    require_admissible(inertial, link.place)
    inputs = quantities(pieces)
    rescale = MassRescale(link.rescale.policy or "keep_density", link.rescale.volume_ratio)
    values = MassValues(
        **to_plain(inertial),
        uncertainty=MassSpread(**to_plain(uncertainty)),
        inputs={each.name: _input(each) for each in inputs},
        pieces={f"{at + 1} {piece.name}": _piece(piece) for at, piece in enumerate(pieces)},
        surface=link.signature,
        repairs=tuple(claim.id for claim in link.repaired.claims) or None,
        rescale=rescale if link.rescale.applies else None,
        dynamics=None if rigid else LOOSE_CONTENTS,
    )
    low, high = uncertainty.mass_range_kg
    summary = f"{inertial.mass_kg:.6g} kg" + (f" ({low:.6g} to {high:.6g})" if low < high else "")
    summary += f", {pieces[0].distribution}" if len(pieces) == 1 else f" in {len(pieces)} pieces"
    claim = Claim(
        "mass",
        f"{link.body.name}@{configuration}" if configuration else link.body.name,
        summary + ("" if rigid else "; dynamics not claimed"),
        " + ".join(sorted({each.method for each in inputs})),
        to_plain(values),
        link.repaired.geometry_checksum,
        bind_evidence(dict.fromkeys(name for each in inputs for name in each.evidence), item_files),
        _refusal(inputs),
    )
    return BodyMass(inertial, claim, tuple(pieces), rigid)


def with_faults(mass: BodyMass, findings: Sequence[Finding]) -> BodyMass:
    """Values that fail a check cannot be approved."""
    for finding in findings:
        if finding.severity == "error":
            return replace(mass, claim=replace(mass.claim, refusal=f"{finding.message} {finding.remedy}"))
    return mass


def mass_findings(link: RigidLink, mass: BodyMass) -> tuple[Finding, ...]:
    """Whether stated values can belong to this geometry. Matter that fills the solid needs no test of its tensor."""
    pieces = mass.pieces
    inertial = mass.inertial
    found = []
    if {each.method for each in quantities(pieces)} <= {PRIOR, SOURCE_FILE}:
        return ()
    if len(pieces) == 1:
        found.append(_density(link, inertial.mass_kg, pieces[0].volume_m3) or _against_material(link, pieces[0]))
    else:
        for piece in (piece for piece in pieces if piece.volume_m3):
            place = f"the piece `{piece.name}` of {link.place}"
            found.append(solid_density_finding(nominal(piece.terms), piece.volume_m3, place, link.limits))
        if not any(found):
            found.append(density_finding(inertial.mass_kg, link.hull, link.place, link.limits))
    if any(piece.placed for piece in pieces):
        found.append(distribution_finding(inertial, link.hull, link.place, link.limits))
    return tuple(filter(None, found))


def _density(link: RigidLink, mass_kg: float, volume_m3: float) -> Finding | None:
    """Only the hull can prove a mass too high where a repair chose the volume, or the matter need not fill it."""
    if not volume_m3:
        return density_finding(mass_kg, link.hull, link.place, link.limits)
    finding = solid_density_finding(mass_kg, volume_m3, link.place, link.limits)
    if finding and finding.code == "density_too_high" and link.repaired.claims:
        bound = density_finding(mass_kg, link.hull, link.place, link.limits)
        if not bound or bound.severity != "error":
            return replace(finding, code="density_unusual", severity="warning")
    return finding


def _against_material(link: RigidLink, piece: Piece) -> Finding | None:
    if not link.material_name or link.part_materials or not piece.volume_m3:
        return None
    material = link.material()
    mass_kg = nominal(piece.terms)
    heaviest = material.prior("density_kg_m3").span[2] * piece.volume_m3
    if mass_kg <= HEAVIER_THAN_MATERIAL * heaviest:
        return None
    return Finding(
        "mass_exceeds_material",
        "warning",
        f"{mass_kg:.4g} kg is stated for {link.place}, but in {material.name} it weighs at most {heaviest:.4g} kg.",
        "Check the mass, the material and the unit of the source.",
        place=link.place,
    )


def _input(quantity: Quantity) -> MassInput:
    low, value, high = round_to(np.array(quantity.span), quantity.span[1]).tolist()
    return MassInput(value, (low, high), quantity.method, quantity.source or None)


def _piece(piece: Piece) -> MassPiece:
    mass_kg = nominal(piece.terms)
    volume_m3 = float(round_to(piece.volume_m3, piece.volume_m3)) if piece.volume_m3 else None
    return MassPiece(piece.distribution, float(round_to(mass_kg, mass_kg)), volume_m3)


def _refusal(inputs: Sequence[Quantity]) -> str:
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
