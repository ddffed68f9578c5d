"""Which contact values each collision shape takes."""

from collections.abc import Mapping, Sequence

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import body_surface, sample_surface
from afb_dag.model.arrays import Ints
from afb_dag.model.colliders import Collider
from afb_dag.model.materials import Contact, MaterialRecord
from afb_dag.model.scene import Body, Scene
from afb_dag.model.shapes import Convex

_SAMPLES_PER_SHAPE = 64
Shapes = Mapping[str, tuple[tuple[Convex, Contact], ...]]
"""Each body's collision shapes with their contact values."""


def assign_contacts(scene: Scene, colliders: Mapping[str, Collider], materials: MaterialRecord) -> Shapes:
    """A shape takes the values of the part that most of its surface is nearest to."""
    return {body.name: _assign(body, colliders[body.name].shapes, materials) for body in scene.bodies if body.parts}


def _assign(body: Body, shapes: tuple[Convex, ...], materials: MaterialRecord) -> tuple[tuple[Convex, Contact], ...]:
    contacts = [materials.parts.get(part.name, materials.bodies[body.name]) for part in body.parts]
    votes = contact_votes(body, shapes, contacts)
    return tuple((shape, contacts[int(row.argmax())]) for shape, row in zip(shapes, votes, strict=True))


def contact_votes(body: Body, shapes: Sequence[Convex], contacts: Sequence[Contact]) -> Ints:
    """For each shape, how many points of its surface are nearest to each part.

    `contacts` are those of the parts. Parts that share one give their votes to the first of them.
    """
    votes = np.zeros((len(shapes), len(contacts)), np.int64)
    if all(contact == contacts[0] for contact in contacts):
        votes[:, 0] = _SAMPLES_PER_SHAPE
        return votes

    # Imported late: libigl would add a fifth of a second to the rebuild of every item that has one material.
    from afb_dag.geometry.distance import MeshQueries

    queries = MeshQueries(body_surface(body))
    face_contacts = np.repeat([contacts.index(c) for c in contacts], [len(part.mesh.faces) for part in body.parts])
    for row, shape in zip(votes, shapes, strict=True):
        points, _ = sample_surface(convex_mesh(shape), _SAMPLES_PER_SHAPE)
        row += np.bincount(face_contacts[queries.closest(points)[1]], minlength=len(contacts))
    return votes
