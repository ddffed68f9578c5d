"""`geo.usda`: the bodies in their reference pose, and the visual surface as the source has it."""

import numpy as np
from pxr import Sdf, Vt

from afb_dag.formats.usd.write.layers import layer_files, new_layer
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import TYPES, define, define_in_scope, place, put_triangles, put_typed
from afb_dag.geometry.shading import corner_normals, indexed
from afb_dag.model.arrays import Floats32, Mesh
from afb_dag.model.scene import Part, Scene


def bodies_layer(item: str, scene: Scene, paths: PrimPaths | None = None) -> Sdf.Layer:
    paths = paths or PrimPaths.of(item, scene)
    layer = new_layer(item)
    define(layer, paths.root, "Xform").kind = "component"
    for body in scene.bodies:
        place(define_in_scope(layer, paths.body(body.name), "Xform"), body.item_from_body)
    return layer


def geometry_files(item: str, scene: Scene) -> dict[str, bytes]:
    paths = PrimPaths.of(item, scene)
    layer = bodies_layer(item, scene)
    for body in scene.bodies:
        for part in body.parts:
            put_part(define_in_scope(layer, paths.part(body.name, part.name), "Mesh"), part)
    return layer_files("geo", layer)


def saved_mesh(mesh: Mesh) -> Mesh:
    """Loose triangles, as an STL has them, share their equal corners, which makes them a sixth of the size."""
    if len(mesh.vertices) < mesh.faces.size:
        return mesh
    points, indices = indexed(mesh.vertices.astype(np.float32))
    return Mesh(points.astype(np.float64), indices[mesh.faces])


def put_part(spec: Sdf.PrimSpec, part: Part) -> None:
    put_triangles(spec, saved_mesh(part.mesh))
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
