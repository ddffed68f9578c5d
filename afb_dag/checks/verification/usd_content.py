"""Every field of every spec in a package's layers, but for the few kinds that are known to have no physical effect."""

import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
from pxr import Gf, Sdf

from afb_dag.checks.readback.quantities import Numbers, Table, Value
from afb_dag.checks.verification.content import hull_content, inertia_content, rotation_content
from afb_dag.formats.usd.write.root import ROOT_METADATA
from afb_dag.model.arrays import Mesh
from afb_dag.model.exports import unpacked

_LOOKS = re.compile(r"/\w+/(Looks|Bodies/\w+/Visuals)(/\w+)*")
"""The prims that only show the item. The points of a visual mesh are compared with the signed surface instead."""
_LOOK_TYPES = ("Scope", "Mesh", "GeomSubset", "Material", "Shader")
_LOOK_PROPERTIES = re.compile(
    r"(primvars|inputs|outputs):[\w:]+|info:id|material:binding|points|extent|faceVertex(Counts|Indices)"
    r"|subdivisionScheme|subsetFamily:materialBind:familyType|elementType|familyName|indices"
)
_LABEL_PROPERTIES = re.compile(
    r"semantics:labels:\w+|simready:assetFrame:forwardDirection|afb:grasp:confidence|normals"
)
_PLAIN_FIELDS = ("typeName", "default", "variability", "custom", "interpolation", "connectionPaths", "targetPaths")
"""What a property without physical effect may have. Time samples would move the signed surface."""
_REMARKS = ("comment", "documentation")
_POSITIONS = re.compile(r"xformOp:translate|extent|points|physics:(localPos[01]|centerOfMass)")
_HULL = ("points", "faceVertexCounts", "faceVertexIndices")
_INERTIA = ("physics:diagonalInertia", "physics:principalAxes")

Fields = dict[tuple[Sdf.Path, str], Any]


def usd_content(files: Mapping[str, bytes], reach_m: float) -> dict[str, Table]:
    """A table for each layer. A binary sublayer only holds its parent's long arrays, and is listed with it."""
    layers = {name: data for name, data in files.items() if name.endswith((".usda", ".usdc"))}
    tables = {}
    with unpacked(layers) as folder:
        for name in [name for name in layers if name.endswith(".usda")]:
            fields = _fields(Sdf.Layer.OpenAsAnonymous(str(folder / name)))
            arrays = name.removesuffix(".usda") + ".usdc"
            sublayers = (Sdf.Path.absoluteRootPath, "subLayers")
            if arrays in layers and fields.get(sublayers) == [f"./{arrays.rpartition('/')[2]}"]:
                del fields[sublayers]
                del layers[arrays]
                for (path, key), value in _fields(Sdf.Layer.OpenAsAnonymous(str(folder / arrays))).items():
                    hidden = (path, key) in fields and fields[path, key] != value
                    fields[path, f"hidden {key}" if hidden else key] = value
            tables[name] = _table(fields, reach_m)
    return {name: tables.get(name, {}) for name in layers}


def _fields(layer: Sdf.Layer | None) -> Fields:
    if not layer:
        raise ValueError("a layer cannot be opened")
    paths: list[Sdf.Path] = []
    layer.Traverse(Sdf.Path.absoluteRootPath, paths.append)
    fields: Fields = {}
    for path in paths:
        if path.IsPrimVariantSelectionPath():
            fields[path, "variant"] = "present"
        # Targets and connections have paths, but no spec of their own.
        if spec := layer.GetObjectAtPath(path):
            fields |= {(path, key): value for key, value in _physical_fields(layer, spec)}
    return fields


def _physical_fields(layer: Sdf.Layer, spec: Sdf.Spec) -> Iterator[tuple[str, Any]]:
    path = spec.path
    in_looks = _LOOKS.fullmatch(str(path.GetPrimPath())) is not None
    shown_only = path.IsPropertyPath() and bool(
        _LABEL_PROPERTIES.fullmatch(path.name) or (in_looks and _LOOK_PROPERTIES.fullmatch(path.name))
    )
    value: object
    for key in spec.ListInfoKeys():
        if key in _REMARKS or (shown_only and key in _PLAIN_FIELDS):
            continue
        if key == "subLayers":
            value = list(layer.subLayerPaths)
        elif key == "subLayerOffsets":
            value = [offset for offset in layer.subLayerOffsets if not offset.IsIdentity()] or None
        elif key == "customLayerData":
            value = sorted(layer.customLayerData.keys() - ROOT_METADATA) or None
        elif key == "apiSchemas":
            value = _physical_schemas(spec.GetInfo(key), in_looks)
        else:
            value = spec.GetInfo(key)
        if value is not None and not _only_places(key, value, in_looks and path.IsPrimPath()):
            yield key, value


def _only_places(key: str, value: Any, is_look: bool) -> bool:
    """Whether a field does no more than name an ancestor, or define a prim that is only shown."""
    if key == "specifier":
        return bool(value == Sdf.SpecifierOver or (is_look and value == Sdf.SpecifierDef))
    return is_look and key == "typeName" and value in _LOOK_TYPES


def _physical_schemas(schemas: Sdf.TokenListOp, in_looks: bool) -> object:
    if schemas != Sdf.TokenListOp.Create(prependedItems=schemas.prependedItems):
        return schemas
    names = [name for name in schemas.prependedItems if not name.startswith("SemanticsLabelsAPI:")]
    return sorted(name for name in names if not (in_looks and name == "MaterialBindingAPI")) or None


def _table(fields: Fields, reach_m: float) -> Table:
    table: Table = {}
    for prim in dict.fromkeys(path.GetPrimOrPrimVariantSelectionPath() for path, _ in fields if path.IsPropertyPath()):
        if inertia := _take(fields, prim, _INERTIA):
            table[f"the inertia of {prim}"] = inertia_content(inertia[0], _components(inertia[1]))
        if hull := _take(fields, prim, _HULL):
            points, counts, indices = map(np.array, hull)
            triangles = len(indices) == 3 * len(counts) and (counts == 3).all()
            faces = indices.reshape(-1, 3) if triangles else np.empty((0, 3), int)
            table |= hull_content(str(prim), Mesh(points.astype(float).reshape(-1, 3), faces.astype(np.int64)), reach_m)
    # Values come first, since only the first differences are reported.
    for (path, key), value in sorted(fields.items(), key=lambda field: field[0][1] != "default"):
        scale = reach_m if _POSITIONS.fullmatch(path.name) else 0.0
        table[str(path) if key == "default" else f"the {key} of {path}"] = _value(value, scale)
    return table


def _take(fields: Fields, prim: Sdf.Path, names: tuple[str, ...]) -> list[Any]:
    """Remove and return the values of these attributes, if the prim has them all."""
    keys = [(prim.AppendProperty(name), "default") for name in names]
    return [fields.pop(key) for key in keys] if all(key in fields for key in keys) else []


def _components(quaternion: Any) -> list[float]:
    return [quaternion.real, *quaternion.imaginary]


def _value(value: Any, scale: float) -> Value:
    if isinstance(value, Gf.Quatf | Gf.Quatd):
        return rotation_content(_components(value))
    if isinstance(value, Real) or (hasattr(value, "__len__") and np.asarray(value).dtype.kind in "fi"):
        return Numbers(np.asarray(value), scale, separately=True)
    return str(value)
