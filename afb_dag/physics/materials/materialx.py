"""Looks as a MaterialX document of Standard Surfaces."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import MaterialX as mx

from afb_dag.model.errors import CheckError
from afb_dag.model.look import MapKind, Texture
from afb_dag.physics.materials.looks import Look

INPUTS: dict[MapKind, tuple[str, str]] = {
    "base_colour": ("base_color", "color3"),
    "roughness": ("specular_roughness", "float"),
    "metallic": ("metalness", "float"),
    "emissive": ("emission_color", "color3"),
}
"""Standard Surface has no input for occlusion, which a path tracer works out for itself."""
ADDRESS_MODES = {"repeat": "periodic", "clamp": "clamp", "mirror": "mirror"}
DEFINITIONS = ("stdlib/stdlib_defs.mtlx", "pbrlib/pbrlib_defs.mtlx", "bxdf/standard_surface.mtlx")
Value = Any
"""A node, or a MaterialX type and a constant of it."""


def materialx_document(looks: Sequence[Look]) -> bytes:
    """A validated document that lies one folder below the package's root, with a material named as each look."""
    document = mx.createDocument()
    document.setColorSpace("lin_rec709")
    # The materials come first, so that no other node takes one's name.
    materials = [document.addNode("surfacematerial", look.surface.name, "material") for look in looks]
    for look, material in zip(looks, materials, strict=True):
        material.addInput("surfaceshader", "surfaceshader").setConnectedNode(_Graph(document, look).shader())
    text = mx.writeToXmlString(document)
    validate(text)
    return str(text).encode()


def validate(text: str) -> None:
    """MaterialX's own validation passes a node that matches no definition, so that is checked as well."""
    document = mx.createDocument()
    mx.readFromXmlString(document, text)
    document.setDataLibrary(_definitions())
    valid, complaint = document.validate()
    unknown = [node.getName() for node in document.getNodes() if node.getNodeDef() is None]
    if unknown or not valid:
        cause = complaint.strip() or f"the node {unknown[0]} matches no definition"
        raise CheckError("materialx_invalid", f"MaterialX rejects the item's looks: {cause}.", "Report this as a bug.")


@cache
def _definitions() -> Any:
    library = mx.createDocument()
    for name in DEFINITIONS:
        mx.readFromXmlFile(library, os.path.join(os.path.dirname(mx.__file__), "libraries", name))
    return library


class _Graph:
    def __init__(self, document: Any, look: Look) -> None:
        self._document = document
        self._look = look
        self._surface = look.surface

    def shader(self) -> Any:
        inputs = {name: self._value(kind, type_name) for kind, (name, type_name) in INPUTS.items()}
        if self._look.vertex_colours:
            inputs["base_color"] = self._node("geompropvalue", "color3", geomprop=("string", "displayColor"))
        if texture := self._surface.maps.get("normal"):
            inputs["normal"] = self._node(
                "normalmap",
                "vector3",
                **{"in": self._image(texture, "vector3")},
                scale=("float", self._surface.normal_strength),
            )
        inputs["opacity"] = self._node("convert", "color3", **{"in": self._opacity()})
        glows = float(any(self._surface.emissive))
        return self._node("standard_surface", "surfaceshader", base=("float", 1.0), emission=("float", glows), **inputs)

    def _opacity(self) -> Value:
        opacity = self._value("opacity", "float")
        if self._look.vertex_opacity:
            opacity = self._node("geompropvalue", "float", geomprop=("string", "displayOpacity"))
        if threshold := self._surface.opacity_threshold:
            return self._node(
                "ifgreatereq",
                "float",
                value1=opacity,
                value2=("float", threshold),
                in1=("float", 1.0),
                in2=("float", 0.0),
            )
        return opacity

    def _value(self, kind: MapKind, type_name: str) -> Value:
        factor = (type_name, getattr(self._surface, kind))
        texture = self._surface.maps.get(kind)
        if texture is None:
            return factor
        if type_name == "float":
            channel = {"in": self._image(texture, "vector4"), "index": ("integer", "rgba".index(texture.channels[0]))}
            return self._node("multiply", "float", in1=self._node("extract", "float", **channel), in2=factor)
        return self._node("multiply", type_name, in1=self._image(texture, type_name), in2=factor)

    def _image(self, texture: Texture, type_name: str) -> Any:
        across, up = (("string", ADDRESS_MODES[mode]) for mode in texture.wrap)
        inputs: dict[str, Value] = {
            "file": ("filename", f"../{texture.name}"),
            "uaddressmode": across,
            "vaddressmode": up,
        }
        if texture.is_moved:
            scaled = self._node(
                "multiply", "vector2", in1=self._node("texcoord", "vector2"), in2=("vector2", texture.uv_scale)
            )
            inputs["texcoord"] = self._node("add", "vector2", in1=scaled, in2=("vector2", texture.uv_offset))
        image = self._node("image", type_name, **inputs)
        if type_name == "color3":
            image.getInput("file").setColorSpace("srgb_texture")
        return image

    def _node(self, category: str, type_name: str, **inputs: Value) -> Any:
        name = self._document.createValidChildName(f"{self._surface.name}_{category}")
        node = self._document.addNode(category, name, type_name)
        for key, value in inputs.items():
            if isinstance(value, tuple):
                node.addInput(key, value[0]).setValueString(_text(value[1]))
            else:
                node.addInput(key, value.getType()).setConnectedNode(value)
        return node


def _text(value: str | float | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    return value if isinstance(value, str) else f"{value:.6g}"
