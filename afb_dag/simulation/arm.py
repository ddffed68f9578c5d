"""An ideal robot arm: a heavy free body that is steered along a path, and carries a gripper or a peg."""

from collections.abc import Callable

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, pose_vector
from afb_dag.model.arrays import Floats
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.staging import ADDED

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
    """Steers the free body `name`, whose mass and moments of inertia all have the value `mass_kg`.

    It pushes with no more than `most_force_n`, so that what is in its way stops it.
    """

    def __init__(self, rig: Rig, name: str, mass_kg: float, most_force_n: float) -> None:
        self.rig = rig
        self._most = most_force_n
        self.body = rig.world.bodies.index(name)
        self._mass = mass_kg
        self.tick_s = rig.world.steps(TICK_S) * rig.world.timestep_s
        self.target = np.eye(4)

    def place(self, world_from_arm: Floats) -> None:
        self.target = world_from_arm
        self.rig.world.place(self.body, world_from_arm)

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
        world = self.rig.world
        error = np.empty(6)
        turn = np.empty(4)

        def steer() -> bool:
            # Reach, within a tick, the speed that would close the error in two: the loop's poles are at one half.
            target = next(remaining)
            pose = world.pose(self.body)
            error[:3] = target[:3] - pose[:3, 3]
            mujoco.mju_mat2Quat(turn, pose[:3, :3].ravel())
            mujoco.mju_subQuat(error[3:], target[3:], turn)
            velocity = world.velocity(self.body)
            velocity[3:] = velocity[3:] @ pose[:3, :3]
            load = (self._mass * (error / (2 * self.tick_s) - velocity) / self.tick_s).clip(-self._most, self._most)
            world.apply(self.body, load[:3], pose[:3, :3] @ load[3:])
            return stop is not None and stop()

        self.rig.run(len(targets) * self.tick_s, self.tick_s, steer)
