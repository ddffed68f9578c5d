"""The collision shapes of a compiled model, as meshes."""

from collections.abc import Iterable

import mujoco
import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.shapes import Primitive, PrimitiveKind

_PRIMITIVES: dict[int, tuple[PrimitiveKind, int]] = {
    int(mujoco.mjtGeom.mjGEOM_BOX): ("box", 3),
    int(mujoco.mjtGeom.mjGEOM_SPHERE): ("sphere", 1),
    int(mujoco.mjtGeom.mjGEOM_CYLINDER): ("cylinder", 2),
    int(mujoco.mjtGeom.mjGEOM_CAPSULE): ("capsule", 2),
}
_SEGMENTS = 32


def geom_mesh(model: mujoco.MjModel, geom: int) -> Mesh:
    """In its body's frame. The compiler re-centres a mesh, and moves the offset into the geom's pose."""
    body_from_geom = frame(rotation_from_quaternion(model.geom_quat[geom]), model.geom_pos[geom])
    if int(model.geom_type[geom]) in _PRIMITIVES:
        kind, sizes = _PRIMITIVES[int(model.geom_type[geom])]
        return convex_mesh(Primitive(kind, tuple(model.geom_size[geom, :sizes]), body_from_geom), _SEGMENTS)
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return transform_mesh(body_from_geom, Mesh(vertices.astype(np.float64), faces.astype(np.int64)))


def body_meshes(model: mujoco.MjModel, bodies: Iterable[int]) -> dict[int, Mesh]:
    """The shapes of those bodies that have any, each in its own frame."""
    return {
        body: concatenate(geom_mesh(model, geom) for geom in np.flatnonzero(model.geom_bodyid == body).tolist())
        for body in bodies
        if model.body_geomnum[body]
    }
