"""Collision geoms, and which of them touch."""

from itertools import product
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import COLLIDER, STATED
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import shape_kind, shape_name
from afb_dag.model.joints import Mechanism
from afb_dag.model.markup import add, numbers
from afb_dag.model.materials import Contact
from afb_dag.model.scene import Scene
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.articulation.contact_filter import filtered_pairs, jointed_contact_pairs
from afb_dag.physics.materials.assignment import Shapes

CONTACT_MAPPING = {
    "dynamic_friction": "The sliding friction of each collision geom.",
    "static_friction": "Lost: MuJoCo has one coefficient, so sliding starts at the dynamic one.",
    "restitution": "Lost: MuJoCo has no such coefficient. Contacts rebound as their solref makes them.",
    "combination": "A friction that the item states has priority 1, so it holds against any geom of the default "
    "priority. A prior has priority 0. Between equal priorities MuJoCo takes the greater friction.",
}
CYLINDER_SIDES = 64
"""A prism of this many sides is within 0.13% of its radius from the cylinder."""


def sliding_friction(contact: Contact) -> float:
    """The lower of the two coefficients, so that a grasp that holds in MuJoCo does not count on stiction."""
    return contact.dynamic_friction


def bodies_with_faceted_cylinders(item: ExportedItem) -> set[str]:
    """MJX refuses a model in which a cylinder can touch a box or a hull, so such a cylinder is written as a hull."""
    kinds = {body: {shape_kind(shape) for shape, _ in members} for body, members in item.shapes.items()}
    faceted = {body for body in kinds if "cylinder" in kinds[body]} if item.portable else set()
    filtered = set(filtered_pairs(item.scene, item.mechanism)) if faceted else set()
    # A cylinder on another body counts too, since it may become a hull itself.
    edged = [body for body in kinds if kinds[body] & {"box", "hull", "cylinder"}]
    return {a for a in faceted if any(a != b and (min(a, b), max(a, b)) not in filtered for b in edged)}


def as_faceted(shape: Convex) -> Convex:
    return Hull(convex_points(shape, CYLINDER_SIDES)) if shape_kind(shape) == "cylinder" else shape


def add_colliders(
    element: Element, assets: Element, names: Names, body: str, shapes: Shapes, faceted: bool
) -> list[Element]:
    geoms = []
    for index, (exact, contact) in enumerate(shapes.get(body, ())):
        name = names.in_body(body, shape_name(index, exact))
        style = names.in_item(COLLIDER if contact.friction_is_prior else STATED)
        shared = {"name": name, "class_": style, "friction": sliding_friction(contact)}
        shape = as_faceted(exact) if faceted else exact
        if isinstance(shape, Hull):
            # Nine digits give back the float32 that the USD holds.
            points = numbers(shape.vertices.astype(np.float32), digits=9)
            add(assets, "mesh", name=name, class_=names.in_item(COLLIDER), vertex=points)
            geoms.append(add(element, "geom", **shared, type="mesh", mesh=name))
        else:
            position = shape.body_from_shape[:3, 3]
            turn = quaternion_from_rotation(shape.body_from_shape[:3, :3])
            geoms.append(add(element, "geom", **shared, type=shape.kind, size=shape.size_m, pos=position, quat=turn))
    return geoms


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
            add(rules, "pair", class_=names.in_item(COLLIDER), geom1=first, geom2=second, friction=(friction,) * 2)
