"""Authoring straight into a layer, with attribute types taken from USD's own schemas.

A stage would recompose after every edit, and would define the ancestors that other layers own.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, Vt

from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats, Mesh

TYPES = Sdf.ValueTypeNames
_TYPE_OF_VALUE = {bool: TYPES.Bool, int: TYPES.Int, float: TYPES.Float, str: TYPES.String}


@cache
def _definition(type_name: str, apis: tuple[str, ...]) -> Usd.PrimDefinition:
    registry = Usd.SchemaRegistry()
    if apis:
        return registry.BuildComposedPrimDefinition(type_name, apis)
    return registry.FindConcretePrimDefinition(type_name) or registry.GetEmptyPrimDefinition()


def define(layer: Sdf.Layer, path: str, type_name: str) -> Sdf.PrimSpec:
    spec = over(layer, path)
    spec.specifier = Sdf.SpecifierDef
    spec.typeName = type_name
    return spec


def define_in_scope(layer: Sdf.Layer, path: str, type_name: str) -> Sdf.PrimSpec:
    """Define a prim, and its parent as a scope."""
    define(layer, path.rpartition("/")[0], "Scope")
    return define(layer, path, type_name)


def over(layer: Sdf.Layer, path: str) -> Sdf.PrimSpec:
    return Sdf.CreatePrimInLayer(layer, path)


def apply(spec: Sdf.PrimSpec, *apis: str) -> None:
    applied = spec.GetInfo("apiSchemas").prependedItems
    spec.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=list(dict.fromkeys([*applied, *apis]))))


def put(spec: Sdf.PrimSpec, values: Mapping[str, Any]) -> None:
    """Set attributes, skipping None. Those of no schema that USD ships take their type from their value."""
    definition = _definition(spec.typeName, tuple(spec.GetInfo("apiSchemas").prependedItems))
    for name, value in values.items():
        if value is None:
            continue
        if known := definition.GetAttributeDefinition(name):
            put_typed(spec, name, known.GetTypeName(), value, known.GetVariability())
        else:
            value = value.item() if isinstance(value, np.generic) else value
            put_typed(spec, name, _TYPE_OF_VALUE[type(value)], value)


def put_typed(
    spec: Sdf.PrimSpec, name: str, kind: Sdf.ValueTypeName, value: Any, variability: Any = Sdf.VariabilityVarying
) -> Sdf.AttributeSpec:
    attribute = Sdf.AttributeSpec(spec, name, kind, variability, declaresCustom=name.startswith("afb:"))
    if isinstance(value, np.ndarray):
        holder = kind.type.pythonClass
        value = holder.FromNumpy(np.ascontiguousarray(value)) if kind.isArray else holder(*value.tolist())
    attribute.default = value
    return attribute


def relate(spec: Sdf.PrimSpec, name: str, targets: Sequence[str]) -> None:
    relationship = Sdf.RelationshipSpec(spec, name, custom=name.startswith("afb:"))
    relationship.targetPathList.prependedItems = list(targets)


def quaternion(rotation: Floats) -> Gf.Quatf:
    return Gf.Quatf(*quaternion_from_rotation(rotation).tolist())


def place(spec: Sdf.PrimSpec, parent_from_prim: Floats, scale: Floats | None = None) -> None:
    """Translate and orient: the operations that simulators write back to."""
    put_typed(spec, "xformOp:translate", TYPES.Double3, parent_from_prim[:3, 3])
    # USD takes the angle as the arc cosine of the scalar part, which in float32 is up to 0.0005 rad off.
    put_typed(spec, "xformOp:orient", TYPES.Quatd, Gf.Quatd(*quaternion_from_rotation(parent_from_prim[:3, :3])))
    put_typed(spec, "xformOp:scale", TYPES.Float3, np.ones(3) if scale is None else scale)
    put(spec, {"xformOpOrder": Vt.TokenArray(["xformOp:translate", "xformOp:orient", "xformOp:scale"])})


def put_triangles(spec: Sdf.PrimSpec, mesh: Mesh) -> None:
    arrays = {
        "subdivisionScheme": "none",
        "extent": np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)]),
        "points": mesh.vertices.astype(np.float32),
        "faceVertexCounts": np.full(len(mesh.faces), 3, dtype=np.int32),
        "faceVertexIndices": mesh.faces.astype(np.int32).ravel(),
    }
    put(spec, arrays)
