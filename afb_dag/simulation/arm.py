"""An ideal robot arm: a heavy free body that is steered along a path, and carries a gripper or a peg."""

from collections.abc import Callable

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Floats
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specs import ADDED, pose_vector

ARM = f"{ADDED}arm"
TICK_S = 0.01
"""The period of the controller."""
_TOKEN_KG = 1e-6
_TOKEN_KG_M2 = 1e-9
"""MuJoCo moves no body that has no mass of its own."""


def add_arm(spec: mujoco.MjSpec, mass_kg: float) -> mujoco.MjsBody:
    """Its mass is all armature, which is the same in every direction and has no weight."""
    body = spec.worldbody.add_body(
        name=ARM, mass=_TOKEN_KG, inertia=[_TOKEN_KG_M2] * 3, ipos=[0, 0, 0], explicitinertial=True
    )
    body.add_joint(name=ARM, type=mujoco.mjtJoint.mjJNT_FREE, armature=mass_kg)
    return body


class Arm:
    """Pushes with no more than `most_force_n`, so that what is in its way stops it."""

    def __init__(self, rig: Rig, most_force_n: float) -> None:
        self.rig = rig
        self._most = most_force_n
        joint = rig.model.joint(ARM)
        self.body = int(joint.bodyid[0])
        self._qpos = rig.data.qpos[joint.qposadr[0] :][:7]
        self._qvel = rig.data.qvel[joint.dofadr[0] :][:6]
        self._load = rig.data.qfrc_applied[joint.dofadr[0] :][:6]
        self._mass = float(rig.model.dof_armature[joint.dofadr[0]])
        self.tick_s = rig.steps(TICK_S) * rig.model.opt.timestep
        self.target = np.eye(4)

    def place(self, world_from_arm: Floats) -> None:
        self.target = world_from_arm
        self._qpos[:] = pose_vector(world_from_arm)

    def shares(self, duration_s: float) -> Floats:
        """A value per tick that rises smoothly from 0 to 1."""
        time = np.linspace(0, 1, max(2, round(duration_s / self.tick_s)))
        return np.asarray(time**2 * (3 - 2 * time))

    def shift(self, offsets: Floats, stop: Callable[[], bool] | None = None) -> None:
        """Go through these offsets from the present target, one per tick, without turning."""
        start = pose_vector(self.target)
        self._follow(start + np.pad(offsets, ((0, 0), (0, 4))), stop)
        self.target = frame(position=offsets[-1]) @ self.target

    def move(self, offset: Floats, duration_s: float, stop: Callable[[], bool] | None = None) -> None:
        self.shift(self.shares(duration_s)[:, None] * offset, stop)

    def wait(self, duration_s: float) -> None:
        self.move(np.zeros(3), duration_s)

    def trace(self, poses: Floats, stop: Callable[[], bool] | None = None) -> None:
        """Go through these (n, 4, 4) poses, one per tick."""
        self._follow(np.array([pose_vector(pose) for pose in poses]), stop)
        self.target = poses[-1]

    def _follow(self, targets: Floats, stop: Callable[[], bool] | None) -> None:
        remaining = iter(targets)
        error = np.empty(6)

        def steer() -> bool:
            # Reach, within a tick, the speed that would close the error in two: the loop's poles are at one half.
            target = next(remaining)
            error[:3] = target[:3] - self._qpos[:3]
            mujoco.mju_subQuat(error[3:], target[3:], self._qpos[3:])
            wanted = self._mass * (error / (2 * self.tick_s) - self._qvel) / self.tick_s
            np.clip(wanted, -self._most, self._most, out=self._load)
            return stop is not None and stop()

        self.rig.run(len(targets) * self.tick_s, self.tick_s, steer)
