"""Which of a model's masses its author stated, and which MuJoCo only filled in."""

import math

import mujoco
import numpy as np

from afb_dag.geometry.frames import rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.mass import Inertial

_LEAST_MOMENT_KG_M2 = 1e-14
"""Ten times the least that MuJoCo accepts."""
_STAND_IN_MOMENT_KG_M2 = 1e-12
_UNSET_DENSITY_KG_M3 = 1000.0


def engine_inertial(model: mujoco.MjModel, body: int) -> Inertial:
    turn = rotation_from_quaternion(model.body_iquat[body])
    tensor = turn * model.body_inertia[body] @ turn.T
    return Inertial(float(model.body_mass[body]), model.body_ipos[body].copy(), tensor)


def set_inertial_aside(body: mujoco.MjsBody) -> tuple[float, Floats, bool] | None:
    """The stated mass and tensor, and whether the tensor is in the inertial frame. None where MuJoCo infers them."""
    stated = None
    if body.explicitinertial:
        diagonal = bool(np.isnan(body.fullinertia[0]))
        tensor = np.diag(body.inertia) if diagonal else body.fullinertia[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
        stated = (float(body.mass), tensor, diagonal)
        if not (body.mass >= 0 and np.isfinite(tensor).all() and np.linalg.eigvalsh(tensor)[0] > _LEAST_MOMENT_KG_M2):
            body.mass = abs(body.mass)
            body.inertia = [_STAND_IN_MOMENT_KG_M2] * 3
            body.fullinertia = [np.nan, 0, 0, 0, 0, 0]
    return None if infers_inertial(body) else stated


def infers_inertial(body: mujoco.MjsBody) -> bool:
    """Whether MuJoCo takes the body's mass properties from its geoms, even over an <inertial>."""
    rule = body.compiler.inertiafromgeom
    automatic = rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO and not body.explicitinertial
    return bool((automatic or rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE) and weighed_geoms(body))


def weighed_geoms(body: mujoco.MjsBody) -> list[mujoco.MjsGeom]:
    """The geoms that MuJoCo would take the body's mass from."""
    low, high = body.compiler.inertiagrouprange
    return [
        geom
        for geom in body.geoms
        if low <= geom.group <= high and (geom.density if math.isnan(geom.mass) else geom.mass)
    ]


def keeps_inferred(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> bool:
    """Whether what MuJoCo infers is meant: every geom states a mass or a density, or the total is set.

    With actuators it is always meant, since their gains are tuned to it.
    """
    return infers_inertial(body) and (bool(spec.actuators) or not has_default_density(spec, body))


def has_default_density(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> bool:
    unstated = (math.isnan(geom.mass) and geom.density == _UNSET_DENSITY_KG_M3 for geom in weighed_geoms(body))
    return infers_inertial(body) and spec.compiler.settotalmass <= 0 and any(unstated)


def weighs_meshes(spec: mujoco.MjSpec) -> bool:
    """Whether something that is kept follows from the volume of a mesh, as `springdamper` does from every mass."""
    if not spec.meshes:
        return False
    sprung = any(joint.springdamper.any() for joint in spec.joints)
    bodies = [body for body in spec.bodies[1:] if keeps_inferred(spec, body) or (sprung and infers_inertial(body))]
    return any(geom.meshname for body in bodies for geom in weighed_geoms(body))
