"""Compiling and stepping MuJoCo models, so that trouble inside the engine cannot go unnoticed."""

import mujoco

from afb_dag.model.errors import CheckError
from afb_dag.model.settings.runtime import Runtime

ENGINE = f"MuJoCo {mujoco.__version__}"
GRAVITY = 9.81
ENGINE_REMEDY = "Look for extreme masses, gains or overlaps, or record a shorter timestep under `tuning`."

_WARNINGS = {
    "mjWARN_INERTIA": "an inertia matrix was singular",
    "mjWARN_CONTACTFULL": "there were too many contacts",
    "mjWARN_CNSTRFULL": "there were too many constraints",
    "mjWARN_BADCTRL": "a control was not finite",
}


class EngineError(CheckError):
    """MuJoCo warned, reset itself or gave up. Whatever it computed after that means nothing."""

    def __init__(self, what: str) -> None:
        super().__init__("engine_warning", f"MuJoCo could not go on: {what}.", ENGINE_REMEDY)


def compile_spec(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """Compile, with the engine's log turned off: it would leave MUJOCO_LOG.TXT in the working directory."""
    log = mujoco.MjLogConfig.get()
    log.logto_file = log.logto_console = False
    log.set()
    spec.compiler.usethread = False
    return spec.compile()


def step(model: mujoco.MjModel, data: mujoco.MjData, count: int = 1) -> None:
    """Take `count` steps in C. A diverged simulation resets itself and then looks calm, so any warning is an error."""
    try:
        mujoco.mj_step(model, data, nstep=count)
    except mujoco.FatalError as error:
        raise EngineError(str(error).splitlines()[0]) from error
    counts = data.warning.number
    if counts.any():
        kind = mujoco.mjtWarning(int(counts.argmax())).name
        raise EngineError(_WARNINGS.get(kind, "the simulation diverged and reset itself"))


def combined_friction(runtime: Runtime, item: float, other: float) -> float:
    """The coefficient of a contact between the item and another surface."""
    rules = {"item": item, "max": max(item, other), "geometric": (item * other) ** 0.5, "min": min(item, other)}
    return float(rules[runtime.friction_combination])


def resting_depth_m(runtime: Runtime) -> float:
    """How far a soft contact lets a body sink under its own weight, whatever its mass: g (1 - d) (τ ζ)², d = 0.9."""
    time_constant = max(runtime.contact_time_constant_s, 2 * runtime.timestep_s)
    return GRAVITY * 0.1 * (time_constant * runtime.contact_damping_ratio) ** 2
