"""A saved model with the floor and light that it needs to be looked at."""

from pathlib import Path

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_failure, mesh_points
from afb_dag.model.arrays import Floats

FLOOR_COLOURS = ((0.3, 0.34, 0.4), (0.24, 0.28, 0.34))
"""Two dark greys, against which an item without colours stands out."""
AMBIENT_SHARE = 0.35
"""Of the headlight, so that faces that turn away from it can still be seen."""


def preview_model(path: Path) -> mujoco.MjModel:
    """The floor touches the item where it stands, so nothing is moved from its reference pose."""
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        low, high = _bounds(spec.compile())
    except ValueError as error:
        raise load_failure(path.name, error) from error
    centre = (low + high) / 2
    size = float(np.linalg.norm(high - low))
    spec.add_texture(
        name="floor",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=FLOOR_COLOURS[0],
        rgb2=FLOOR_COLOURS[1],
        width=256,
        height=256,
    )
    material = spec.add_material(name="floor", texrepeat=(12, 12))
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "floor"
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, size=(3 * size,) * 3, pos=(*centre[:2], low[2]), material="floor")
    spec.visual.headlight.ambient = (AMBIENT_SHARE,) * 3
    spec.visual.headlight.diffuse = (1 - AMBIENT_SHARE,) * 3
    spec.stat.center = centre
    spec.stat.extent = size
    spec.visual.global_.azimuth = 135
    spec.visual.global_.elevation = -25
    return spec.compile()


def _bounds(model: mujoco.MjModel) -> tuple[Floats, Floats]:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    points = np.hstack([mesh_points(model, data, geom) for geom in range(model.ngeom) if model.geom_dataid[geom] >= 0])
    return points.min(axis=1), points.max(axis=1)
