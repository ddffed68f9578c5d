"""The files for motion planners. Links have the names and the frames that the package's URDF gives them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.urdf.write.origins import add_origin
from afb_dag.formats.urdf.write.writer import link_frames, urdf_tree
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.markup import add, document
from afb_dag.model.shapes import Primitive

PLANNING_FOLDER = "planning/"
Spheres = Mapping[str, Sequence[Primitive]]
_DECLARATION = '<?xml version="1.0"?>\n'
_DECIMALS = 9
"""Far finer than the room that the proof of cover leaves."""


def srdf_path(name: str) -> str:
    return f"{PLANNING_FOLDER}{name}.srdf"


def spheres_path(name: str, suffix: str) -> str:
    return f"{PLANNING_FOLDER}{name}.spheres.{suffix}"


def srdf_file(item: ExportedItem, disabled: Mapping[tuple[str, str], str]) -> dict[str, bytes]:
    """`disabled` gives the reason for each pair of bodies."""
    robot = Element("robot", name=item.model_name)
    for (first, second), reason in disabled.items():
        add(robot, "disable_collisions", link1=item.names[first], link2=item.names[second], reason=reason)
    return {srdf_path(item.name): (_DECLARATION + document(robot)).encode()}


def sphere_files(item: ExportedItem, spheres: Spheres) -> dict[str, bytes]:
    """A URDF whose only geometry is the spheres, and the same spheres in cuRobo's layout."""
    robot = urdf_tree(replace(item, shapes={}), item.names, ())[0]
    links = {link.get("name"): link for link in robot.findall("link")}
    link_from_body = link_frames(item)
    lines = ["collision_spheres:"]
    for body, members in spheres.items():
        lines.append(f"  {json.dumps(item.names[body])}:")
        for sphere in members:
            centre = transform_points(link_from_body[body], sphere.body_from_shape[:3, 3]).round(_DECIMALS) + 0.0
            radius = np.round(sphere.size_m[0], _DECIMALS)
            collision = add(links[item.names[body]], "collision")
            add_origin(collision, frame(position=centre))
            add(add(collision, "geometry"), "sphere", radius=radius)
            # YAML 1.1 reads 1e-05 as text, so the numbers have no exponent.
            x, y, z, r = (f"{value:.{_DECIMALS}f}" for value in (*centre, radius))
            lines.append(f"    - {{center: [{x}, {y}, {z}], radius: {r}}}")
    return {
        spheres_path(item.name, "urdf"): (_DECLARATION + document(robot)).encode(),
        spheres_path(item.name, "yaml"): "\n".join([*lines, ""]).encode(),
    }
