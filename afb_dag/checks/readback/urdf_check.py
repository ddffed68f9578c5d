"""Read the saved URDF as a source, and compare it with the records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, fromstring, tostring

import numpy as np

from afb_dag.checks.readback.quantities import Numbers, Table, differences, filters, tabulate
from afb_dag.formats.absent_meshes import without_absent_meshes
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.urdf.read.reader import read_urdf
from afb_dag.formats.urdf.write.contacts import is_mesh, link_contact
from afb_dag.formats.urdf.write.writer import UNSTATED_LIMIT
from afb_dag.geometry.convex import convex_points, transform_convex
from afb_dag.model.errors import InputError
from afb_dag.model.exports import OUR_FAULT, unpacked
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.scene import Body
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.mass.inertia import transform_inertial


def check_urdf(item: ExportedItem, files: Mapping[str, bytes]) -> list[Finding]:
    """The visuals are the MJCF's files, which are read back there, so here they need only exist."""
    file = f"urdf/{item.name}.urdf"
    robot = fromstring(files[file])
    shown = {mesh.attrib["filename"].removeprefix("../") for mesh in robot.iterfind("link/visual/geometry/mesh")}
    for link in robot.iter("link"):
        link[:] = [child for child in link if child.tag != "visual"]
    try:
        # ElementTree renames prefixes, and the reader knows Drake's by its name.
        physical = tostring(robot).replace(b"ns0:", b"drake:").replace(b"xmlns:ns0", b"xmlns:drake")
        with unpacked({path: files[path] for path in files if path.startswith("urdf/")} | {file: physical}) as folder:
            scene = without_absent_meshes(read_urdf(folder / file, Files.around(folder / file)).scene, None)
    except InputError as error:
        message = f"{file} cannot be read back. {error.finding.message}"
        return [Finding("read_back_differs", "error", message, OUR_FAULT, place=file)]
    meshed = [replace(body, colliders=tuple(map(_as_saved, body.colliders))) for body in item.bodies(None)]
    joints = tuple(map(_as_stated, item.exported_mechanism.joints))
    expected = _table(meshed, joints, item.reach_m) | filters(item.filtered) | _recorded_contacts(item)
    found = _table(scene.bodies, scene.mechanism.joints, item.reach_m) | filters(scene.mechanism.filtered_pairs)
    found |= _saved_contacts(robot) | {f"the file {path}": "missing" for path in shown - files.keys()}
    return [difference.finding for difference in differences(expected, found, file)]


def _as_saved(shape: Convex) -> Convex:
    return Hull(convex_points(shape)) if is_mesh(shape) else shape


def _as_stated(joint: Joint) -> Joint:
    """With only what URDF has."""
    endless = (-UNSTATED_LIMIT, UNSTATED_LIMIT) if joint.kind == "prismatic" else None
    return replace(joint, drive=None, limits=joint.limits or endless)


def _table(bodies: Sequence[Body], joints: Sequence[Joint], reach_m: float) -> Table:
    """All in the item's frame, since a link's frame is not its body's. Only a transmission could state an armature."""
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in bodies}
    placed = [
        Body(
            body.name,
            (),
            np.eye(4),
            tuple(transform_convex(body.item_from_body, shape) for shape in body.colliders),
            transform_inertial(body.item_from_body, body.inertial) if body.inertial else None,
        )
        for body in bodies
    ]
    moved = tuple(
        replace(
            joint,
            armature=0.0,
            parent_from_joint=poses[joint.parent] @ joint.parent_from_joint,
            child_from_joint=poses[joint.child] @ joint.child_from_joint,
        )
        for joint in joints
    )
    return tabulate(placed, Mechanism(moved), reach_m)


def _recorded_contacts(item: ExportedItem) -> Table:
    table: Table = {}
    for body, members in item.shapes.items():
        if members:
            whole = link_contact(members)
            each = [(contact.static_friction, contact.dynamic_friction) for _, contact in members]
            values = [whole.dynamic_friction, whole.restitution, *np.ravel(each)]
            table[f"the contact values of {item.names[body]}"] = Numbers(values)
    return table


def _saved_contacts(robot: Element) -> Table:
    table: Table = {}
    for link in robot.iter("link"):
        if tags := [*link.iterfind("contact/*"), *link.iterfind("collision/{*}proximity_properties/*")]:
            table[f"the contact values of {link.get('name')}"] = Numbers([float(tag.attrib["value"]) for tag in tags])
    return table
