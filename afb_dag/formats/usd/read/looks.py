"""USD materials as surfaces: UsdPreviewSurface, and the common inputs of OmniPBR and MaterialX Standard Surface."""

import posixpath
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Ar, Sdf, Usd, UsdShade

from afb_dag.formats.images import rebase_maps, texture_at
from afb_dag.formats.limits import check_size
from afb_dag.geometry.frames import rotation_about
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Surface, Texture, Wrap, colour

_INPUTS: dict[MapKind, tuple[str, ...]] = {
    "base_colour": ("diffuseColor", "base_color", "diffuse_texture", "diffuse_color_constant"),
    "normal": ("normal", "normalmap_texture"),
    "roughness": ("roughness", "specular_roughness", "reflectionroughness_texture", "reflection_roughness_constant"),
    "metallic": ("metallic", "metalness", "base_metalness", "metallic_texture", "metallic_constant"),
    "occlusion": ("occlusion", "ao_texture"),
    "emissive": ("emissiveColor",),
    "opacity": ("opacity",),
}
_WRAPS: dict[str, Wrap] = {"clamp": "clamp", "black": "clamp", "mirror": "mirror"}
_PREVIEW_GREY = 0.18
_MOST_NODES_TO_AN_IMAGE = 4


@dataclass(frozen=True, eq=False)
class BoundLook:
    """A surface, the primvar that holds its UVs, and the (3, 3) transform to bake into them."""

    surface: Surface
    uv_primvar: str
    uv_transform: Floats
    takes_vertex_colours: bool = False


class Looks:
    """Reads each material of a stage once. Without `files`, surfaces have no maps."""

    def __init__(self, files: Files | None, findings: list[Finding]) -> None:
        self._files = files
        self._findings = findings
        self._looks: dict[Sdf.Path, BoundLook | None] = {}

    def bound_to(self, prim: Usd.Prim) -> BoundLook | None:
        bindings = UsdShade.MaterialBindingAPI(prim)
        material = bindings.ComputeBoundMaterial(UsdShade.Tokens.full)[0]
        material = material or bindings.ComputeBoundMaterial(UsdShade.Tokens.preview)[0]
        if not material:
            return None
        if material.GetPath() not in self._looks:
            self._looks[material.GetPath()] = self._read(material)
        return self._looks[material.GetPath()]

    def _read(self, material: UsdShade.Material) -> BoundLook | None:
        name = material.GetPrim().GetName()
        shader = next(
            filter(None, (material.ComputeSurfaceSource(context)[0] for context in ("", "mtlx", "mdl"))), None
        )
        if shader is None:
            return None
        values: dict[MapKind, Any] = {}
        maps: dict[MapKind, tuple[Texture, Floats]] = {}
        primvar = ""
        from_primvar = False
        for kind, names in _INPUTS.items():
            source = next(filter(None, (_source(shader, input_name) for input_name in names)), None)
            if source is None:
                continue
            node = UsdShade.Shader(source.GetPrim())
            whole = kind in ("base_colour", "normal", "emissive")
            if image := _image(source):
                node = UsdShade.Shader(image.GetPrim())
                used = source.GetBaseName()
                channels = "rgb" if whole else used if used in ("r", "g", "b", "a") else "r"
                transform, primvar = _placement(node, primvar)
                if texture := self._texture(image, node, channels):
                    maps[kind] = (texture, transform)
                scale = np.resize(_value(node, "scale", 1.0), 4)
                values[kind] = scale[:3] if whole else scale["rgba".index(channels)]
            elif UsdShade.Output.IsOutput(source):
                from_primvar |= kind == "base_colour" and _value(node, "varname", "") == "displayColor"
                self._report_graph(name, kind, node)
            else:
                values[kind] = source.Get()
        textures, baked = rebase_maps(maps, self._findings)
        surface = _surface(name, shader, {**values, "base_colour": 1.0} if from_primvar else values)
        return BoundLook(replace(surface, maps=textures), primvar, baked, from_primvar)

    def _report_graph(self, name: str, kind: MapKind, node: UsdShade.Shader) -> None:
        if _value(node, "varname", "") not in ("displayColor", "displayOpacity"):
            message = f"The {kind.replace('_', ' ')} of the material {name} is computed by nodes, and is left out."
            self._findings.append(Finding("look_simplified", "info", message, "Bake it into an image.", place=name))

    def _texture(self, image: Usd.Attribute, node: UsdShade.Shader, channels: str) -> Texture | None:
        """The name is relative to the layer that holds it. In a USDZ, the image is in the same archive."""
        if self._files is None:
            return None
        written = image.Get().path
        layer = next(spec.layer for spec in image.GetPropertyStack() if spec.HasDefaultValue())
        archive, member = Ar.SplitPackageRelativePathOuter(layer.realPath)
        texture = texture_at(written, Path(archive).parent, self._files, channels)
        if archive.lower().endswith(".usdz"):
            inside = posixpath.normpath(posixpath.join(posixpath.dirname(member), written))
            if data := _archived(archive, {inside, posixpath.normpath(written)}):
                texture = replace(texture, candidates=(), data=data)
        across, up = (_WRAPS.get(_value(node, name, ""), "repeat") for name in ("wrapS", "wrapT"))
        return replace(texture, wrap=(across, up))


def _surface(name: str, shader: UsdShade.Shader, values: dict[MapKind, Any]) -> Surface:
    def rounded(kind: MapKind, default: Any) -> Floats:
        # The files hold float32, whose noise would otherwise reach every package.
        return np.array(values.get(kind, default), dtype=np.float64).round(6)

    grey = _PREVIEW_GREY if "UsdPreviewSurface" in (shader.GetShaderId() or "") else Surface.base_colour
    return Surface(
        name,
        base_colour=colour(rounded("base_colour", grey)),
        opacity=float(rounded("opacity", 1.0).mean()),
        roughness=float(rounded("roughness", 0.5).mean()),
        metallic=float(rounded("metallic", 0.0).mean()),
        emissive=colour(rounded("emissive", 0.0)),
        opacity_threshold=round(_value(shader, "opacityThreshold", 0.0), 6),
    )


def _source(shader: UsdShade.Shader, name: str) -> Any:
    """The attribute that gives an input its value, through any interface inputs and node graphs."""
    found = shader.GetInput(name).GetValueProducingAttributes() if shader.GetInput(name) else []
    empty = found and isinstance(found[0].Get(), Sdf.AssetPath) and not found[0].Get().path
    return found[0] if found and not empty else None


def _value(shader: UsdShade.Shader, name: str, default: Any) -> Any:
    source = _source(shader, name)
    return default if source is None or source.Get() is None else source.Get()


def _image(source: Usd.Attribute) -> Any:
    """The attribute that names the image behind a value. MaterialX puts conversions in between, on an input `in`."""
    for _ in range(_MOST_NODES_TO_AN_IMAGE):
        if source is None or not UsdShade.Output.IsOutput(source):
            break
        node = UsdShade.Shader(source.GetPrim())
        source = _source(node, "file") or _source(node, "in")
    return source if source is not None and isinstance(source.Get(), Sdf.AssetPath) else None


def _placement(texture: UsdShade.Shader, primvar: str) -> tuple[Floats, str]:
    """A texture's UsdTransform2d, and the primvar that it reads."""
    matrix = np.eye(3)
    source = _source(texture, "st")
    if source and (node := UsdShade.Shader(source.GetPrim())).GetShaderId() == "UsdTransform2d":
        turn = rotation_about([0, 0, 1], np.radians(_value(node, "rotation", 0.0)))[:2, :2]
        matrix[:2] = np.column_stack(
            [turn * np.array(_value(node, "scale", (1, 1))), _value(node, "translation", (0, 0))]
        )
        source = _source(node, "in")
    return matrix, primvar or (str(_value(UsdShade.Shader(source.GetPrim()), "varname", "")) if source else "")


def _archived(archive: str, names: set[str]) -> bytes | None:
    with zipfile.ZipFile(archive) as package:
        for entry in package.infolist():
            if posixpath.normpath(entry.filename) in names:
                check_size(entry.file_size)
                return package.read(entry)
    return None
