"""The physics-articulation manifest: every physical value of a package, with its standing and its conditions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.contacts import CONTACT_MAPPING
from afb_dag.formats.usd.write.masses import variant_names
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Claim, Review
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import TOKEN_INERTIAL, mjcf_path, shape_kind
from afb_dag.model.mass import BodyMass
from afb_dag.model.materials import Contact
from afb_dag.model.plain import to_plain
from afb_dag.model.scene import Body
from afb_dag.model.settings.runtime import Runtime, Tuning, tuned_runtime
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.materials.contact import guessed_coefficients

FORMAT_VERSION = 1
Json = dict[str, object]


def physics_manifest(
    item: ExportedItem, repaired: Mapping[str, RepairedMesh], colliders: Mapping[str, Collider], review: Review
) -> Json:
    paths = PrimPaths.of(item.name, item.scene)
    mechanism = item.exported_mechanism
    claims = {claim.subject: claim for claim in mechanism.claims}
    articulation = {
        kind: [to_plain(member) | _standing(claims.get(member.name), review) for member in getattr(mechanism, kind)]
        for kind in ("joints", "latches", "loops", "tendons")
    }
    return {
        "format_version": FORMAT_VERSION,
        "item": item.name,
        "units": "metres, kilograms, radians and seconds; Z up",
        "conversion": item.scene.conversion,
        "bodies": {
            item.names[body.name]: {
                "prim": paths.body(body.name),
                "item_from_body": body.item_from_body,
                "geometry_checksum": repaired[body.name].geometry_checksum if body.name in repaired else None,
                **(_physics(item, body, colliders.get(body.name), review) if item.shapes else {}),
            }
            for body in item.scene.bodies
        },
        "configurations": {
            name: {
                "variant": variant_names(item.mass)[name],
                "mjcf": mjcf_path(item.name, name),
                "masses": {item.names[body]: _mass(mass, review) for body, mass in masses.items()},
            }
            for name, masses in item.mass.configurations.items()
        },
        "constraints": {"articulation": articulation | {"filtered_pairs": item.filtered}},
        "pending_claims": [claim.id for claim in review.pending],
    }


def simulation_manifest(item: str, runtime_name: str, runtime: Runtime, tuning: Sequence[Tuning]) -> Json:
    return {
        "mjcf": mjcf_path(item),
        "runtime": {"name": runtime_name, "settings": tuned_runtime(runtime, tuning)},
        "tuning": [hypothesis.model_dump(mode="json", exclude_defaults=True) for hypothesis in tuning],
        "contact_mapping": CONTACT_MAPPING,
    }


def validation_manifest(scenarios: Any) -> Json:
    """Each scenario's outcome with the conditions that it holds under, from the evidence of `scenarios`."""
    evidence = to_plain(scenarios) or {}
    keys = ("name", "body", "tasks", "outcome", "context", "initial_qpos")
    return {
        "scenarios": [{key: run[key] for key in keys} for run in evidence.get("scenarios", ())],
        "contexts": evidence.get("contexts", {}),
    }


def _physics(item: ExportedItem, body: Body, collider: Collider | None, review: Review) -> Json:
    stated = item.mass.bodies.get(body.name)
    entry: Json = {"mass": _mass(stated, review) if stated else to_plain(TOKEN_INERTIAL) | {"method": "token"}}
    if collider:
        entry["collider"] = {
            "method": collider.method,
            "tolerance_m": collider.tolerance_m,
            "shapes": Counter(map(shape_kind, collider.shapes)),
            "regions": [region.name for region in collider.regions],
            "kept_clear": len(collider.keep_clear),
        }
        contacts = {contact.claim.id: contact for _, contact in item.shapes[body.name]}
        entry["contacts"] = [_contact(contact, review) for contact in contacts.values()]
    return entry


def _contact(contact: Contact, review: Review) -> Json:
    return {**to_plain(contact), **_standing(contact.claim, review), "model_estimated": guessed_coefficients(contact)}


def _mass(mass: BodyMass, review: Review) -> Json:
    return {**to_plain(mass.inertial), **_standing(mass.claim, review), "dynamics_claimed": mass.rigid}


def _standing(claim: Claim | None, review: Review) -> Json:
    return {"claim": claim.id, "method": claim.method, "approved": claim.id in review.accepted} if claim else {}
