"""Reads an SDFormat model. Each link is restated as a URDF link, so that one reader makes the shapes of both."""

import posixpath
from dataclasses import replace
from pathlib import Path

import numpy as np
from lxml import etree

from afb_dag.formats.multibody.bodies import make_scene
from afb_dag.formats.multibody.findings import not_represented, scene_left_out
from afb_dag.formats.sdformat.joints import read_joints
from afb_dag.formats.sdformat.models import FILE, ModelTree, ScopedModel, child_text, is_set, value, values
from afb_dag.formats.urdf.read.reader import link_body
from afb_dag.formats.urdf.read.shapes import LinkShapes
from afb_dag.formats.urdf.read.values import CALLED, Element, invalid, tag, text
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.scene import Reading

_DEFAULT_SIZES: dict[str, dict[str, list[float]]] = {
    "box": {"size": [1, 1, 1]},
    "sphere": {"radius": [1]},
    "cylinder": {"radius": [1], "length": [1]},
    "capsule": {"radius": [0.5], "length": [1]},
    "mesh": {"scale": [1, 1, 1]},
}
_DEFAULT_MOMENTS = {"ixx": 1.0, "iyy": 1.0, "izz": 1.0, "ixy": 0.0, "ixz": 0.0, "iyz": 0.0}
_READ = {
    "model": {"link", "joint", "frame", "model", "include", "pose", "static"},
    "link": {"pose", "inertial", "visual", "collision"},
    "joint": {"pose", "parent", "child", "axis", "axis2"},
    "collision": {"pose", "geometry", "surface"},
    "surface": {"friction"},
}
_OF_A_SCENE = {"sensor", "light", "plugin", "projector", "audio_sink", "audio_source", "laser_retro", "max_contacts"}
_USUAL = {"gravity": True, "kinematic": False, "self_collide": False, "enable_wind": False, "allow_auto_disable": True}
"""Gazebo's model editor writes these out on every link."""
_COEFFICIENTS = ("ode/mu", "ode/mu2", "bullet/friction", "bullet/friction2")


def read_sdf(path: Path, files: Files) -> Reading:
    tree = ModelTree(path, files)
    links = list(tree.members("link"))
    if not links:
        raise invalid(tree.models[0].element, "the model has no <link>")
    findings = _unread(tree)
    mechanism, frames = read_joints(tree, findings)
    robot = restated_links(tree)
    shapes = LinkShapes(robot, ".", files)
    bodies = [
        replace(link_body(restated, tree.item_from(name, link), shapes), friction=_friction(name, link, findings))
        for restated, (name, _, link) in zip(robot, links, strict=True)
    ]
    if len(bodies) == 1 and not frames:
        # So that a mesh keeps its approvals when the model around it becomes the source.
        bodies = [replace(bodies[0], name=SOLE_BODY)]
        mechanism = replace(mechanism, joints=tuple(replace(joint, child=SOLE_BODY) for joint in mechanism.joints))
    return Reading(make_scene(bodies + frames, mechanism, shapes.palette, findings + shapes.findings), 1.0, "Z")


def restated_links(tree: ModelTree) -> Element:
    """A URDF <robot> of the links alone."""
    robot = etree.Element("robot", {CALLED: FILE})
    for name, model, link in tree.members("link"):
        restated = _add(robot, link, "link", name=name)
        link_from_item = np.linalg.inv(tree.item_from(name, link))
        for member in link.xpath("inertial | visual[not(geometry/empty)] | collision[not(geometry/empty)]"):
            entry = _add(restated, member, member.tag, name=member.get("name", ""))
            pose = link_from_item @ tree.pose_of(member, model, text(link, "name"))
            quaternion = np.roll(quaternion_from_rotation(pose[:3, :3]), -1)
            _add(entry, member, "origin", xyz=_listed(pose[:3, 3]), quat_xyzw=_listed(quaternion))
            if member.tag == "inertial":
                _restate_inertial(entry, member)
            else:
                _restate_shape(entry, member, model)
    return robot


def _restate_inertial(entry: Element, inertial: Element) -> None:
    """Only what is stated is kept, and not the format's default of 1 kg."""
    _add(entry, inertial, "mass", value=_listed(values(inertial, "mass", [0])))
    if inertial.find("inertia/*") is not None:
        moments = {key: _listed(values(inertial, f"inertia/{key}", [usual])) for key, usual in _DEFAULT_MOMENTS.items()}
        _add(entry, inertial, "inertia", **moments)


def _restate_shape(entry: Element, member: Element, model: ScopedModel) -> None:
    geometry = _add(entry, member, "geometry")
    for shape in member.iterfind("geometry/*"):
        kind = tag(shape).rpartition(":")[2]
        keys = {key: _listed(values(shape, key, usual)) for key, usual in _DEFAULT_SIZES.get(kind, {}).items()}
        if kind == "ellipsoid":
            keys = dict(zip("abc", _listed(values(shape, "radii", [1, 1, 1])).split(), strict=True))
        if kind == "mesh":
            keys["filename"] = _located(child_text(shape, "uri"), model)
        if shape.find("submesh") is not None:
            keys["submesh"] = child_text(shape.find("submesh"), "name")
            keys["centred"] = "yes" if is_set(shape, "submesh/center") else ""
        _add(geometry, shape, kind, **keys)
    colour = (member.findtext("material/diffuse") or "").split()
    texture = (member.findtext("material/pbr/metal/albedo_map") or "").strip()
    if colour or texture:
        material = _add(entry, member, "material", name=member.get("name", ""))
        _add(material, member, "color", rgba=" ".join([*colour, "1"][:4]) if colour else "")
        _add(material, member, "texture", filename=_located(texture, model) if texture else "")


def _located(uri: str, model: ScopedModel) -> str:
    """A plain name is relative to the file that holds it, which may be an included one."""
    return uri if "://" in uri else posixpath.normpath(posixpath.join(model.folder, uri))


def _friction(name: str, link: Element, findings: list[Finding]) -> float | None:
    """A body has one coefficient, so of several the lowest is kept."""
    surfaces = link.findall("collision/surface/friction")
    stated = {value(each, key) for each in surfaces for key in _COEFFICIENTS if each.find(key) is not None}
    if len(stated) > 1:
        findings.append(not_represented("friction that differs between shapes or directions", name))
    return min((each for each in stated if 0 <= each < np.inf), default=None)


def _unread(tree: ModelTree) -> list[Finding]:
    """Whatever is not read is a warning, unless it belongs to a scene or has its usual value."""
    query = ". | link | joint | link/collision | link/collision/surface"
    owners = [owner for model in tree.models for owner in model.element.xpath(query)]
    unread = [(owner, tag(each)) for owner in owners for each in owner if tag(each) not in _READ[owner.tag]]
    findings = scene_left_out(f"<{name}>" for _, name in unread if name in _OF_A_SCENE)
    for owner, name in unread:
        if name not in _OF_A_SCENE and (name not in _USUAL or is_set(owner, name) != _USUAL[name]):
            findings.append(not_represented(f"<{name}>", owner.get("name", "")))
    return findings


def _add(parent: Element, original: Element, kind: str, /, **attributes: str) -> Element:
    element = etree.SubElement(parent, kind, attributes)
    element.sourceline = original.sourceline
    return element


def _listed(numbers: Floats) -> str:
    return " ".join(map(repr, numbers.tolist()))
