"""glTF 2 and GLB: the default scene at rest, with a part for each node that has a mesh.

trimesh is not used, since it reads neither meshopt compression nor skins, and decodes every image that it meets.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import hidden, left_out, malformed, no_surface
from afb_dag.formats.limits import check_triangles, read_bytes
from afb_dag.formats.meshes.assembly import place, walk
from afb_dag.formats.meshes.gltf.data import DRACO, MESHOPT, Gltf, Json, extension
from afb_dag.formats.meshes.gltf.looks import FLIP_V, MappedSurface, read_materials
from afb_dag.formats.meshes.parts import at_corners, compact, join_parts, rigid_scene
from afb_dag.formats.meshes.polygons import fan_triangles, strip_triangles
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.model.arrays import Floats, Ints
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface
from afb_dag.model.scene import Part, Reading, Scene

TRIANGLES = 4
STRIP = 5
FAN = 6
UNDERSTOOD = (
    *MESHOPT,
    DRACO,
    "KHR_node_visibility",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    # The rest are prefixes of extensions that cannot change a shape.
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
    "KHR_technique",
    "KHR_xmp",
    "KHR_animation_",
    "EXT_lights_",
)
NO_MATERIAL = MappedSurface(Surface("", (1.0, 1.0, 1.0)), "TEXCOORD_0", FLIP_V)
Attributes = Mapping[str, NDArray[Any]]


def read_gltf(path: Path, files: Files) -> Reading:
    return Reading(gltf_scene(read_bytes(path), path.parent, files), 1.0, "Y")


def gltf_scene(data: bytes, folder: Path, files: Files) -> Scene:
    gltf = Gltf(data, folder, files)
    try:
        _check_support(gltf.root)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            return _SceneReader(gltf).read()
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        detail = f"an entry lacks or misstates {error}" if isinstance(error, KeyError) else error
        raise malformed(f"The file does not follow the glTF 2 schema: {detail}.") from error


def _check_support(root: Json) -> None:
    version = str(root["asset"]["version"])
    if not version.startswith("2"):
        raise malformed(f"The file is glTF {version}; only glTF 2 is read.", "Export it as glTF 2.0.")
    if unknown := [name for name in root.get("extensionsRequired", []) if not name.startswith(UNDERSTOOD)]:
        message = f"The file requires the glTF extension {', '.join(unknown)}, which is not read."
        raise InputError("unsupported_format", message, "Export it without that extension.")


class _SceneReader:
    def __init__(self, gltf: Gltf) -> None:
        self.gltf = gltf
        self.findings: list[Finding] = []
        self.materials = read_materials(gltf, self.findings)
        self.surfaces = [material.surface for material in self.materials]
        self.loose_points = 0
        self.wrong_bounds: list[Finding] = []

    def read(self) -> Scene:
        nodes = self.gltf.root.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        roots = tops = [index for index in range(len(nodes)) if index not in children]
        if self.gltf.root.get("scenes"):
            roots = self.gltf.entry("scenes", self.gltf.root.get("scene", 0)).get("nodes", [])
        # A skin's joints need not be in the scene.
        poses = dict(walk_nodes(self.gltf, tops, hidden_too=True)) if self.gltf.root.get("skins") else {}
        parts = place(self._instances(roots, poses))
        if not parts:
            raise no_surface(self.loose_points)
        if not all(map(_is_visible, nodes)):
            self.findings.append(hidden("nodes"))
        if unread := [name for name in self.gltf.root.get("extensionsUsed", []) if not name.startswith(UNDERSTOOD)]:
            self.findings.append(left_out(f"what the glTF extension {', '.join(unread)} states"))
        if self.loose_points:
            self.findings.append(left_out("points and lines, which have no surface"))
        return rigid_scene(parts, self.surfaces, self.findings + self.wrong_bounds[:1])

    def _instances(self, roots: Sequence[int], poses: Mapping[int, Floats]) -> Iterator[tuple[str, Part, Floats]]:
        made: dict[tuple[Any, ...], Part | None] = {}
        for index, matrix in walk_nodes(self.gltf, roots):
            node = self.gltf.entry("nodes", index)
            if "mesh" not in node:
                continue
            mesh = self.gltf.entry("meshes", node["mesh"])
            weights = tuple(node.get("weights") or mesh.get("weights", ()))
            key = (node["mesh"], node.get("skin"), weights)
            if key not in made:
                skin = self._skin(node["skin"], poses) if "skin" in node else None
                pieces = [piece for entry in mesh["primitives"] if (piece := self._piece(entry, weights, skin))]
                made[key] = join_parts("", pieces, self.surfaces) if len(pieces) > 1 else next(iter(pieces), None)
            if part := made[key]:
                # A skinned mesh follows its joints alone, and not its own node.
                placed = np.eye(4) if "skin" in node else matrix
                name = str(node.get("name") or mesh.get("name") or "")
                if not np.isfinite(placed).all():
                    raise malformed(f"The node {name or index} has a transform that is not all numbers.")
                yield from ((name, part, placed @ local) for local in self._copies(node))

    def _copies(self, node: Json) -> Iterator[Floats]:
        accessors = extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        columns = {name.lower(): self.gltf.array(index) for name, index in accessors.items()}
        for rows in zip(*columns.values(), strict=True) if columns else [()]:
            yield _local(dict(zip(columns, rows, strict=True)))

    def _skin(self, index: int, poses: Mapping[int, Floats]) -> Floats:
        skin = self.gltf.entry("skins", index)
        matrices = np.array([poses[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return matrices
        inverses = self.gltf.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        return np.asarray(matrices @ inverses[: len(matrices)])

    def _piece(self, primitive: Json, weights: Sequence[float], skin: Floats | None) -> Part | None:
        attributes, indices = self.gltf.primitive(primitive)
        if "POSITION" not in attributes:
            return None
        self.wrong_bounds += self.gltf.check_bounds(primitive, attributes["POSITION"])
        mode = primitive.get("mode", TRIANGLES)
        if mode not in (TRIANGLES, STRIP, FAN):
            self.loose_points += len(attributes["POSITION"])
            return None
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            for name in ("POSITION", "NORMAL") if weight else ():
                if name in target and name in attributes:
                    attributes[name] = attributes[name] + weight * self.gltf.array(target[name])
        if skin is not None and "JOINTS_0" in attributes:
            attributes |= _skinned(attributes, skin)
        # Draco has turned strips into triangles already.
        faces = _faces(
            np.arange(len(attributes["POSITION"])) if indices is None else indices.astype(np.int64),
            TRIANGLES if extension(primitive, DRACO) else mode,
        )
        index = primitive.get("material", -1)
        part = _part(attributes, faces, self.materials[index] if index >= 0 else NO_MATERIAL)
        return replace(part, face_surfaces=np.full(len(faces), index) if index >= 0 else None)


def walk_nodes(gltf: Gltf, roots: Sequence[int], hidden_too: bool = False) -> Iterator[tuple[int, Floats]]:
    """Each node at or below the roots, with its transform to the scene. A hidden node hides all below it."""

    def placed(indices: Sequence[int]) -> list[tuple[int, Floats]]:
        nodes = [(index, gltf.entry("nodes", index)) for index in indices]
        return [(index, _local(node)) for index, node in nodes if hidden_too or _is_visible(node)]

    return walk(placed(roots), lambda index: placed(gltf.entry("nodes", index).get("children", [])))


def _is_visible(node: Json) -> bool:
    return bool(extension(node, "KHR_node_visibility").get("visible", True))


def _local(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=np.float64).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    return frame(rotation_from_quaternion((w, x, y, z)) * node.get("scale", 1.0), node.get("translation", (0, 0, 0)))


def _faces(indices: Ints, mode: int) -> Ints:
    check_triangles(len(indices) // 3 if mode == TRIANGLES else len(indices) - 2)
    if mode == STRIP:
        return strip_triangles(indices)
    if mode == FAN:
        return fan_triangles(indices)
    if len(indices) % 3:
        raise malformed(f"A list of triangles has {len(indices):,} corners, which is no multiple of three.")
    return indices.reshape(-1, 3)


def _skinned(attributes: Attributes, skin: Floats) -> dict[str, NDArray[Any]]:
    sets = [name.removeprefix("JOINTS") for name in attributes if name.startswith("JOINTS_")]
    joints, weights = (np.hstack([attributes[kind + number] for number in sets]) for kind in ("JOINTS", "WEIGHTS"))
    blend = np.einsum("nk,nkij->nij", weights / weights.sum(axis=1, keepdims=True), skin[joints, :3])
    moved = {"POSITION": np.einsum("nij,nj->ni", blend[:, :, :3], attributes["POSITION"]) + blend[:, :, 3]}
    if "NORMAL" in attributes:
        moved["NORMAL"] = np.einsum("nij,nj->ni", blend[:, :, :3], attributes["NORMAL"])
    return moved


def _part(attributes: Attributes, faces: Ints, material: MappedSurface) -> Part:
    for name, widths in (("POSITION", (3,)), ("NORMAL", (3,)), ("COLOR_0", (3, 4))):
        if name in attributes and attributes[name].shape[1] not in widths:
            raise malformed(f"The attribute {name} has {attributes[name].shape[1]} components.")
    uvs = attributes.get(material.uv_attribute)
    colours = attributes.get("COLOR_0")
    if uvs is not None:
        uvs = (material.uv_transform[:2, :2] @ uvs.T + material.uv_transform[:2, 2:]).T
    if colours is not None:
        # UsdPreviewSurface cannot multiply, so the material's factor goes into the colours.
        blended = material.surface.opacity < 1 or "opacity" in material.surface.maps
        alpha = colours[:, 3:] if blended and colours.shape[1] == 4 else np.ones((len(colours), 1))
        colours = np.hstack([colours[:, :3] * material.surface.base_colour, alpha * material.surface.opacity])
    mesh = compact(attributes["POSITION"], faces)
    return Part(
        "", mesh, at_corners(uvs, faces), at_corners(attributes.get("NORMAL"), faces), at_corners(colours, faces)
    )
