"""Collision shapes and their physics materials."""

from collections.abc import Iterable

import numpy as np
from pxr import Sdf

from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import (
    TYPES,
    apply,
    define_in_scope,
    over,
    place,
    put,
    put_triangles,
    put_typed,
    relate,
)
from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.shading import face_normals
from afb_dag.model.errors import CheckError
from afb_dag.model.exports import shape_name
from afb_dag.model.materials import Contact
from afb_dag.model.names import unique_identifiers
from afb_dag.model.shapes import Convex, Hull, Primitive
from afb_dag.physics.materials.assignment import Shapes
from afb_dag.physics.materials.contact import guessed_coefficients

_PRIM_TYPES = {"box": "Cube", "sphere": "Sphere", "cylinder": "Cylinder", "capsule": "Capsule"}


def write_colliders(opinions: Opinions, paths: PrimPaths, shapes: Shapes) -> None:
    """The shapes rest on their own measured error, so only their materials can be proposals."""
    contacts = {contact.claim.id: contact for members in shapes.values() for _, contact in members}
    materials = material_paths(paths, contacts.values())
    for claim_id, contact in contacts.items():
        _define_material(opinions.layer_for([contact.claim]), materials[claim_id], contact)
    for body, members in shapes.items():
        for index, (shape, contact) in enumerate(members):
            path = paths.collider(body, shape_name(index, shape))
            _define_shape(opinions.accepted, path, shape)
            # USD's parser misses a binding on the body, and a look displaces one without a purpose.
            bound = over(opinions.layer_for([contact.claim]), path)
            apply(bound, "MaterialBindingAPI")
            relate(bound, "material:binding:physics", [materials[contact.claim.id]])


def material_paths(paths: PrimPaths, contacts: Iterable[Contact]) -> dict[str, str]:
    """The physics material of each contact, by the id of its claim."""
    subjects = {contact.claim.id: contact.claim.subject for contact in contacts}
    names = unique_identifiers(paths.body_names.get(subject, subject) for subject in subjects.values())
    return dict(zip(subjects, map(paths.physics_material, names), strict=True))


def _define_material(layer: Sdf.Layer, path: str, contact: Contact) -> None:
    spec = define_in_scope(layer, path, "Material")
    apply(spec, "PhysicsMaterialAPI")
    coefficients = {
        "physics:staticFriction": contact.static_friction,
        "physics:dynamicFriction": contact.dynamic_friction,
        "physics:restitution": contact.restitution,
    }
    put(spec, coefficients)
    if guessed := guessed_coefficients(contact):
        spec.documentation = f"Model-estimated and not measured: {', '.join(guessed)}"


def _define_shape(layer: Sdf.Layer, path: str, shape: Convex) -> None:
    spec = define_in_scope(layer, path, "Mesh" if isinstance(shape, Hull) else _PRIM_TYPES[shape.kind])
    apply(spec, "PhysicsCollisionAPI")
    put(spec, {"purpose": "guide", "visibility": "invisible"})
    if isinstance(shape, Hull):
        _put_hull(spec, shape)
    else:
        _put_primitive(spec, shape)


def _put_hull(spec: Sdf.PrimSpec, hull: Hull) -> None:
    mesh = hull_mesh(hull.vertices.astype(np.float32))
    if not len(mesh.faces):
        message = f"The collider {spec.path} has no volume in float32, which USD and MuJoCo store."
        raise CheckError("collider_flat", message, "If the item is far from its origin, add `origin: bottom`.")
    apply(spec, "PhysicsMeshCollisionAPI")
    put(spec, {"physics:approximation": "convexHull"})
    put_triangles(spec, mesh)
    put_typed(spec, "normals", TYPES.Normal3fArray, face_normals(mesh).round(3)).SetInfo("interpolation", "uniform")


def _put_primitive(spec: Sdf.PrimSpec, shape: Primitive) -> None:
    if shape.kind == "box":
        put(spec, {"size": 2.0, "extent": np.array([[-1.0] * 3, [1.0] * 3])})
        place(spec, shape.body_from_shape, scale=np.array(shape.size_m))
        return
    radius, half_length = (*shape.size_m, 0.0)[:2]
    corner = np.array([radius, radius, half_length + (0.0 if shape.kind == "cylinder" else radius)])
    put(spec, {"radius": radius, "extent": np.array([-corner, corner])})
    if shape.kind != "sphere":
        put(spec, {"height": 2 * half_length, "axis": "Z"})
    place(spec, shape.body_from_shape)
