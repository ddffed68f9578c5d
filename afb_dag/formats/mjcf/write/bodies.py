"""The body tree, with each body's pose and mass."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import MECHANISM
from afb_dag.formats.mjcf.write.fittings import Stated
from afb_dag.formats.multibody.joints import series_frames
from afb_dag.geometry.frames import frame, quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import exported_inertial
from afb_dag.model.markup import add, set_attributes
from afb_dag.model.mass import BodyMass, Inertial
from afb_dag.model.scene import Body
from afb_dag.physics.articulation.kinematics import roots
from afb_dag.physics.mass.inertia import combine, principal_axes, transform_inertial

FAR_ORIGIN_GYRATIONS = 4.0
"""An origin this many radii of gyration from a principal axis is too far for a free joint. Drops fail from six."""
TRIANGLE_MARGIN = 1e-10
"""The share by which moments stay inside the triangle inequality: more than the rounding of the written digits."""


def add_bodies(world: Element, names: Names, item: ExportedItem, stated: Stated) -> dict[str, Element]:
    """Nest each body in its parent, and return their elements. A body that is no joint's child floats."""
    scene = item.scene
    masses = item.mass.bodies
    poses = {body.name: body.item_from_body for body in scene.bodies}
    tops = roots(scene, item.mechanism)
    # A source that keeps its own options keeps its own bodies too. Frames would weigh a little, and drag in a fluid.
    frames = series_frames(scene, item.mechanism.joints) - masses.keys() if stated.of("option") else set()
    elements = {}
    for body in scene.bodies:
        if tops[body.name] == body.name:
            tree = [member for member in scene.bodies if tops[member.name] == body.name]
            elements[body.name] = _add_floating(world, names, body, _combined(tree, masses), stated)
    for joint in item.mechanism.joints:
        parent, pose = (elements[joint.parent], poses[joint.parent]) if joint.parent else (world, np.eye(4))
        name = names.bodies[joint.child]
        if joint.parent in frames:
            elements[joint.child] = set_attributes(parent, name=name)
        else:
            elements[joint.child] = _add_body(parent, name, np.linalg.inv(pose) @ poses[joint.child])
    for name, element in elements.items():
        if name not in frames:
            element.attrib |= stated.bodies.get(names.bodies[name], {})
            _add_inertial(element, exported_inertial(masses, name))
    return elements


def _add_body(parent: Element, name: str, parent_from_body: Floats) -> Element:
    turn = quaternion_from_rotation(parent_from_body[:3, :3])
    return add(parent, "body", name=name, pos=parent_from_body[:3, 3], quat=turn)


def _add_floating(world: Element, names: Names, body: Body, tree: Inertial, stated: Stated) -> Element:
    """MuJoCo integrates a free joint at its body's origin, and gains energy when the mass is far from there.

    CAD parts often keep the origin of their assembly. Such a body is welded to a carrier at its centre of mass.
    """
    moments, axes = principal_axes(tree.inertia_kg_m2)
    distances = np.linalg.norm(np.cross(axes.T, tree.centre_m - body.item_from_body[:3, 3]), axis=1)
    own = stated.free_joints.get(names.bodies[body.name], {})
    if (tree.mass_kg * distances**2 > FAR_ORIGIN_GYRATIONS**2 * moments).any():
        carrier = _add_body(world, names.carrier(body.name), frame(position=tree.centre_m))
        _add_free_joint(carrier, names, own)
        return _add_body(carrier, names.bodies[body.name], frame(position=-tree.centre_m) @ body.item_from_body)
    element = _add_body(world, names.bodies[body.name], body.item_from_body)
    _add_free_joint(element, names, own)
    return element


def _add_free_joint(body: Element, names: Names, own: Mapping[str, str]) -> None:
    """No default reaches a `<freejoint>`, but it has no attribute other than its name."""
    if own.keys() <= {"name"}:
        add(body, "freejoint", **own)
    else:
        joint = add(body, "joint", type="free", class_=names.in_item(MECHANISM), damping=0, armature=0, frictionloss=0)
        joint.attrib |= own


def _combined(bodies: list[Body], masses: Mapping[str, BodyMass]) -> Inertial:
    return combine([transform_inertial(body.item_from_body, exported_inertial(masses, body.name)) for body in bodies])


def _add_inertial(body: Element, inertial: Inertial) -> None:
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    # A flat body is on the edge of the triangle inequality, which MuJoCo tests without any tolerance.
    moments = np.minimum(moments, (moments.sum() - moments) * (1 - TRIANGLE_MARGIN))
    turn = quaternion_from_rotation(axes)
    add(body, "inertial", pos=inertial.centre_m, quat=turn, mass=inertial.mass_kg, diaginertia=moments)
