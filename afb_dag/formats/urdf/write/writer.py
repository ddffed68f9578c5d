"""An item as URDF. It shares the MJCF's visual mesh files, and keeps each body's hulls in one OBJ."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.encoding import obj_objects_bytes
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import Visual, shape_name
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.markup import add, document
from afb_dag.model.mass import Inertial
from afb_dag.model.names import identifier
from afb_dag.model.scene import Scene
from afb_dag.model.shapes import Convex, Primitive

UNSTATED_LIMIT = 1000.0
"""URDF demands an effort and a velocity limit, and planners read zero as "cannot move"."""


def write_urdf(item: ExportedItem, visuals: Sequence[Visual]) -> dict[str, bytes]:
    """The files of `urdf/`. URDF has no frame for a link but its joint's, so a link's content moves to that frame."""
    mechanism = item.mechanism
    masses = item.mass.bodies
    names = item.names
    robot = Element("robot", name=identifier(item.name))
    link_from_body: dict[str | None, Floats] = dict.fromkeys([None, *names], np.eye(4))
    link_from_body |= {
        joint.child: np.linalg.inv(joint.child_from_joint).astype(np.float64) for joint in mechanism.joints
    }
    meshes: dict[str, bytes] = {}
    for body, name in names.items():
        link = add(robot, "link", name=name)
        moved = link_from_body[body]
        if body in masses:
            _add_inertial(link, moved, masses[body].inertial)
        for visual in visuals:
            if visual.body == body:
                _add_visual(link, moved, visual)
        shapes = [shape for shape, _ in item.shapes.get(body, ())]
        meshes |= _add_collisions(link, moved, shapes, f"meshes/{name}.hulls.obj")
    _add_world(robot, names, item.scene, mechanism)
    for joint in mechanism.joints:
        kind = "continuous" if joint.kind == "revolute" and joint.limits is None else joint.kind
        parent = names[joint.parent] if joint.parent else "world"
        origin = link_from_body[joint.parent] @ joint.parent_from_joint
        element = _add_link_joint(robot, joint.name, kind, parent, names[joint.child], origin)
        if joint.kind != "fixed":
            _add_motion(element, joint)
    return {f"{item.name}.urdf": ('<?xml version="1.0"?>\n' + document(robot)).encode(), **meshes}


def _add_world(robot: Element, names: Mapping[str, str], scene: Scene, mechanism: Mechanism) -> None:
    """URDF has one root link. Unless a single floating body is that, it is the world."""
    children = {joint.child for joint in mechanism.joints}
    loose = {names[body.name]: body.item_from_body for body in scene.bodies if body.name not in children}
    if len(loose) != 1 or any(joint.parent is None for joint in mechanism.joints):
        add(robot, "link", name="world")
        for name, pose in loose.items():
            _add_link_joint(robot, f"{name}.free", "floating", "world", name, pose)


def _add_link_joint(robot: Element, name: str, kind: str, parent: str, child: str, origin: Floats) -> Element:
    element = add(robot, "joint", name=name, type=kind)
    add(element, "parent", link=parent)
    add(element, "child", link=child)
    _add_origin(element, origin)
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


def _add_visual(link: Element, link_from_body: Floats, visual: Visual) -> None:
    element = add(link, "visual")
    _add_origin(element, link_from_body)
    add(add(element, "geometry"), "mesh", filename=f"../mjcf/{visual.portable_file}")
    material = add(element, "material", name=visual.finish.name)
    add(material, "color", rgba=visual.finish.rgba)
    if visual.finish.texture:
        add(material, "texture", filename=f"../mjcf/{visual.finish.texture}")


def _add_collisions(link: Element, link_from_body: Floats, shapes: Sequence[Convex], file: str) -> dict[str, bytes]:
    """URDF has no capsule, so those join the hulls."""
    hulls = {}
    for index, shape in enumerate(shapes):
        if isinstance(shape, Primitive) and shape.kind != "capsule":
            element = add(link, "collision")
            _add_origin(element, link_from_body @ shape.body_from_shape)
            add(add(element, "geometry"), shape.kind, **_primitive_size(shape))
        else:
            hulls[shape_name(index, shape)] = convex_mesh(shape)
    if not hulls:
        return {}
    element = add(link, "collision")
    _add_origin(element, link_from_body)
    add(add(element, "geometry"), "mesh", filename=file)
    return {file: obj_objects_bytes(hulls)}


def _primitive_size(shape: Primitive) -> dict[str, object]:
    if shape.kind == "box":
        return {"size": 2 * np.array(shape.size_m)}
    return {"radius": shape.size_m[0], "length": 2 * shape.size_m[1] if shape.kind == "cylinder" else None}


def _add_origin(element: Element, pose: Floats) -> None:
    """Roll is taken after the yaw is removed, so that their errors cancel at a pitch of a quarter turn."""
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    forward, left = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) @ pose[:2, :3]
    roll = np.arctan2(-left[2], left[1])
    pitch = np.arctan2(-pose[2, 0], forward[0])
    add(element, "origin", xyz=pose[:3, 3], rpy=(roll, pitch, yaw))
