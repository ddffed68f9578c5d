"""The time that MuJoCo takes per step for a pile of objects in a bin."""

import time
from collections.abc import Sequence

import mujoco
import numpy as np

from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.shapes import Convex, Hull, Primitive

SIZE_M = 0.15
"""Every object is scaled to this longest side, so that a truck and a nut can share a bin."""
HALF_BIN_M = 0.16
FALLING_STEPS = 500
TIMED_STEPS = 250
SEEDS = 3
Objects = Sequence[tuple[np.ndarray, Sequence[np.ndarray | Convex]]]
"""Each is its mesh's vertices, and its shapes or the points of its hulls."""


def print_pile(theirs: Objects, ours: Objects) -> None:
    """The two piles take turns, so that a change in the machine's load hits both."""
    steps = np.mean([[pile_step_ms(theirs, seed), pile_step_ms(ours, seed)] for seed in range(SEEDS)], axis=0)
    print(f"A pile of {len(ours)}: {steps[1, 0]:.2f} ms a step against CoACD's {steps[0, 0]:.2f} ms", end=" ")
    print(f"({steps[1, 0] / steps[0, 0]:.2f}x; target 1x), with {steps[1, 1]:.0f} contacts against {steps[0, 1]:.0f}.")


def pile_step_ms(objects: Objects, seed: int) -> tuple[float, float]:
    """CPU time and contacts per step once the pile has formed."""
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


def _pile(objects: Objects, random: np.random.Generator) -> mujoco.MjModel:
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
            if isinstance(hull, Primitive):
                geom = body.add_geom(type=getattr(mujoco.mjtGeom, f"mjGEOM_{hull.kind.upper()}"))
                geom.size[: len(hull.size_m)] = np.multiply(hull.size_m, scale)
                geom.pos = (hull.body_from_shape[:3, 3] - centre) * scale
                geom.quat = quaternion_from_rotation(hull.body_from_shape[:3, :3])
                continue
            points = hull.vertices if isinstance(hull, Hull) else hull
            spec.add_mesh(name=f"{index}_{number}", uservert=((points - centre) * scale).ravel())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{index}_{number}")
    return spec.compile()
