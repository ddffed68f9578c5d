"""The stage for the contact and nonvisual branches of materials."""

from collections.abc import Iterator, Mapping

from afb_dag.model.bindings import combined_checksum
from afb_dag.model.claims import Claim
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.materials import (
    ContactSettings,
    MaterialDefinition,
    NonvisualProperties,
    NonvisualSettings,
    PartSettings,
)
from afb_dag.model.settings.tasks import Task
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.materials.contact import state_contact
from afb_dag.physics.materials.library import find_material
from afb_dag.physics.materials.nonvisual import Scope, property_claims, state_claims
from afb_dag.physics.materials.parts import by_body, by_part


def material_record(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    item_files: Files,
    *,
    profile: Profile,
    material: str | None,
    body_materials: Mapping[str, str],
    contact: ContactSettings | None,
    body_contacts: Mapping[str, ContactSettings],
    nonvisual: NonvisualSettings | None,
    parts: Mapping[str, PartSettings],
    custom_materials: Mapping[str, MaterialDefinition],
    tasks: Mapping[str, Task],
) -> Result[MaterialRecord]:
    """Friction and restitution for each body and part, and the thermal, acoustic and electrical properties."""
    item_material = find_material(material, custom_materials)
    settings = nonvisual or NonvisualSettings()
    names = by_body(body_materials, source_geometry)
    contacts = by_body(body_contacts, source_geometry)
    own = by_part(parts, source_geometry)
    whole = combined_checksum(mesh.geometry_checksum for mesh in repaired_mesh.values())
    bodies = {}
    part_contacts = {}
    scopes = {}
    for body in (body for body in source_geometry.bodies if body.parts):
        checksum = repaired_mesh[body.name].geometry_checksum
        of_body = find_material(names[body.name], custom_materials) if body.name in names else item_material
        pairing = contacts.get(body.name) or _inherited(contact, of_body == item_material)
        bodies[body.name] = state_contact(body.name, of_body, pairing, checksum, item_files, body.friction)
        for part in body.parts:
            given = own.get(part.name) or PartSettings()
            subject = f"part/{part.name}"
            of_part = find_material(given.material, custom_materials) if given.material else of_body
            if given.contact or of_part != of_body:
                stated = given.contact or _inherited(pairing, same_material=False)
                part_contacts[part.name] = state_contact(subject, of_part, stated, checksum, item_files)
            if given.nonvisual or of_part != item_material:
                properties = given.nonvisual or NonvisualProperties()
                scopes[subject] = Scope(subject, f"parts.{part.name}.nonvisual", of_part, properties, checksum)
            else:
                scopes["item"] = Scope("item", "nonvisual", item_material, settings, whole)

    sensors = {sensor for task in tasks.values() for sensor in task.sensors}
    claims = tuple(state_claims(settings, sensors, whole))
    claims += tuple(
        claim for scope in scopes.values() for claim in property_claims(scope, settings, sensors, item_files)
    )
    record = MaterialRecord(bodies, part_contacts, claims) if has_physics(profile) else MaterialRecord(nonvisual=claims)
    return Result(record, tuple(_sensor_findings(claims)), {"material": item_material.name}, _evidence(record))


def _inherited(settings: ContactSettings | None, same_material: bool) -> ContactSettings:
    """Coefficients belong to a material, so another material takes over only the pairing."""
    if settings is None or same_material:
        return settings or ContactSettings()
    return ContactSettings(against=settings.against, condition=settings.condition, model=settings.model)


def _sensor_findings(claims: tuple[Claim, ...]) -> Iterator[Finding]:
    for claim in claims:
        if claim.refusal and not claim.optional:
            message = f"A task declares a sensor whose model needs {claim.subject}, so the item cannot be released yet."
            yield Finding("sensor_model_incomplete", "warning", message, claim.refusal, place=claim.subject)


def _evidence(record: MaterialRecord) -> dict[str, object]:
    return {
        "contact": [each.claim for each in (*record.bodies.values(), *record.parts.values())],
        "nonvisual": record.nonvisual,
        "review_states": "evidence/review.json",
    }
