"""Compile an MJCF for reading: MuJoCo resolves defaults, frames and angles, and we keep what it would alter.

Its compiler moves meshes to their principal axes in float32, infers masses, refuses an impossible inertia and
takes reversed limits for none. So those values are set aside first, and stand-ins are compiled in their place.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import mujoco
import numpy as np
from lxml import etree

from afb_dag.formats.absent_meshes import absent_mesh
from afb_dag.formats.conversion import transform_part
from afb_dag.formats.faults import malformed
from afb_dag.formats.limits import check_depth, check_nodes
from afb_dag.formats.mjcf.read.files import Document, expanded_size, load_document
from afb_dag.formats.mjcf.read.inertials import (
    engine_inertial,
    has_default_density,
    keeps_inferred,
    set_inertial_aside,
    weighs_meshes,
)
from afb_dag.formats.multibody.findings import not_represented, scene_left_out
from afb_dag.formats.multibody.meshes import MeshFiles
from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Texture
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Part

_NEUTRAL_COMPILER = (
    '<compiler strippath="false" discardvisual="false" fusestatic="false" alignfree="false" balanceinertia="true" '
    'boundmass="1e-9" boundinertia="1e-12"><lengthrange timestep="0.01" inttotal="10"/></compiler>'
)
_STAND_IN_MESH = ((2.0 * np.indices((2, 2, 2)).reshape(3, -1).T - 1) * [0.01, 0.02, 0.03]).ravel()
_DEFORMABLE = "//flexcomp | //deformable/flex | equality/*[starts-with(name(), 'flex')]"


@dataclass
class Originals:
    """What was set aside, by the ids of the compiled model. `textures` is by material and then by role."""

    meshes: dict[int, list[Part]] = field(default_factory=dict)
    textures: dict[int, dict[int, Texture]] = field(default_factory=dict)
    inertials: dict[int, Inertial] = field(default_factory=dict)
    default_density: set[int] = field(default_factory=set)
    reversed_joints: set[int] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    spec: mujoco.MjSpec | None = None


@contextmanager
def quiet_mujoco() -> Iterator[None]:
    """Left alone, MuJoCo prints its warnings and writes MUJOCO_LOG.TXT into the working directory."""
    previous = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda _: None)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        mujoco.set_mju_user_warning(previous)


def one_line(error: ValueError) -> str:
    """MuJoCo's message, to go inside a sentence."""
    lines = re.sub(r"(XML )?Error: ", "", str(error)).splitlines()
    return "; ".join(line.strip().rstrip(".,") for line in lines if line)


def compile_for_reading(path: Path, files: Files) -> tuple[mujoco.MjModel, Originals]:
    originals = Originals()
    images = dict[str, Texture]()
    submodels = dict[str, bytes]()
    document = load_document(path, files)
    if document.root.tag != "mujoco":
        raise InputError(
            "invalid_mjcf",
            f"The root element is <{document.root.tag}>, so this is neither an MJCF model nor a URDF.",
            "Use the file that has <mujoco> or <robot> at its root.",
        )
    xml, _ = _self_contained(document, files, images, submodels, originals.findings)
    try:
        with quiet_mujoco():
            spec = mujoco.MjSpec.from_string(xml.decode(), include=submodels)
            model = _compile(spec, files, images, originals)
    except ValueError as error:
        message = f"MuJoCo refuses the model: {_explain(error, document, xml, files)}."
        raise InputError("invalid_mjcf", message, "Correct it until MuJoCo loads it.") from None
    for key, values in (("boundmass", model.body_mass), ("boundinertia", model.body_inertia.min(axis=1))):
        # The last compiler element is ours.
        stated = document.root.xpath(f"compiler[position() < last()]/@{key}")
        if stated and (values[list(originals.inertials)] < float(stated[-1])).any():
            originals.findings.append(not_represented(f"the compiler's `{key}`, which raises a body's own value"))
    return model, originals


def _self_contained(
    document: Document,
    files: Files,
    images: dict[str, Texture],
    submodels: dict[str, bytes],
    findings: list[Finding],
    depth: int = 0,
) -> tuple[bytes, int]:
    """The XML with every file name settled, so that MuJoCo opens nothing that has not passed through `files`, and
    the number of elements that MuJoCo will expand it to.
    """
    check_depth(depth)
    root = document.root
    for mesh in document.assets("mesh"):
        mesh.set("name", mesh.get("name") or Path(mesh.get("file").replace("\\", "/")).stem)
        try:
            mesh.set("file", str(document.locate(mesh, files)))
        except InputError as error:
            findings.append(absent_mesh(mesh.get("file"), error))
            for element in (mesh, *root.xpath("//geom[@mesh = $name]", name=mesh.get("name"))):
                element.getparent().remove(element)
    for texture in document.assets("texture"):
        places = tuple(document.candidates(texture, files))
        texture.set("name", texture.get("name") or Path(places[0]).stem)
        texture.set("file", f"image_{len(images)}.png")
        images[texture.get("file")] = Texture(Path(places[0]).name, places)
    submodel_sizes = []
    for model in document.assets("model"):
        attached = load_document(document.locate(model, files), files)
        content, size = _self_contained(attached, files, images, submodels, findings, depth + 1)
        submodel_sizes.append((model.get("name") or attached.root.get("model"), size))
        check_nodes(sum(size for _, size in submodel_sizes))
        model.set("file", f"model_{len(submodels)}.xml")
        submodels[model.get("file")] = content
    for terrain in root.iterfind("asset/hfield"):
        terrain.set("name", terrain.get("name") or Path(terrain.get("file", "")).stem)
        etree.strip_attributes(terrain, "file", "content_type", "elevation")
        terrain.attrib.update({"nrow": "2", "ncol": "2"})
    if deformable := root.xpath(_DEFORMABLE):
        what = "flex geometry, with the model's sensors and keyframes"
        findings.append(not_represented(what, remedy="Only rigid bodies are packaged."))
        for element in deformable + root.xpath("sensor | keyframe"):
            element.getparent().remove(element)
    findings += scene_left_out(f"<{element.tag}>" for element in root.xpath("//light | //skin"))
    etree.strip_elements(root, "skin")
    size = expanded_size(root, dict(submodel_sizes)) + sum(size for _, size in submodel_sizes)
    root.append(etree.fromstring(_NEUTRAL_COMPILER))
    # With one element on each line, MuJoCo's line numbers lead back to the user's files.
    etree.indent(root, "")
    return bytes(etree.tostring(root)), size


def _explain(error: ValueError, document: Document, xml: bytes, files: Files) -> str:
    pairs = zip(etree.fromstring(xml, etree.XMLParser(recover=True)).iter(), document.root.iter(), strict=True)
    places = {
        str(written.sourceline): document.place(element) for written, element in pairs if element in document.home
    }
    return re.sub(r"line (\d+)", lambda match: places.get(match[1], ""), one_line(error)).replace(
        f"{files.folder}/", ""
    )


def _compile(spec: mujoco.MjSpec, files: Files, images: Mapping[str, Texture], originals: Originals) -> mujoco.MjModel:
    textures = _set_textures_aside(spec, images)
    meshes = _set_meshes_aside(spec, MeshFiles(files, originals.findings))
    stated = [(body, set_inertial_aside(body)) for body in spec.bodies[1:]]
    backwards = [joint for joint in spec.joints if joint.range[0] > joint.range[1] and joint.limited]
    for joint in backwards:
        joint.range = joint.range[::-1].copy()
    for joint in spec.joints:
        joint.align = 0
    model = spec.compile()
    placing = (model.body_pos, model.body_quat, model.geom_pos, model.geom_quat, model.geom_size, model.jnt_pos)
    if not all((np.abs(values) < LARGEST_COORDINATE).all() for values in (*placing, model.jnt_axis, model.qpos0)):
        raise malformed("A position, orientation or size is NaN, infinite or absurdly large.", "Correct it.")
    originals.textures = {material.id: roles for material, roles in textures}
    originals.meshes = {mesh.id: parts for mesh, parts in meshes}
    originals.reversed_joints = {joint.id for joint in backwards}
    for body, values in stated:
        if values and spec.compiler.settotalmass <= 0:
            turn = rotation_from_quaternion(model.body_iquat[body.id]) if values[2] else np.eye(3)
            inertial = Inertial(values[0], model.body_ipos[body.id].copy(), turn @ values[1] @ turn.T)
        elif values or keeps_inferred(spec, body):
            inertial = engine_inertial(model, body.id)
        else:
            continue
        if inertial.mass_kg:
            originals.inertials[body.id] = inertial
    originals.default_density = {body.id for body, _ in stated if has_default_density(spec, body)}
    originals.spec = spec
    return model


def _set_textures_aside(
    spec: mujoco.MjSpec, images: Mapping[str, Texture]
) -> list[tuple[mujoco.MjsMaterial, dict[int, Texture]]]:
    """Images are never opened here. A procedural or cube texture has no candidates."""
    by_name = {
        texture.name: images[texture.file]
        if texture.file and texture.type == mujoco.mjtTexture.mjTEXTURE_2D
        else Texture(texture.name)
        for texture in spec.textures
    }
    aside = []
    for material in spec.materials:
        aside.append(
            (material, {role: by_name[name] for role, name in enumerate(material.textures) if name in by_name})
        )
        material.textures = [""] * len(material.textures)
    for texture in spec.textures:
        spec.delete(texture)
    return aside


def _set_meshes_aside(spec: mujoco.MjSpec, mesh_files: MeshFiles) -> list[tuple[mujoco.MjsMesh, list[Part]]]:
    used = {geom.meshname for geom in spec.geoms}
    fitted = {geom.meshname for geom in spec.geoms if geom.type != mujoco.mjtGeom.mjGEOM_MESH}
    needs_masses = weighs_meshes(spec)
    aside = []
    for mesh in spec.meshes:
        if not mesh.file or mesh.file.lower().endswith(".msh") or mesh.name in fitted:
            continue
        if mesh.name in used:
            turn = np.diag(mesh.scale) @ rotation_from_quaternion(mesh.refquat).T
            parts = mesh_files.read(Path(mesh.file), looks=False).scene.bodies[0].parts
            # MuJoCo ignores a mesh file's own materials and colours.
            plain = [replace(part, face_surfaces=None, colours=None) for part in parts]
            aside.append((mesh, [transform_part(frame(turn, -turn @ mesh.refpos), part) for part in plain]))
        if not needs_masses:
            mesh.file = ""
            mesh.content_type = ""
            mesh.uservert = _STAND_IN_MESH
            mesh.scale = [1, 1, 1]
            mesh.refpos = [0, 0, 0]
            mesh.refquat = [1, 0, 0, 0]
    return aside
