"""Applies one row of a sample table to a compiled MuJoCo model."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from afb_dag.geometry.frames import quaternion_from_rotation, rotation_from_quaternion
from afb_dag.model.errors import UsageError
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.physics.mass.sampling import CENTRE_COLUMNS, TENSOR_COLUMNS

UNCHANGED = 1e-7
"""The relative difference that a table saved as float32 may have from the model."""


def apply_sample(model: mujoco.MjModel, row: Mapping[str, Any], prefix: str = "") -> None:
    """Give the item's bodies in `model` the row's mass, centre, inertia and sliding friction.

    `row` is a row of `afb_dag.sample`, as a Series or a dict. `prefix` is the one under which the item was attached.
    """
    values = dict(row)
    changed = []
    for name in (key.removesuffix(".mass_kg") for key in values if key.endswith(".mass_kg")):
        body = _find(model, mujoco.mjtObj.mjOBJ_BODY, prefix + name)
        _set_inertial(model, body, name, values)
        geoms = np.flatnonzero((model.geom_bodyid == body) & ((model.geom_contype | model.geom_conaffinity) != 0))
        model.geom_friction[geoms, 0] = float(values[f"{name}.dynamic_friction"])
        changed += geoms.tolist()
    for part in (key.removesuffix(".geoms") for key in values if key.endswith(".geoms")):
        own = [_find(model, mujoco.mjtObj.mjOBJ_GEOM, prefix + geom) for geom in values[f"{part}.geoms"].split()]
        model.geom_friction[own, 0] = float(values[f"{part}.dynamic_friction"])
    pairs = np.isin(model.pair_geom1, changed) & np.isin(model.pair_geom2, changed)
    sliding = model.geom_friction[:, 0]
    model.pair_friction[pairs, :2] = np.maximum(sliding[model.pair_geom1], sliding[model.pair_geom2])[pairs, None]
    # mj_setConst overwrites the state of the data that it is given, so it gets its own.
    mujoco.mj_setConst(model, mujoco.MjData(model))


def _find(model: mujoco.MjModel, kind: mujoco.mjtObj, name: str) -> int:
    index = int(mujoco.mj_name2id(model, kind, name))
    if index < 0:
        raise UsageError(
            "sample_model", f"The model has nothing named {name}.", "Pass the `prefix` that the item was attached with."
        )
    return index


def _set_inertial(model: mujoco.MjModel, body: int, name: str, values: Mapping[str, Any]) -> None:
    centre = np.array([float(values[f"{name}.{column}"]) for column in CENTRE_COLUMNS])
    tensor = np.zeros((3, 3))
    for column, (row, other) in TENSOR_COLUMNS.items():
        tensor[row, other] = tensor[other, row] = float(values[f"{name}.{column}"])
    mass = float(values[f"{name}.mass_kg"])
    axes = rotation_from_quaternion(model.body_iquat[body])
    along_axes = axes.T @ tensor @ axes
    moments = np.diag(along_axes)
    same_axes = np.abs(along_axes - np.diag(moments)).max() <= UNCHANGED * moments.max()
    same_centre = np.abs(centre - model.body_ipos[body]).max() <= UNCHANGED * np.sqrt(moments.max() / mass)
    if not (same_axes and same_centre):
        if model.body_simple[body]:
            raise UsageError(
                "sample_model",
                f"MuJoCo compiled {name} as a simple body, whose centre of mass cannot be moved afterwards.",
                f"Set `spec.body({name!r}).simple = False` before compiling.",
            )
        moments, axes = principal_axes(tensor)
        model.body_ipos[body] = centre
        model.body_iquat[body] = quaternion_from_rotation(axes)
    model.body_mass[body] = mass
    model.body_inertia[body] = moments
