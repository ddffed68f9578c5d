"""Keyframes by the names of joints and actuators, so that they hold however the package orders its coordinates."""

from collections.abc import Iterator

import mujoco

from afb_dag.formats.mjcf.read.constraints import ItemIds
from afb_dag.formats.mjcf.read.joints import has_one_coordinate
from afb_dag.geometry.frames import rotation_from_quaternion
from afb_dag.model.fittings import UNNAMED, Fitting
from afb_dag.model.markup import numbers


def read_keyframes(model: mujoco.MjModel, layout: ItemIds) -> list[Fitting]:
    return [
        Fitting(
            "keyframe",
            "key",
            {"name": model.key(key).name or f"{UNNAMED}{key}", "time": numbers(model.key_time[key])},
            (*_joint_entries(model, layout, key), *_actuator_entries(model, key)),
        )
        for key in range(model.nkey)
    ]


def _entry(kind: str, name: str, **values: object) -> Fitting:
    return Fitting("keyframe", kind, {kind: name, **{key: numbers(value) for key, value in values.items()}})


def _joint_entries(model: mujoco.MjModel, layout: ItemIds, key: int) -> Iterator[Fitting]:
    for joint, name in layout.joints.items():
        position = model.key_qpos[key, model.jnt_qposadr[joint] :]
        velocity = model.key_qvel[key, model.jnt_dofadr[joint] :]
        if has_one_coordinate(model, joint):
            yield _entry("joint", name, qpos=position[0], qvel=velocity[0])
        elif model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_FREE):
            yield _entry("body", layout.bodies[model.jnt_bodyid[joint]], qpos=position[:7], qvel=velocity[:6])
        else:
            from scipy.spatial.transform import Rotation

            angles = Rotation.from_matrix(rotation_from_quaternion(position[:4])).as_euler("XYZ")
            for letter, angle, rate in zip("xyz", angles, velocity, strict=False):
                yield _entry("joint", f"{name}_{letter}", qpos=angle, qvel=rate)


def _actuator_entries(model: mujoco.MjModel, key: int) -> Iterator[Fitting]:
    for index in range(model.nactuator):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_ACTUATOR, index) or f"{UNNAMED}{index}"
        controls = model.key_ctrl[key, model.actuator_ctrladr[index] :][: model.actuator_ctrlnum[index]]
        states = model.key_act[key, model.actuator_actadr[index] :][: model.actuator_actnum[index]]
        yield _entry("actuator", name, ctrl=controls, act=states)
