"""Reads an SDFormat model. Each link is restated as a URDF link, so that one reader makes the shapes of both."""

import posixpath
from dataclasses import replace
from pathlib import Path

import numpy as np
from lxml import etree

from afb_dag.formats.faults import left_out
from afb_dag.formats.multibody.bodies import WATER_KG_M3, make_scene, primitive_mesh
from afb_dag.formats.multibody.findings import not_represented, scene_left_out
from afb_dag.formats.multibody.names import listing
from afb_dag.formats.sdformat.documents import FILE, child_text, is_set, is_true, stated_pose, value, values
from afb_dag.formats.sdformat.joints import read_joints
from afb_dag.formats.sdformat.models import ModelTree, ScopedModel
from afb_dag.formats.urdf.read.reader import link_body, with_world_link_settled
from afb_dag.formats.urdf.read.shapes import LinkShapes
from afb_dag.formats.urdf.read.values import CALLED, Element, invalid, tag, text
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.scene import Reading
from afb_dag.physics.mass.inertia import combine, with_mass
from afb_dag.physics.mass.integrate import enclosed

_DEFAULT_SIZES: dict[str, dict[str, list[float]]] = {
    "box": {"size": [1, 1, 1]},
    "sphere": {"radius": [1]},
    "cylinder": {"radius": [1], "length": [1]},
    "cone": {"radius": [0.5], "length": [1]},
    "capsule": {"radius": [0.5], "length": [1]},
    "mesh": {"scale": [1, 1, 1]},
}
_DEFAULT_MOMENTS = {"ixx": 1.0, "iyy": 1.0, "izz": 1.0, "ixy": 0.0, "ixz": 0.0, "iyz": 0.0}
_READ = {
    "model": {"link", "joint", "frame", "model", "include", "pose", "static"},
    "link": {"pose", "inertial", "visual", "collision"},
    "joint": {"pose", "parent", "child", "axis", "axis2", "gearbox_ratio", "gearbox_reference_body"},
    "collision": {"pose", "geometry", "surface", "density"},
    "surface": {"friction"},
}
_OF_A_SCENE = {"sensor", "light", "plugin", "projector", "audio_sink", "audio_source", "laser_retro", "max_contacts"}
_USUAL = {
    **dict.fromkeys(("gravity", "allow_auto_disable"), True),
    **dict.fromkeys(("kinematic", "self_collide", "enable_wind", "must_be_base_link"), False),
}
"""Gazebo's model editor writes these out on every link."""
_WEIGHING_SEGMENTS = 128
"""A ball of this many has its volume to a thousandth."""
_SCRIPTED = "link/visual/material[not(diffuse | ambient | pbr)]/script/name/text()"
_HAS_SHAPE = "[not(geometry/empty)]"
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
    bodies = []
    for restated, (name, _, link) in zip(robot, links, strict=True):
        body = link_body(restated, tree.item_from(name, link), shapes)
        inertial = _from_densities(link, restated, shapes) or body.inertial
        bodies.append(replace(body, inertial=inertial, friction=_friction(name, link, findings)))
    bodies, joints = with_world_link_settled(bodies, mechanism.joints)
    mechanism = replace(mechanism, joints=tuple(joints))
    if len(bodies) == 1 and not frames:
        # So that a mesh keeps its approvals when the model around it becomes the source.
        bodies = [replace(bodies[0], name=SOLE_BODY)]
        mechanism = replace(mechanism, joints=tuple(replace(joint, child=SOLE_BODY) for joint in mechanism.joints))
    return Reading(make_scene(bodies + frames, mechanism, shapes.palette, findings + shapes.findings), 1.0, "Z")


def restated_links(tree: ModelTree) -> Element:
    """A URDF <robot> of the links alone."""
    root = tree.models[0].element.getroottree().getroot()
    is_drake = "drake" in root.nsmap or any(tag(element).startswith("drake:") for element in root.iter("*"))
    robot = etree.Element("robot", {CALLED: FILE}, nsmap={"drake": "drake"} if is_drake else None)
    for name, model, link in tree.members("link"):
        restated = _add(robot, link, "link", name=name)
        link_from_item = np.linalg.inv(tree.item_from(name, link))
        for member in link.xpath(f"inertial | visual{_HAS_SHAPE} | collision{_HAS_SHAPE}"):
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
    if inertial.find("inertia/*") is not None and not is_true(inertial.get("auto")):
        moments = {key: _listed(values(inertial, f"inertia/{key}", [usual])) for key, usual in _DEFAULT_MOMENTS.items()}
        _add(entry, inertial, "inertia", **moments)


def _from_densities(link: Element, restated: Element, shapes: LinkShapes) -> Inertial | None:
    """An `auto` inertial is that of the collision shapes. Here too, the format's default of water is not kept."""
    inertial = link.find("inertial")
    if inertial is None or not is_true(inertial.get("auto")):
        return None
    mass_kg = value(inertial, "mass")
    pieces = []
    for collision, shape in zip(link.xpath(f"collision{_HAS_SHAPE}"), restated.iterfind("collision"), strict=True):
        density = value(collision, "density", value(inertial, "density", WATER_KG_M3 if mass_kg else 0.0))
        if not density:
            return None
        for part in shapes.pieces(shape):
            solid = enclosed(primitive_mesh(part.primitive, _WEIGHING_SEGMENTS) if part.primitive else part.mesh)
            pieces += [with_mass(solid, abs(solid.mass_kg) * density)] if solid.mass_kg else []
    if not pieces:
        return None
    whole = combine(pieces)
    return with_mass(whole, mass_kg or whole.mass_kg)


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
    if (material := member.find("material")) is not None:
        _restate_material(entry, material, member, model)


def _restate_material(entry: Element, material: Element, visual: Element, model: ScopedModel) -> None:
    shade = "diffuse" if material.findtext("diffuse") else "ambient"
    colour = (material.findtext(shade) or "").split()
    texture = (material.findtext("pbr/*/albedo_map") or "").strip()
    if not (colour or texture):
        return
    rgba = np.append(values(material, shade, [1] * max(3, min(len(colour), 4))), 1.0)[:4]
    rgba[3] *= 1 - value(visual, "transparency")
    restated = _add(entry, material, "material", name=visual.get("name", ""))
    _add(restated, material, "color", rgba=_listed(rgba))
    _add(restated, material, "texture", filename=_located(texture, model) if texture else "")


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
    for name, _, link in tree.members("link"):
        if any(stated_pose(each)[:3, 3].any() for each in link.xpath("inertial[not(inertia/* | @auto)]")):
            findings.append(not_represented("a centre of mass without an inertia", name, "State its <inertia> too."))
    scripts = [name for model in tree.models for name in model.element.xpath(_SCRIPTED)]
    if scripts:
        remedy = "State a <diffuse> colour, or put the texture in the mesh file."
        findings.append(left_out(f"the looks that Ogre scripts define ({listing(map(str.strip, scripts))})", remedy))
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
