"""The stage that gives every body a mass, a centre and an inertia."""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.names import identifier, unique_identifiers
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Figure, Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import OnRescale, Profile
from afb_dag.model.settings.mass import Configuration, MassLimits, MassSettings
from afb_dag.model.settings.materials import MaterialDefinition, PartSettings
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.mass.allocation import Allocation, add_contents, allocate
from afb_dag.physics.mass.amounts import PRIOR, Rescale
from afb_dag.physics.mass.link import RigidLink
from afb_dag.physics.mass.source_values import lost_mass_warnings
from afb_dag.physics.mass.statement import body_mass, mass_findings, with_faults
from afb_dag.physics.materials.parts import by_body, by_part


def mass_record(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    item_files: Files,
    memo: Memo,
    *,
    profile: Profile,
    mass: MassSettings | None,
    body_masses: Mapping[str, MassSettings],
    on_rescale: OnRescale | None,
    configurations: Mapping[str, Configuration],
    material: str | None,
    body_materials: Mapping[str, str],
    parts: Mapping[str, PartSettings],
    custom_materials: Mapping[str, MaterialDefinition],
    mass_limits: MassLimits,
) -> Result[MassRecord]:
    """Each body's mass, centre and inertia with their uncertainty, from the solid and never from the collider."""
    if not has_physics(profile):
        return Result(MassRecord())
    rescale = Rescale(source_geometry.item_from_authored, on_rescale)
    materials = by_body(body_materials, source_geometry)
    own = by_part(parts, source_geometry)
    links = []
    for body in source_geometry.bodies:
        if body.parts:
            differing = {p.name: name for p in body.parts if p.name in own and (name := own[p.name].material)}
            named = materials.get(body.name, material)
            outranked = body.default_density and (named or differing or (mass and not mass.from_source))
            links.append(
                RigidLink(
                    replace(body, inertial=None) if outranked else body,
                    repaired_mesh[body.name],
                    named,
                    differing,
                    custom_materials,
                    rescale,
                    mass_limits,
                    memo,
                )
            )

    allocations = {
        each.link.body.name: each
        for each in allocate(links, mass or MassSettings(), by_body(body_masses, source_geometry))
    }
    bodies = {}
    findings = []
    for name, allocation in allocations.items():
        stated = body_mass(allocation.link, allocation.pieces, item_files)
        found = mass_findings(allocation.link, stated)
        bodies[name] = with_faults(stated, found)
        findings += [*allocation.findings, *found]
    if mass is None:
        findings += lost_mass_warnings(source_geometry, sum(body.inertial.mass_kg for body in bodies.values()))
    configured = {}
    for name, configuration in zip(unique_identifiers(configurations), configurations.values(), strict=True):
        configured[name], found = _configure(name, configuration, allocations, item_files)
        findings += [finding for finding in found if finding not in findings]
    record = MassRecord(bodies, configured)
    return Result(record, tuple(findings), _figures(bodies), _evidence(record))


def _configure(
    name: str, configuration: Configuration, allocations: Mapping[str, Allocation], item_files: Files
) -> tuple[dict[str, BodyMass], tuple[Finding, ...]]:
    if not configuration.inserts and configuration.fill is None:
        return {}, ()
    body = identifier(configuration.body) if configuration.body else next(iter(allocations))
    if body not in allocations or (configuration.body is None and len(allocations) > 1):
        raise InputError(
            "unknown_body",
            f"`configurations.{name}.body` must name the body that holds the contents.",
            f"The bodies are {', '.join(allocations)}.",
        )
    base = allocations[body]
    state = configuration.fill.state if configuration.fill else "fixed"
    stated = body_mass(base.link, add_contents(base, name, configuration), item_files, name, state == "fixed")
    findings = mass_findings(base.link, stated)
    if not stated.rigid:
        message = (
            f"The {state} contents of the configuration {name} can move, so its mass properties hold only upright "
            "and at rest, and its dynamics are not claimed."
        )
        findings += (Finding("dynamics_not_claimed", "info", message, place=name),)
    return {body: with_faults(stated, findings)}, findings


def _figures(bodies: Mapping[str, BodyMass]) -> dict[str, Figure]:
    methods = sorted({method for body in bodies.values() for method in body.claim.method.split(" + ")})
    total = sum(body.inertial.mass_kg for body in bodies.values())
    return {"mass_kg": float(f"{total:.10g}"), "mass_method": " + ".join(methods), "mass_guessed": PRIOR in methods}


def _evidence(record: MassRecord) -> dict[str, object]:
    return {
        "frame": "each body's own; the tensor is about the centre of mass",
        "uncertainty": "interval bounds, to first order, given the stated distribution",
        "bodies": {name: body.claim for name, body in record.bodies.items()},
        "configurations": {
            name: {body: mass.claim for body, mass in bodies.items()} for name, bodies in record.configurations.items()
        },
    }
