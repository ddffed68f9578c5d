"""`mtl.usda`: a UsdPreviewSurface for each look, and the bindings that put them on the geometry layer's meshes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pxr import Sdf

from afb_dag.formats.usd.write.layers import new_layer
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import TYPES, apply, define, define_in_scope, over, put, put_typed, relate
from afb_dag.model.look import MapKind, Surface, Texture
from afb_dag.physics.materials.looks import Look, Target

INPUTS: dict[MapKind, tuple[str, Any]] = {
    "base_colour": ("diffuseColor", TYPES.Color3f),
    "emissive": ("emissiveColor", TYPES.Color3f),
    "metallic": ("metallic", TYPES.Float),
    "normal": ("normal", TYPES.Normal3f),
    "occlusion": ("occlusion", TYPES.Float),
    "opacity": ("opacity", TYPES.Float),
    "roughness": ("roughness", TYPES.Float),
}


def looks_layer(item: str, paths: PrimPaths, looks: Sequence[Look]) -> Sdf.Layer:
    layer = new_layer(item)
    for look in looks:
        material = define_in_scope(layer, paths.look(look.surface.name), "Material")
        _connect(material, "outputs:surface", TYPES.Token, _preview_surface(material, look))
        for target in look.targets:
            bound = _target_prim(layer, paths, target, look.surface.name)
            apply(bound, "MaterialBindingAPI")
            relate(bound, "material:binding", [material.path])
    return layer


def _target_prim(layer: Sdf.Layer, paths: PrimPaths, target: Target, name: str) -> Sdf.PrimSpec:
    mesh = over(layer, paths.part(target.body, target.part))
    if target.faces is None:
        return mesh
    if not mesh.nameChildren:
        put_typed(mesh, "subsetFamily:materialBind:familyType", TYPES.Token, "partition", Sdf.VariabilityUniform)
    subset = define(layer, f"{mesh.path}/{name}", "GeomSubset")
    put(subset, {"elementType": "face", "familyName": "materialBind", "indices": target.faces.astype(np.int32)})
    return subset


def _preview_surface(material: Sdf.PrimSpec, look: Look) -> Sdf.Path:
    surface = look.surface
    shader = _shader(material, "surface", "UsdPreviewSurface")
    outputs = {kind: _texture(material, surface, kind, texture) for kind, texture in surface.maps.items()}
    if look.vertex_colours:
        outputs["base_colour"] = _primvar(material, "displayColor", TYPES.Float3)
    if look.vertex_opacity:
        outputs["opacity"] = _primvar(material, "displayOpacity", TYPES.Float)
    for kind, (name, value_type) in INPUTS.items():
        if kind in outputs:
            _connect(shader, f"inputs:{name}", value_type, outputs[kind])
        elif kind not in ("normal", "occlusion"):
            put_typed(shader, f"inputs:{name}", value_type, getattr(surface, kind))
    if surface.opacity_threshold:
        put_typed(shader, "inputs:opacityThreshold", TYPES.Float, surface.opacity_threshold)
    return _output(shader, "surface", TYPES.Token)


def _texture(material: Sdf.PrimSpec, surface: Surface, kind: MapKind, texture: Texture) -> Sdf.Path:
    """A map's factor is the texture's scale. For normals, validators accept only the plain one from 8 bits."""
    coordinates = _primvar(material, "st", TYPES.Float2)
    if texture.is_moved:
        placement = _shader(material, f"{kind}_placement", "UsdTransform2d")
        _connect(placement, "inputs:in", TYPES.Float2, coordinates)
        put_typed(placement, "inputs:scale", TYPES.Float2, texture.uv_scale)
        put_typed(placement, "inputs:translation", TYPES.Float2, texture.uv_offset)
        coordinates = _output(placement, "result", TYPES.Float2)
    shader = _shader(material, f"{kind}_map", "UsdUVTexture")
    put_typed(shader, "inputs:file", TYPES.Asset, Sdf.AssetPath(f"../{texture.name}"))
    _connect(shader, "inputs:st", TYPES.Float2, coordinates)
    put_typed(shader, "inputs:wrapS", TYPES.Token, texture.wrap[0])
    put_typed(shader, "inputs:wrapT", TYPES.Token, texture.wrap[1])
    put_typed(shader, "inputs:sourceColorSpace", TYPES.Token, "sRGB" if INPUTS[kind][1] == TYPES.Color3f else "raw")
    if kind == "normal":
        put_typed(shader, "inputs:scale", TYPES.Float4, (2.0, 2.0, 2.0, 1.0))
        put_typed(shader, "inputs:bias", TYPES.Float4, (-1.0, -1.0, -1.0, 0.0))
    elif kind != "occlusion":
        factor = getattr(surface, kind)
        put_typed(shader, "inputs:scale", TYPES.Float4, (*factor, 1.0) if isinstance(factor, tuple) else (factor,) * 4)
    if INPUTS[kind][1] == TYPES.Float:
        return _output(shader, texture.channels[0], TYPES.Float)
    return _output(shader, "rgb", TYPES.Float3)


def _primvar(material: Sdf.PrimSpec, name: str, value_type: Any) -> Sdf.Path:
    if name not in material.nameChildren:
        reader = _shader(material, name, f"UsdPrimvarReader_{value_type}")
        put_typed(reader, "inputs:varname", TYPES.String, name)
        _output(reader, "result", value_type)
    return material.path.AppendChild(name).AppendProperty("outputs:result")


def _shader(material: Sdf.PrimSpec, name: str, shader_id: str) -> Sdf.PrimSpec:
    shader = define(material.layer, f"{material.path}/{name}", "Shader")
    put(shader, {"info:id": shader_id})
    return shader


def _output(shader: Sdf.PrimSpec, name: str, value_type: Any) -> Sdf.Path:
    return Sdf.AttributeSpec(shader, f"outputs:{name}", value_type).path


def _connect(spec: Sdf.PrimSpec, name: str, value_type: Any, source: Sdf.Path) -> None:
    Sdf.AttributeSpec(spec, name, value_type).connectionPathList.explicitItems = [source]
