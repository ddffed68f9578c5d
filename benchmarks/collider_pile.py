"""The time that MuJoCo takes per step for a pile of objects in a bin."""

import time
from collections.abc import Sequence

import mujoco
import numpy as np

SIZE_M = 0.15
"""Every object is scaled to this longest side, so that a truck and a nut can share a bin."""
HALF_BIN_M = 0.16
FALLING_STEPS = 500
TIMED_STEPS = 250


def pile_step_ms(objects: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]], seed: int) -> tuple[float, float]:
    """CPU time and contacts per step once the pile has formed. An object is its mesh's vertices, and its hulls."""
    model = _pile(objects, np.random.default_rng(seed))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, FALLING_STEPS)
    contacts = 0
    start = time.process_time()
    for _ in range(TIMED_STEPS):
        mujoco.mj_step(model, data)
        contacts += data.ncon
    spent = time.process_time() - start
    if data.warning.number.any():
        raise RuntimeError("MuJoCo warned, so the time would be that of a simulation that was reset.")
    return 1000 * spent / TIMED_STEPS, contacts / TIMED_STEPS


def _pile(objects: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]], random: np.random.Generator) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.memory = 1 << 28
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for normal in ((0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)):
        wall = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1), zaxis=normal)
        wall.pos = -HALF_BIN_M * np.array([*normal[:2], 0])
    for place, index in enumerate(random.permutation(len(objects))):
        vertices, hulls = objects[index]
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        scale = SIZE_M / np.ptp(vertices, axis=0).max()
        across = HALF_BIN_M * (np.array([place % 2, place // 2 % 2]) - 0.5)
        body = spec.worldbody.add_body(pos=(*across, 0.12 + 0.2 * (place // 4)), quat=random.normal(size=4))
        body.mass = 0.2
        body.inertia = [4e-4] * 3
        body.ipos = [0, 0, 0]
        body.explicitinertial = True
        body.add_freejoint()
        for number, hull in enumerate(hulls):
            spec.add_mesh(name=f"{index}_{number}", uservert=((hull - centre) * scale).ravel())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{index}_{number}")
    return spec.compile()
