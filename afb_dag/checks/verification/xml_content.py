"""Every element and attribute of a package's MJCF and URDF, and its collision meshes, but for colours and finishes."""

import re
from collections import Counter
from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from afb_dag.checks.readback.quantities import Numbers, Table, Value
from afb_dag.checks.verification.content import HullPoints, hull_content, inertia_content, rotation_content
from afb_dag.formats.mjcf.load import saved_visuals
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import Visual

_LOOK_ATTRIBUTES = {
    "material": ("rgba", "metallic", "roughness", "specular", "shininess"),
    "color": ("rgba",),
    "site": ("rgba",),
}
_UNORDERED = ("site", "material", "texture", "inertial")
"""The order of all other elements within a section sets that of the model's coordinates and controls."""
_NAMES = ("name", "model", "class", "mesh", "material", "texture", "link", "tendon")
_REFERENCES = re.compile(r"(joint|body|geom)[12]?")
_POSITIONS = ("pos", "xyz", "anchor")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|-?inf")


def xml_content(files: Mapping[str, bytes], reach_m: float) -> dict[str, Table]:
    """A table for each model, and for each mesh that the URDF keeps beside it."""
    tables = {}
    for name, data in files.items():
        if name.endswith((".xml", ".urdf")):
            root = _parsed(data)
            tables[name] = _element(root, root.tag, reach_m)
        elif name.startswith("urdf/"):
            tables[name] = _hulls(data.decode(), reach_m)
    return tables


def shown_visuals(mjcf: bytes, bodies: Mapping[str, str]) -> list[Visual]:
    """For the writers to put back."""
    return saved_visuals(_parsed(mjcf), bodies)


def _parsed(data: bytes) -> Element:
    # Python applies a document type's entities and defaults, and the engines' parsers do not.
    if "<!DOCTYPE" in data.decode():
        raise ValueError("a model declares a document type")
    return fromstring(data.decode())


def _element(element: Element, address: str, reach_m: float) -> Table:
    attributes = {key: text for key, text in element.items() if key not in _LOOK_ATTRIBUTES.get(element.tag, ())}
    table: Table = {address: ("".join([element.text or "", element.tail or ""]).strip() or "present")}
    if element.tag == "inertial" and {"diaginertia", "quat"} <= attributes.keys():
        moments, turn = (_numbers(attributes.pop(key)) for key in ("diaginertia", "quat"))
        table[f"the inertia of {address}"] = inertia_content(moments, turn)
    elif element.tag == "inertia":
        keys = sorted(attributes)
        table[f"{' '.join(keys)} of {address}"] = Numbers(_numbers(" ".join(map(attributes.pop, keys))))
    table |= {f"`{key}` of {address}": _value(element.tag, key, text, reach_m) for key, text in attributes.items()}
    seen = Counter[str]()
    order = []
    for child in element:
        step = f"{child.tag}[{child.get('name')}]" if "name" in child.attrib else child.tag
        seen[step] += 1
        step += f"[{seen[step]}]" if seen[step] > 1 else ""
        order += [] if child.tag in _UNORDERED else [step]
        table |= _element(child, f"{address}/{step}", reach_m)
    if len(order) > 1 and element.tag != "mujoco":
        table[f"the order of the elements in {address}"] = " ".join(order)
    return table


def _value(tag: str, key: str, text: str, reach_m: float) -> Value:
    if key in _NAMES or _REFERENCES.fullmatch(key) or not all(map(_NUMBER.fullmatch, text.split(" "))):
        return text
    values = _numbers(text)
    if key == "vertex":
        return HullPoints(values.reshape(-1, 3), reach_m)
    if key == "quat":
        return rotation_content(values)
    if key == "rpy":
        from scipy.spatial.transform import Rotation

        return Numbers(Rotation.from_euler("xyz", values).as_matrix())
    if "axis" in (tag, key):
        return Numbers(values)
    return Numbers(values, reach_m if key in _POSITIONS else 0.0, separately=True)


def _numbers(text: str) -> Floats:
    words = text.split(" ")
    if not all(map(_NUMBER.fullmatch, words)):
        raise ValueError(f"`{text[:40]}` is not a list of numbers")
    return np.array(words, float)


def _hulls(obj: str, reach_m: float) -> Table:
    table: Table = {}
    for number, (name, mesh) in enumerate(hull_objects(obj)):
        table |= hull_content(f"object {number + 1}, {name}", mesh, reach_m)
    return table


def hull_objects(obj: str) -> list[tuple[str, Mesh]]:
    """An OBJ of named objects, each with its own vertices and then its triangles. Any other line is refused."""
    before, *objects = re.split(r"^o ", obj, flags=re.MULTILINE)
    if before:
        raise ValueError(f"a collision mesh has `{before[:40]}` before its first object")
    meshes = []
    first = 1
    for text in objects:
        name, *lines = text.splitlines()
        rows: dict[str, list[Floats]] = {"v ": [], "f ": []}
        for line in lines:
            if line[:2] not in rows:
                raise ValueError(f"a collision mesh has the line `{line[:40]}`")
            rows[line[:2]].append(_numbers(line[2:]).reshape(3))
        mesh = Mesh(np.reshape(rows["v "], (-1, 3)), np.reshape(rows["f "], (-1, 3)).astype(np.int64) - first)
        meshes.append((name, mesh))
        first += len(mesh.vertices)
    return meshes
