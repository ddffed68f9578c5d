"""Read a URDF: its links are bodies, in the pose where every joint is at zero.

yourdfpy is not used, since its errors name no line and it opens meshes behind the back of the cache key.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from afb_dag.formats.multibody.bodies import fresh_name, make_body, make_scene, mass_only
from afb_dag.formats.multibody.documents import parse_xml
from afb_dag.formats.urdf.read.extensions import link_frictions, transmissions, unread_findings, with_rotor_inertias
from afb_dag.formats.urdf.read.joints import filtered_pairs, read_tree
from afb_dag.formats.urdf.read.shapes import LinkShapes
from afb_dag.formats.urdf.read.templates import expand, is_template
from afb_dag.formats.urdf.read.values import Element, invalid, number, origin, tag, text
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.mass import Inertial
from afb_dag.model.names import WORLD
from afb_dag.model.scene import Body, Reading


def read_urdf(path: Path, files: Files, xacro_args: Mapping[str, str] | None = None) -> Reading:
    robot = parse_xml(path)
    if robot.tag != "robot":
        raise invalid(robot, f"the root element is <{tag(robot)}>, and a URDF's is <robot>", "Export it as URDF.")
    if is_template(robot):
        robot = expand(path, files, xacro_args or {})
    links = _links(robot)
    tree = read_tree(robot, links)
    shapes = LinkShapes(robot, files.relative(path.parent), files)
    frictions = link_frictions(robot)
    free = {child.get("link") for child in robot.iterfind("joint[@type='floating']/child")}
    bodies = [
        replace(link_body(link, tree.poses[name], shapes), friction=frictions.get(name), stated_free=name in free)
        for name, link in links.items()
    ]
    bodies, joints = with_world_link_settled(bodies, with_rotor_inertias(robot, tree.joints))
    mechanism = Mechanism(tuple(joints), filtered_pairs=filtered_pairs(robot, links), fittings=transmissions(robot))
    findings = [*tree.findings, *shapes.findings, *unread_findings(robot)]
    return Reading(make_scene(bodies + tree.frames, mechanism, shapes.palette, findings), 1.0, "Z")


def with_world_link_settled(bodies: list[Body], joints: Sequence[Joint]) -> tuple[list[Body], list[Joint]]:
    """A root link called `world` is the world. It stays, fixed, only where it has a surface."""
    world = next((body for body in bodies if body.name == WORLD), None)
    if world is None or any(joint.child == WORLD for joint in joints):
        return bodies, list(joints)
    others = [body for body in bodies if body is not world]
    if not world.parts:
        return others, list(joints)
    name = fresh_name("world_fixed", {joint.name for joint in joints})
    return [world, *others], [Joint(name, "fixed", None, WORLD, np.eye(4), np.eye(4), np.eye(3)[0]), *joints]


def _links(robot: Element) -> dict[str, Element]:
    links: dict[str, Element] = {}
    for link in robot.iterfind("link"):
        if links.setdefault(text(link, "name"), link) is not link:
            raise invalid(link, f"there is already a link called {link.get('name')}", "Rename one of them.")
    if not links:
        raise invalid(robot, "the robot has no <link>", "Use the file that defines its links.")
    return links


def link_body(link: Element, pose: Floats, shapes: LinkShapes) -> Body:
    return make_body(text(link, "name"), pose, shapes.visuals(link), shapes.colliders(link), _inertial(link))


def _inertial(link: Element) -> Inertial | None:
    """A mass of zero is the usual way to state none."""
    inertial = link.find("inertial")
    if inertial is None or (mass := number(inertial.find("mass"), "value")) == 0:
        return None
    if (moments := inertial.find("inertia")) is None:
        return mass_only(mass)
    tensor = np.array(
        [[number(moments, f"i{min(row, column)}{max(row, column)}") for column in "xyz"] for row in "xyz"]
    )
    placed = origin(inertial)
    return Inertial(mass, placed[:3, 3].copy(), placed[:3, :3] @ tensor @ placed[:3, :3].T)
