"""Collision geoms, and which of them touch."""

from itertools import product
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.mjcf.naming import Names
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import shape_name
from afb_dag.model.joints import Mechanism
from afb_dag.model.markup import add, numbers
from afb_dag.model.materials import Contact
from afb_dag.model.scene import Scene
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.contact_filter import filtered_pairs, jointed_contact_pairs
from afb_dag.physics.materials.assignment import Shapes

CONTACT_MAPPING = {
    "dynamic_friction": "The sliding friction of each collision geom.",
    "static_friction": "Lost: MuJoCo has one coefficient, so sliding starts at the dynamic one.",
    "restitution": "Lost: MuJoCo has no such coefficient. Contacts rebound as their solref makes them.",
    "combination": "Collision geoms have priority 1, so their values hold against any geom of the default priority. "
    "Between two items MuJoCo takes the greater friction, where USD proposes the average.",
}


def sliding_friction(contact: Contact) -> float:
    """The lower of the two coefficients, so that a grasp that holds in MuJoCo does not count on stiction."""
    return contact.dynamic_friction


def add_colliders(element: Element, assets: Element, names: Names, body: str, shapes: Shapes) -> None:
    for index, (shape, contact) in enumerate(shapes.get(body, ())):
        name = names.in_body(body, shape_name(index, shape))
        shared = {"name": name, "class_": names.in_item("collider"), "friction": sliding_friction(contact)}
        if isinstance(shape, Hull):
            # Nine digits give back the float32 that the USD holds.
            points = numbers(shape.vertices.astype(np.float32), digits=9)
            add(assets, "mesh", name=name, class_=names.in_item("collider"), vertex=points)
            add(element, "geom", **shared, type="mesh", mesh=name)
        else:
            position = shape.body_from_shape[:3, 3]
            turn = quaternion_from_rotation(shape.body_from_shape[:3, :3])
            add(element, "geom", **shared, type=shape.kind, size=shape.size_m, pos=position, quat=turn)


def add_contact_rules(root: Element, names: Names, scene: Scene, mechanism: Mechanism, shapes: Shapes) -> None:
    """MuJoCo drops contacts between a parent and its child unless the parent is welded to the world.

    Stating both the exclusions and the pairs makes the item act the same on a free base and on a fixed one.
    """
    rules = add(root, "contact")
    for first, second in filtered_pairs(scene, mechanism):
        add(rules, "exclude", body1=names.bodies[first], body2=names.bodies[second])
    for bodies in jointed_contact_pairs(scene, mechanism):
        geoms = [
            [(names.in_body(body, shape_name(i, shape)), contact) for i, (shape, contact) in enumerate(shapes[body])]
            for body in bodies
        ]
        for (first, first_contact), (second, second_contact) in product(*geoms):
            friction = max(sliding_friction(first_contact), sliding_friction(second_contact))
            add(rules, "pair", class_=names.in_item("collider"), geom1=first, geom2=second, friction=(friction,) * 2)
