"""Compiling, stepping and reading MuJoCo models, so that trouble inside the engine cannot go unnoticed."""

import re
from collections.abc import Iterable

import mujoco
import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError
from afb_dag.model.settings.runtime import Runtime
from afb_dag.model.shapes import Primitive, PrimitiveKind

ENGINE = f"MuJoCo {mujoco.__version__}"
GRAVITY = 9.81
ENGINE_REMEDY = "Look for extreme masses, gains or overlaps, or record a shorter timestep under `tuning`."

_WARNINGS = {
    "mjWARN_INERTIA": "an inertia matrix was singular",
    "mjWARN_CONTACTFULL": "there were too many contacts",
    "mjWARN_CNSTRFULL": "there were too many constraints",
    "mjWARN_BADCTRL": "a control was not finite",
}
_PRIMITIVES: dict[int, tuple[PrimitiveKind, int]] = {
    int(mujoco.mjtGeom.mjGEOM_BOX): ("box", 3),
    int(mujoco.mjtGeom.mjGEOM_SPHERE): ("sphere", 1),
    int(mujoco.mjtGeom.mjGEOM_CYLINDER): ("cylinder", 2),
    int(mujoco.mjtGeom.mjGEOM_CAPSULE): ("capsule", 2),
}
_SEGMENTS = 32
"""Around a round shape, whose mesh then lies within 0.5% of its radius."""


class EngineError(CheckError):
    """An engine warned, reset itself or gave up. Whatever it computed after that means nothing."""

    def __init__(self, what: str, engine: str = "MuJoCo") -> None:
        super().__init__("engine_warning", f"{engine} could not go on: {what}.", ENGINE_REMEDY)


def compile_spec(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """Compile, with the engine's log turned off: it would leave MUJOCO_LOG.TXT in the working directory."""
    log = mujoco.MjLogConfig.get()
    log.logto_file = False
    log.logto_console = False
    log.set()
    spec.compiler.usethread = False
    try:
        return spec.compile()
    except ValueError as error:
        raise _refusal(spec, str(error)) from error


def _refusal(spec: mujoco.MjSpec, reason: str) -> CheckError:
    """MuJoCo moves no body whose mass or inertia is under `mjMINVAL`, which a part of about a millimetre reaches."""
    named = re.search(r"Element name '(.*?)'", reason)
    body = spec.body(named[1]) if named and "mjMINVAL" in reason else None
    if body is None:
        return CheckError("engine_warning", f"MuJoCo refuses the model: {' '.join(reason.split())}.", ENGINE_REMEDY)
    moments = body.inertia if np.isnan(body.fullinertia[0]) else body.fullinertia[:3]
    # The moments of a box add up to its mass times the square of its diagonal, over six.
    diagonal_m = np.sqrt(6 * moments.sum() / body.mass) if body.mass else 0.0
    return CheckError(
        "too_small_to_simulate",
        f"The body '{body.name}' is about {1e3 * diagonal_m:.3g} mm across and weighs {body.mass:.2g} kg. "
        f"MuJoCo cannot move it, since its mass or a moment of its inertia is under {mujoco.mjMINVAL:g}.",
        "Check the `unit`. If the part really is so small or thin, enlarge it with `scale`, or set `base: fixed`.",
    )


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
    """The collision shapes of those bodies that have any, each in its own frame."""
    geoms = {body: np.flatnonzero((model.geom_bodyid == body) & (model.geom_contype > 0)).tolist() for body in bodies}
    return {body: concatenate(geom_mesh(model, geom) for geom in own) for body, own in geoms.items() if own}
