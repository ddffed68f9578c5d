"""A source as MuJoCo compiled it, kept so that the package can be run beside it."""

import mujoco
import numpy as np

from afb_dag.formats.mjcf.read.joints import Actuators
from afb_dag.formats.multibody.names import renaming


def saved_model(model: mujoco.MjModel) -> bytes:
    buffer = np.zeros(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()


def loaded_model(saved: bytes) -> mujoco.MjModel:
    return mujoco.MjModel.from_binary_path("source.mjb", {"source.mjb": saved})


def joint_efforts(saved: bytes) -> dict[str, float | None]:
    """The most that each joint's motors exert, by the name that it has in the records."""
    model = loaded_model(saved)
    actuators = Actuators(model)
    names = [model.joint(index).name for index in range(model.njnt)]
    renamed = renaming(names)
    return {renamed[name]: actuators.max_effort(index) for index, name in enumerate(names)}
