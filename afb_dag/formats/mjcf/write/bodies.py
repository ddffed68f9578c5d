"""The body tree, with each body's pose and mass."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.mjcf.naming import Names
from afb_dag.geometry.frames import frame, quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import exported_inertial
from afb_dag.model.joints import Mechanism
from afb_dag.model.markup import add
from afb_dag.model.mass import BodyMass, Inertial
from afb_dag.model.scene import Body, Scene
from afb_dag.physics.mass.inertia import combine, principal_axes, transform_inertial

FAR_ORIGIN_GYRATIONS = 4.0
"""An origin this many radii of gyration from a principal axis is too far for a free joint. Drops fail from six."""
TRIANGLE_MARGIN = 1e-10
"""The share by which moments stay inside the triangle inequality: more than the rounding of the written digits."""


def add_bodies(
    world: Element, names: Names, scene: Scene, mechanism: Mechanism, masses: Mapping[str, BodyMass]
) -> dict[str, Element]:
    """Nest each body in its parent, and return their elements. A body that is no joint's child floats."""
    poses = {body.name: body.item_from_body for body in scene.bodies}
    roots = {body.name: body.name for body in scene.bodies}
    for joint in mechanism.joints:
        roots[joint.child] = roots[joint.parent] if joint.parent else ""
    elements = {}
    for body in scene.bodies:
        if roots[body.name] == body.name:
            tree = [member for member in scene.bodies if roots[member.name] == body.name]
            elements[body.name] = _add_floating(world, names, body, _combined(tree, masses))
    for joint in mechanism.joints:
        parent, pose = (elements[joint.parent], poses[joint.parent]) if joint.parent else (world, np.eye(4))
        elements[joint.child] = _add_body(parent, names.bodies[joint.child], np.linalg.inv(pose) @ poses[joint.child])
    for name, element in elements.items():
        _add_inertial(element, exported_inertial(masses, name))
    return elements


def _add_body(parent: Element, name: str, parent_from_body: Floats) -> Element:
    turn = quaternion_from_rotation(parent_from_body[:3, :3])
    return add(parent, "body", name=name, pos=parent_from_body[:3, 3], quat=turn)


def _add_floating(world: Element, names: Names, body: Body, tree: Inertial) -> Element:
    """MuJoCo integrates a free joint at its body's origin, and gains energy when the mass is far from there.

    CAD parts often keep the origin of their assembly. Such a body is welded to a carrier at its centre of mass.
    """
    moments, axes = principal_axes(tree.inertia_kg_m2)
    distances = np.linalg.norm(np.cross(axes.T, tree.centre_m - body.item_from_body[:3, 3]), axis=1)
    if (tree.mass_kg * distances**2 > FAR_ORIGIN_GYRATIONS**2 * moments).any():
        carrier = _add_body(world, names.carrier(body.name), frame(position=tree.centre_m))
        add(carrier, "freejoint")
        return _add_body(carrier, names.bodies[body.name], frame(position=-tree.centre_m) @ body.item_from_body)
    element = _add_body(world, names.bodies[body.name], body.item_from_body)
    add(element, "freejoint")
    return element


def _combined(bodies: list[Body], masses: Mapping[str, BodyMass]) -> Inertial:
    return combine([transform_inertial(body.item_from_body, exported_inertial(masses, body.name)) for body in bodies])


def _add_inertial(body: Element, inertial: Inertial) -> None:
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    # A flat body is on the edge of the triangle inequality, which MuJoCo tests without any tolerance.
    moments = np.minimum(moments, (moments.sum() - moments) * (1 - TRIANGLE_MARGIN))
    turn = quaternion_from_rotation(axes)
    add(body, "inertial", pos=inertial.centre_m, quat=turn, mass=inertial.mass_kg, diaginertia=moments)
