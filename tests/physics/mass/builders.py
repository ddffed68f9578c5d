"""Small scenes with known solids, and the stages run on them as item.yaml would."""

import hashlib

import numpy as np
from manifold3d import Manifold

from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.files import Files
from afb_dag.model.results import uncached
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.materials import MaterialDefinition
from afb_dag.model.solids import RepairedMesh, Solid
from afb_dag.stages.mass_record import mass_record
from afb_dag.stages.material_record import material_record

SIDES = np.array([0.1, 0.2, 0.3])
MEASURED = {"method": "measured", "evidence": "scale.txt"}


def box(sides=SIDES, centre=(0, 0, 0)):
    return Manifold.cube(sides, center=True).translate(centre)


def cup():
    """0.1 m outside, standing on z = 0, with 10 mm walls and floor."""
    return box((0.1, 0.1, 0.1), (0, 0, 0.05)) - box((0.08, 0.08, 0.1), (0, 0, 0.06))


def mesh_of(manifold):
    mesh = manifold.to_mesh64()
    return Mesh(np.array(mesh.vert_properties), np.array(mesh.tri_verts, dtype=np.int64))


def box_tensor(mass, sides=SIDES):
    squares = np.square(sides)
    return np.diag(squares.sum() - squares) * mass / 12


def geometry(bodies, scale=1.0, inertials=None, frames=None):
    """The scene and the solids of {body: {part: manifold}}, or of one manifold."""
    bodies = {"body": {"mesh": bodies}} if isinstance(bodies, Manifold) else bodies
    item_from_authored = np.diag([*np.broadcast_to(scale, 3), 1.0])
    scene_bodies, repaired = [], {}
    for name, shapes in bodies.items():
        item_from_body = (frames or {}).get(name, np.eye(4))
        into_body = np.linalg.inv(item_from_body) @ item_from_authored
        parts = tuple(Part(part, transform_mesh(into_body, mesh_of(shape))) for part, shape in shapes.items())
        scene_bodies.append(Body(name, parts, item_from_body, inertial=(inertials or {}).get(name)))
        source = concatenate(part.mesh for part in parts)
        solid = transform_mesh(into_body, mesh_of(sum(shapes.values(), Manifold())))
        repaired[name] = RepairedMesh(source, hashlib.sha256(source.vertices.tobytes()).hexdigest(), Solid(solid))
    return Scene(tuple(scene_bodies), item_from_authored=item_from_authored), repaired


def _shared(item, materials):
    return {
        "profile": item.profile,
        "material": item.material,
        "body_materials": {name: body.material for name, body in item.bodies.items() if body.material},
        "parts": item.parts,
        "custom_materials": {name: MaterialDefinition(**values) for name, values in (materials or {}).items()},
    }


def run_mass(shapes, folder=".", materials=None, **keys):
    item = ItemManifest(**keys)
    return mass_record(
        *(shapes if isinstance(shapes, tuple) else geometry(shapes, item.scale)),
        Files(folder),
        uncached,
        mass=item.mass,
        body_masses={name: body.mass for name, body in item.bodies.items() if body.mass},
        on_rescale=item.on_rescale,
        configurations=item.configurations,
        mass_limits=item.acceptance.mass,
        **_shared(item, materials),
    )


def run_materials(shapes, folder=".", materials=None, **keys):
    item = ItemManifest(**keys)
    return material_record(
        *geometry(shapes),
        Files(folder),
        contact=item.contact,
        body_contacts={name: body.contact for name, body in item.bodies.items() if body.contact},
        nonvisual=item.nonvisual,
        tasks=item.tasks,
        **_shared(item, materials),
    )


def sole(result):
    return result.record.bodies["body"]


def codes(result):
    return {finding.code: finding.severity for finding in result.findings}
