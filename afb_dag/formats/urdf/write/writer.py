"""An item as URDF. It shares the MJCF's visual mesh files."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.fitting_elements import fitting_element
from afb_dag.formats.urdf.write.contacts import (
    DRAKE_NAMESPACE,
    add_collisions,
    add_filters,
    add_link_contact,
    link_contact,
)
from afb_dag.formats.urdf.write.origins import add_origin
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import TOKEN_INERTIAL, Visual, exported_inertial
from afb_dag.model.joints import Joint
from afb_dag.model.markup import add, document
from afb_dag.model.mass import Inertial
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.kinematics import inverse, roots

UNSTATED_LIMIT = 1000.0
"""URDF demands an effort and a velocity limit, and planners read zero as "cannot move"."""
VISUALS_FOLDER = "../mjcf"


def write_urdf(item: ExportedItem, visuals: Sequence[Visual]) -> dict[str, bytes]:
    """The files of `urdf/`. Bullet welds a floating joint, so an item in several pieces also has a file for each."""
    text, files = urdf_document(item, item.names, visuals)
    files[f"{item.name}.urdf"] = text
    if len(separate := pieces(item)) > 1 and item.portable:
        for piece in separate:
            name = item.names[piece.scene.bodies[0].name]
            files[f"{item.name}.{name}.urdf"] = urdf_document(piece, item.names, visuals)[0]
    return files


def pieces(item: ExportedItem) -> list[ExportedItem]:
    """Each floating tree, and all that hangs on the world, as an item of its own."""
    groups: dict[str | None, set[str]] = {}
    for body, root in roots(item.scene, item.mechanism).items():
        groups.setdefault(root, set()).add(body)
    return [item.assembly(bodies) for bodies in groups.values()]


def link_frames(item: ExportedItem) -> dict[str | None, Floats]:
    """Each `link_from_body`. A link's frame is its joint's, and that of a root link is the item's."""
    frames: dict[str | None, Floats] = {None: np.eye(4)} | {body.name: np.eye(4) for body in item.scene.bodies}
    if item.portable:
        frames |= {body.name: body.item_from_body for body in item.scene.bodies}
    return frames | {joint.child: inverse(joint.child_from_joint) for joint in item.mechanism.joints}


def urdf_document(
    item: ExportedItem, names: Mapping[str, str], visuals: Sequence[Visual], visuals_folder: str = VISUALS_FOLDER
) -> tuple[bytes, dict[str, bytes]]:
    """The document, with links of these `names`, and its collision meshes by relative path."""
    robot, meshes = urdf_tree(item, names, visuals, visuals_folder)
    return ('<?xml version="1.0"?>\n' + document(robot)).encode(), meshes


def urdf_tree(
    item: ExportedItem, names: Mapping[str, str], visuals: Sequence[Visual], visuals_folder: str = VISUALS_FOLDER
) -> tuple[Element, dict[str, bytes]]:
    robot = Element("robot", DRAKE_NAMESPACE, name=item.model_name)
    link_from_body = link_frames(item)
    meshes: dict[str, bytes] = {}
    for body in (body.name for body in item.scene.bodies):
        link = add(robot, "link", name=names[body])
        moved = link_from_body[body]
        # Bullet gives a link without a mass 1 kg, and MuJoCo refuses to move one.
        if body in item.mass.bodies or item.portable:
            _add_inertial(link, moved, exported_inertial(item.mass.bodies, body))
        for visual in visuals:
            if visual.body == body:
                _add_visual(link, moved, visual, visuals_folder)
        if members := item.shapes.get(body):
            meshes |= add_collisions(link, moved, members)
            add_link_contact(robot, link, link_contact(members))
    _add_world(robot, names, item, link_from_body)
    for joint in item.mechanism.joints:
        kind = "continuous" if joint.kind == "revolute" and joint.limits is None else joint.kind
        parent = names[joint.parent] if joint.parent else "world"
        origin = link_from_body[joint.parent] @ joint.parent_from_joint
        element = _add_link_joint(robot, joint.name, kind, parent, names[joint.child], origin)
        if joint.kind != "fixed":
            _add_motion(element, joint)
    joints = [joint.name for joint in item.mechanism.joints]
    if item.mechanism.fittings:
        robot.extend(map(fitting_element, item.mechanism.fittings.resolved((), joints)[0].of("urdf")))
    add_filters(robot, [(names[a], names[b]) for a, b in filtered_pairs(item.scene, item.mechanism)])
    return robot, meshes


def _add_world(
    robot: Element, names: Mapping[str, str], item: ExportedItem, link_from_body: Mapping[str | None, Floats]
) -> None:
    """URDF has one root link. Unless a single floating body is that, it is the world."""
    children = {joint.child for joint in item.mechanism.joints}
    loose = [body for body in item.scene.bodies if body.name not in children]
    fixed = any(joint.parent is None for joint in item.mechanism.joints)
    if len(loose) == 1 and not fixed:
        return
    world = add(robot, "link", name="world")
    if item.portable and not fixed:
        # Bullet holds a root without a mass still, and with it all that it has welded on. Other engines ignore this.
        _add_inertial(world, np.eye(4), TOKEN_INERTIAL)
    for body in loose:
        name = names[body.name]
        origin = body.item_from_body @ inverse(link_from_body[body.name])
        _add_link_joint(robot, f"{name}.free", "floating", "world", name, origin)


def _add_link_joint(robot: Element, name: str, kind: str, parent: str, child: str, origin: Floats) -> Element:
    element = add(robot, "joint", name=name, type=kind)
    add(element, "parent", link=parent)
    add(element, "child", link=child)
    add_origin(element, origin)
    return element


def _add_motion(element: Element, joint: Joint) -> None:
    add(element, "axis", xyz=joint.axis)
    endless = (-UNSTATED_LIMIT, UNSTATED_LIMIT) if joint.kind == "prismatic" else (None, None)
    lower, upper = joint.limits or endless
    drive_force = joint.drive.max_force if joint.drive else None
    effort = joint.max_effort or drive_force or UNSTATED_LIMIT
    add(element, "limit", lower=lower, upper=upper, effort=effort, velocity=joint.max_velocity or UNSTATED_LIMIT)
    add(element, "dynamics", damping=joint.damping, friction=joint.friction)
    if joint.mimic:
        add(element, "mimic", joint=joint.mimic.joint, multiplier=joint.mimic.multiplier, offset=joint.mimic.offset)


def _add_inertial(link: Element, link_from_body: Floats, inertial: Inertial) -> None:
    element = add(link, "inertial")
    turn = link_from_body[:3, :3]
    add(element, "origin", xyz=turn @ inertial.centre_m + link_from_body[:3, 3], rpy=(0, 0, 0))
    add(element, "mass", value=inertial.mass_kg)
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = turn @ inertial.inertia_kg_m2 @ turn.T
    add(element, "inertia", ixx=xx, ixy=xy, ixz=xz, iyy=yy, iyz=yz, izz=zz)


def _add_visual(link: Element, link_from_body: Floats, visual: Visual, folder: str) -> None:
    element = add(link, "visual")
    add_origin(element, link_from_body if visual.body_from_mesh is None else link_from_body @ visual.body_from_mesh)
    add(add(element, "geometry"), "mesh", filename=f"{folder}/{visual.portable_file}")
    material = add(element, "material", name=visual.finish.name)
    add(material, "color", rgba=visual.finish.rgba)
    if visual.finish.texture:
        add(material, "texture", filename=f"{folder}/{visual.finish.texture}")
