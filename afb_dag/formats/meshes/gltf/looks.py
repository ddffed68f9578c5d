"""glTF's materials."""

from dataclasses import dataclass, replace

import numpy as np

from afb_dag.formats.faults import left_out
from afb_dag.formats.images import rebase_maps, texture_at
from afb_dag.formats.meshes.gltf.data import Gltf, Json, embedded, extension
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Surface, Texture, Wrap, colour

WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
FLIP_V = np.array([[1.0, 0.0, 0.0], [0.0, -1.0, 1.0], [0.0, 0.0, 1.0]])
"""glTF's v runs down the image, and ours up. The flip is its own inverse."""
TRANSMITTED = 0.75
"""The share of its opacity that a fully transmissive material loses: glass must stay visible without refraction."""


@dataclass(frozen=True, eq=False)
class MappedSurface:
    """A surface, the attribute that holds its UVs, and the (3, 3) transform from that attribute to our UVs."""

    surface: Surface
    uv_attribute: str
    uv_transform: Floats


def read_materials(gltf: Gltf, findings: list[Finding]) -> list[MappedSurface]:
    images = [_image(gltf, index, image) for index, image in enumerate(gltf.root.get("images", []))]
    return [_material(gltf, entry, images, findings) for entry in gltf.root.get("materials", [])]


def _image(gltf: Gltf, index: int, image: Json) -> Texture:
    data = bytes(gltf.view(image["bufferView"])) if "bufferView" in image else embedded(image.get("uri", "data:"))
    if data is None:
        return texture_at(image["uri"], gltf.folder, gltf.files)
    return Texture(image.get("name") or f"image_{index}", data=data)


def _material(gltf: Gltf, entry: Json, images: list[Texture], findings: list[Finding]) -> MappedSurface:
    pbr = entry.get("pbrMetallicRoughness", {})
    if glossy := extension(entry, "KHR_materials_pbrSpecularGlossiness"):
        pbr = {
            "baseColorFactor": glossy.get("diffuseFactor", [1.0] * 4),
            "baseColorTexture": glossy.get("diffuseTexture"),
            "metallicFactor": 0.0,
            "roughnessFactor": 1 - glossy.get("glossinessFactor", 1.0),
        }
    mode = entry.get("alphaMode", "OPAQUE")
    rgba = [*pbr.get("baseColorFactor", [1.0] * 3), 1.0]
    slots: dict[MapKind, tuple[Json | None, str]] = {
        "base_colour": (pbr.get("baseColorTexture"), "rgb"),
        "opacity": (None if mode == "OPAQUE" else pbr.get("baseColorTexture"), "a"),
        "normal": (entry.get("normalTexture"), "rgb"),
        "roughness": (pbr.get("metallicRoughnessTexture"), "g"),
        "metallic": (pbr.get("metallicRoughnessTexture"), "b"),
        "emissive": (entry.get("emissiveTexture"), "rgb"),
        "occlusion": (entry.get("occlusionTexture"), "r"),
    }
    name = str(entry.get("name") or "material")
    found = {}
    uv_set = None
    for kind, (slot, channels) in slots.items():
        if slot and (texture := _texture(gltf, slot["index"], images)):
            moved = extension(slot, "KHR_texture_transform")
            own_set = moved.get("texCoord", slot.get("texCoord", 0))
            uv_set = own_set if uv_set is None else uv_set
            if own_set == uv_set:
                found[kind] = replace(texture, channels=channels), FLIP_V @ _uv_transform(moved)
            else:
                findings.append(left_out(f"the {kind} map of the material {name}, which uses a second set of UVs"))
    maps, transform = rebase_maps(found, findings)
    transmission = extension(entry, "KHR_materials_transmission").get("transmissionFactor", 0.0)
    glow = extension(entry, "KHR_materials_emissive_strength").get("emissiveStrength", 1.0)
    surface = Surface(
        name,
        base_colour=colour(rgba),
        opacity=float(1.0 if mode == "OPAQUE" else rgba[3]) * (1 - TRANSMITTED * transmission),
        roughness=float(pbr.get("roughnessFactor", 1.0)),
        metallic=float(pbr.get("metallicFactor", 1.0)),
        emissive=colour(np.multiply(entry.get("emissiveFactor", 0.0), glow)),
        maps=maps,
        opacity_threshold=float(entry.get("alphaCutoff", 0.5)) if mode == "MASK" else 0.0,
        normal_strength=float(entry.get("normalTexture", {}).get("scale", 1.0)),
    )
    return MappedSurface(surface, f"TEXCOORD_{uv_set or 0}", transform if maps else FLIP_V)


def _texture(gltf: Gltf, index: int, images: list[Texture]) -> Texture | None:
    """The plain image where there is one, and otherwise that of an extension such as WebP's."""
    entry = gltf.entry("textures", index)
    source = next((each["source"] for each in (entry, *entry.get("extensions", {}).values()) if "source" in each), None)
    if source is None:
        return None
    sampler = gltf.entry("samplers", entry["sampler"]) if "sampler" in entry else {}
    across, down = (WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
    return replace(images[source], wrap=(across, down))


def _uv_transform(moved: Json) -> Floats:
    """Scale, then rotate, then offset. The rotation is counter-clockwise on the image, whose v runs down."""
    (u, v) = moved.get("offset", (0, 0))
    (su, sv) = moved.get("scale", (1, 1))
    angle = moved.get("rotation", 0.0)
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.array([[cos * su, sin * sv, u], [-sin * su, cos * sv, v], [0.0, 0.0, 1.0]])
