"""A source as MuJoCo compiled it, kept so that the package can be run beside it."""

import mujoco
import numpy as np


def saved_model(model: mujoco.MjModel) -> bytes:
    buffer = np.zeros(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()


def loaded_model(saved: bytes) -> mujoco.MjModel:
    return mujoco.MjModel.from_binary_path("source.mjb", {"source.mjb": saved})
