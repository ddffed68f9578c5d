"""Colliders, masses and an MJCF for a small mechanism, without the rest of a build."""

from dataclasses import replace

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.geometry.meshes import body_surface
from afb_dag.model.claims import Claim
from afb_dag.model.colliders import Collider
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.materials import Contact, MaterialRecord
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.clearance import clear_passages
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.sweep import Sweeper
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.mass.inertia import with_mass
from afb_dag.physics.mass.integrate import enclosed

CLAIM = Claim("mass", "example", "An example.", "example", {}, "")


def surfaces_of(scene):
    return {body.name: body_surface(body) for body in scene.bodies}


def swept(scene, mechanism):
    sweep = Sweeper(Linkage(scene, mechanism), surfaces_of(scene), JointThresholds()).from_rest()
    return replace(mechanism, passages=sweep.passages, filtered_pairs=tuple(sweep.filtered_pairs))


def masses_of(scene, density=600.0):
    unit_density = {name: enclosed(mesh) for name, mesh in surfaces_of(scene).items()}
    return MassRecord(
        {name: BodyMass(with_mass(one, density * one.mass_kg), CLAIM) for name, one in unit_density.items()}
    )


def single_hulls(scene):
    return {name: Collider((Hull(mesh.vertices),), "hull", 0.01) for name, mesh in surfaces_of(scene).items()}


def model_of(scene, mechanism, colliders=None):
    contacts = MaterialRecord({body.name: Contact(0.5, 0.5, 0.0, CLAIM) for body in scene.bodies})
    physics = ItemPhysics(scene, {}, mechanism, colliders or single_hulls(scene), masses_of(scene), contacts)
    return write_mjcf(ExportedItem.of("item", physics), SimulationSettings())


def clear_colliders(scene, mechanism, requests, memo):
    colliders = {name: memo(build_collider, request) for name, request in requests.items()}
    return clear_passages(scene, mechanism, requests, colliders, memo)
