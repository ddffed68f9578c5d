"""The joints and actuators of a compiled MuJoCo model. Coordinates are shifted by `ref`, to be zero in its pose."""

from collections import defaultdict
from dataclasses import replace

import mujoco
import numpy as np

from afb_dag.formats.multibody.joints import gimbal, split_finding
from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint

_Joint = mujoco.mjtJoint
_Transmission = mujoco.mjtTrn
_ON_JOINT = (int(_Transmission.mjTRN_JOINT), int(_Transmission.mjTRN_JOINTINPARENT))
_ONE_COORDINATE = (int(_Joint.mjJNT_HINGE), int(_Joint.mjJNT_SLIDE))
_PLAIN_GAINS = (int(mujoco.mjtGain.mjGAIN_FIXED), int(mujoco.mjtGain.mjGAIN_PID))


class Actuators:
    """What the other formats can hold of each joint's and tendon's actuators, which the MJCF keeps as fittings.

    A servo is a drive, at a control of zero, and a motor is a force limit.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self.armature = np.zeros(model.njnt)
        self.damping = np.zeros(model.njnt)
        self._model = model
        self.on_joint: dict[int, list[int]] = defaultdict(list)
        self.on_tendon: dict[int, list[int]] = defaultdict(list)
        for index, (kind, (target, _)) in enumerate(zip(model.actuator_trntype, model.actuator_trnid, strict=True)):
            affine = model.actuator_biastype[index] <= int(mujoco.mjtBias.mjBIAS_AFFINE)
            plain = affine and model.actuator_gaintype[index] in _PLAIN_GAINS
            plain = plain and model.actuator_plugin[index] < 0
            if kind in _ON_JOINT and has_one_coordinate(model, target):
                self.armature[target] += model.actuator_armature[index] * self._gear(index) ** 2
                self.damping[target] += model.actuator_damping[index] * self._gear(index) ** 2
                self.on_joint[int(target)] += [index] * bool(plain)
            elif plain and kind == int(_Transmission.mjTRN_TENDON):
                self.on_tendon[int(target)].append(index)

    def drive(self, actuators: list[int], rest: float) -> Drive | None:
        """The servos' summed law, for a coordinate that is zero where MuJoCo's is `rest`."""
        model = self._model
        servos = [i for i in actuators if model.actuator_biastype[i] and model.actuator_biasprm[i, 1:3].any()]
        if not servos:
            return None
        stiffness = damping = push = 0.0
        for index in servos:
            gear = self._gear(index)
            (constant, per_length, per_speed) = model.actuator_biasprm[index, :3].tolist()
            control = float(np.clip(0.0, *self._control_range(index)))
            push += gear * (float(model.actuator_gainprm[index, 0]) * control + constant)
            stiffness -= per_length * gear**2
            damping -= per_speed * gear**2
        limit = _finite(sum(map(self._force_limit, servos)))
        if stiffness:
            return Drive(stiffness, damping, target=push / stiffness - rest, max_force=limit)
        return Drive(0.0, damping, target_velocity=push / damping if damping else 0.0, max_force=limit)

    def max_effort(self, joint: int) -> float | None:
        model = self._model
        own = float(np.abs(model.jnt_actfrcrange[joint]).max()) if model.jnt_actfrclimited[joint] else np.inf
        return _finite(min(own, self.motor_effort(self.on_joint[joint])))

    def motor_effort(self, actuators: list[int]) -> float:
        """The most that these actuators exert, where they are all motors; otherwise infinity."""
        if not actuators or self.drive(actuators, 0.0):
            return np.inf
        gains = [abs(self._gear(index) * self._model.actuator_gainprm[index, 0]) for index in actuators]
        reaches = [max(map(abs, self._control_range(index))) for index in actuators]
        limits = map(self._force_limit, actuators)
        return float(
            sum(min(gain and gain * reach, limit) for gain, reach, limit in zip(gains, reaches, limits, strict=True))
        )

    def _gear(self, actuator: int) -> float:
        return float(self._model.actuator_gear[self._model.actuator_outadr[actuator], 0])

    def _control_range(self, actuator: int) -> tuple[float, float]:
        control = self._model.actuator_ctrladr[actuator]
        low, high = self._model.actuator_ctrlrange[control]
        return (low, high) if self._model.actuator_ctrllimited[control] else (-np.inf, np.inf)

    def _force_limit(self, actuator: int) -> float:
        if not self._model.actuator_forcelimited[actuator]:
            return np.inf
        return abs(self._gear(actuator)) * float(np.abs(self._model.actuator_forcerange[actuator]).max())


def has_one_coordinate(model: mujoco.MjModel, joint: int) -> bool:
    return model.jnt_type[joint] in _ONE_COORDINATE


def rest_position(model: mujoco.MjModel, joint: int) -> float:
    return float(model.qpos0[model.jnt_qposadr[joint]])


def read_joint(
    model: mujoco.MjModel, index: int, weld: Joint, actuators: Actuators, backwards: bool, findings: list[Finding]
) -> list[Joint]:
    """One MuJoCo joint, given the fixed joint that its body would otherwise have. A ball joint gives three."""
    dof = model.jnt_dofadr[index]
    at = frame(position=model.jnt_pos[index])
    joint = replace(
        weld,
        kind="prismatic" if model.jnt_type[index] == int(_Joint.mjJNT_SLIDE) else "revolute",
        parent_from_joint=weld.parent_from_joint @ at,
        child_from_joint=at,
        axis=model.jnt_axis[index].copy(),
        friction=float(model.dof_frictionloss[dof]),
        damping=float(model.dof_damping[dof] + actuators.damping[index]),
        armature=float(model.dof_armature[dof] + actuators.armature[index]),
        max_effort=actuators.max_effort(index),
    )
    stiffness = float(model.jnt_stiffness[index])
    if model.jnt_type[index] == int(_Joint.mjJNT_BALL):
        cone = float(model.jnt_range[index, 1])
        limits = (-cone, cone) if model.jnt_limited[index] else None
        joints = gimbal(replace(joint, limits=limits, drive=Drive(stiffness, 0.0) if stiffness else None))
        findings.append(split_finding(joint.name, "ball", joints))
        return joints
    rest = rest_position(model, index)
    drive = actuators.drive(actuators.on_joint[index], rest)
    if stiffness and not drive:
        # An effort limit would clamp the drive that stands for the spring.
        joint = replace(joint, max_effort=None)
        drive = Drive(stiffness, 0.0, target=float(model.qpos_spring[model.jnt_qposadr[index]]) - rest)
    limits = _limits(model.jnt_range[index] - rest, backwards) if model.jnt_limited[index] else None
    return [replace(joint, limits=limits, drive=drive)]


def _limits(ends: Floats, backwards: bool) -> tuple[float, float]:
    low, high = ends.tolist()
    return (high, low) if backwards else (low, high)


def _finite(limit: float) -> float | None:
    return limit if 0 < limit < np.inf else None
