"""`geo.usda`: the bodies in their reference pose, and the visual surface as the source has it."""

import numpy as np
from pxr import Sdf, Vt

from afb_dag.geometry.shading import corner_normals, indexed
from afb_dag.model.arrays import Floats32
from afb_dag.model.scene import Part, Scene
from afb_dag.openusd.layers import crate_bytes, layer_bytes, new_layer
from afb_dag.openusd.paths import PrimPaths
from afb_dag.openusd.specs import TYPES, bounds, define, define_in_scope, over, place, put, put_triangles, put_typed

MOST_TEXT_FACES = 500
"""The arrays of a larger item go into a binary sublayer."""


def bodies_layer(item: str, scene: Scene) -> Sdf.Layer:
    paths, layer = PrimPaths.of(item, scene), new_layer(item)
    define(layer, paths.root, "Xform").kind = "component"
    for body in scene.bodies:
        place(define_in_scope(layer, paths.body(body.name), "Xform"), body.item_from_body)
    return layer


def geometry_files(item: str, scene: Scene) -> dict[str, bytes]:
    paths, layer = PrimPaths.of(item, scene), bodies_layer(item, scene)
    heavy = sum(len(part.mesh.faces) for body in scene.bodies for part in body.parts) > MOST_TEXT_FACES
    arrays = new_layer(item) if heavy else layer
    for body in scene.bodies:
        for part in body.parts:
            path = paths.part(body.name, part.name)
            mesh = define_in_scope(layer, path, "Mesh")
            put(mesh, {"subdivisionScheme": "none", "extent": bounds(part.mesh.vertices)})
            _put_arrays(over(arrays, path), part)
    if not heavy:
        return {"layers/geo.usda": layer_bytes(layer)}
    layer.subLayerPaths = ["./geo.usdc"]
    return {"layers/geo.usda": layer_bytes(layer), "layers/geo.usdc": crate_bytes(arrays)}


def _put_arrays(spec: Sdf.PrimSpec, part: Part) -> None:
    put_triangles(spec, part.mesh)
    _put_primvar(spec, "normals", TYPES.Normal3fArray, corner_normals(part))
    if part.uvs is not None:
        _put_primvar(spec, "st", TYPES.TexCoord2fArray, part.uvs)
    if part.colours is not None:
        _put_primvar(spec, "displayColor", TYPES.Color3fArray, part.colours[..., :3])
        if part.colours[..., 3].min() < 1:
            _put_primvar(spec, "displayOpacity", TYPES.FloatArray, part.colours[..., 3:])


def _put_primvar(spec: Sdf.PrimSpec, name: str, kind: Sdf.ValueTypeName, corners: Floats32) -> None:
    """Indexed by face corner, so that a seam or a crease splits no point."""
    values, indices = indexed(corners)
    put_typed(spec, f"primvars:{name}", kind, values).SetInfo("interpolation", "faceVarying")
    put_typed(spec, f"primvars:{name}:indices", TYPES.IntArray, Vt.IntArray.FromNumpy(indices.astype(np.int32)))
