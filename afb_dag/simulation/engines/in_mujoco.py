"""MuJoCo, which runs the saved MJCF itself."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.geometry.frames import frame, pose_vector
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import MjcfModel
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import ENGINE, body_meshes, compile_spec, step
from afb_dag.simulation.specs import FLOOR, staged_spec, with_joints_locked
from afb_dag.simulation.staging import Staging
from afb_dag.simulation.world import Engine, World

_ANY_DISTANCE_M = 1e9
"""MuJoCo reports a distance only up to a given bound."""


@dataclass(frozen=True, eq=False)
class Mujoco(Engine):
    """Unless it is `replaced`, `runtime` is the one that the model was saved with."""

    name = "MuJoCo"
    saved: MjcfModel
    runtime: Runtime = field(default_factory=Runtime)
    replaced: bool = False

    @property
    def version(self) -> str:
        return ENGINE

    def spec(self, staging: Staging) -> mujoco.MjSpec:
        return staged_spec(self.saved, staging, self.runtime, self.replaced)

    def world(self, staging: Staging) -> "MujocoWorld":
        return MujocoWorld(self.saved, self.spec(staging))


class MujocoWorld(World):
    """A saved model, or a `spec` made from it."""

    def __init__(self, saved: MjcfModel, spec: mujoco.MjSpec | None = None) -> None:
        self.saved = saved
        self._compiled = compile_spec(load_spec(saved) if spec is None else spec)
        self.model = self._compiled
        self.data = mujoco.MjData(self.model)
        self.timestep_s = float(self.model.opt.timestep)
        self.bodies = [self.model.body(index).name for index in range(self.model.nbody)]
        self._floor = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_GEOM, FLOOR)
        self.floor_m = None
        if self._floor >= 0:
            floor = self.model.geom(self._floor)
            self.floor_m = float(floor.pos[2] + floor.size[2] * (floor.type[0] == mujoco.mjtGeom.mjGEOM_BOX))

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)

    def advance(self, steps: int) -> None:
        self.model.opt.timestep = self.timestep_s
        step(self.model, self.data, steps)

    def set_gravity(self, vector: Floats) -> None:
        self.model.opt.gravity[:] = vector

    def poses(self) -> Floats:
        # After a step, the frames are still those from before it.
        mujoco.mj_kinematics(self.model, self.data)
        poses = np.zeros((self.model.nbody, 4, 4))
        poses[:, :3, :3] = self.data.xmat.reshape(-1, 3, 3)
        poses[:, :3, 3] = self.data.xpos
        poses[:, 3, 3] = 1.0
        return poses

    def state(self) -> Floats:
        return np.array(self.data.qpos)

    def meshes(self) -> dict[int, Mesh]:
        return body_meshes(self.model, range(1, self.model.nbody))

    def root(self, body: int) -> int:
        return int(self.model.body_rootid[body])

    def pose(self, root: int) -> Floats:
        qpos = self._free_qpos(root)
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, qpos[3:])
        return frame(rotation.reshape(3, 3), qpos[:3])

    def place(self, root: int, world_from_root: Floats) -> None:
        self._free_qpos(root)[:] = pose_vector(world_from_root)
        self.data.qvel[self.model.body_dofadr[root] :][:6] = 0.0

    def velocity(self, root: int) -> Floats:
        velocity = np.array(self.data.qvel[self.model.body_dofadr[root] :][:6])
        mujoco.mju_rotVecQuat(velocity[3:], velocity[3:].copy(), self._free_qpos(root)[3:])
        return velocity

    def apply(self, body: int, force: Floats, torque: Floats, point: Floats | None = None) -> None:
        if point is not None:
            mujoco.mj_kinematics(self.model, self.data)
            torque = torque + np.cross(point - self.data.xipos[body], force)
        self.data.xfrc_applied[body, :3] = force
        self.data.xfrc_applied[body, 3:] = torque

    def position(self, joint: str) -> float:
        return float(self.data.joint(joint).qpos[0])

    def set_position(self, joint: str, position: float) -> None:
        self.data.joint(joint).qpos = position

    def speed(self, joint: str) -> float:
        return float(self.data.joint(joint).qvel[0])

    def push(self, joint: str, load: float) -> None:
        self.data.joint(joint).qfrc_applied = load

    def lowest_m(self) -> float:
        mujoco.mj_kinematics(self.model, self.data)
        geoms = np.flatnonzero(self.model.geom_bodyid).tolist()
        model = self.model
        return float(
            min(mujoco.mj_geomDistance(model, self.data, self._floor, g, _ANY_DISTANCE_M, None) for g in geoms)
        )

    def deepest_contact(self) -> tuple[float, str]:
        mujoco.mj_fwdPosition(self.model, self.data)
        if not self.data.ncon:
            return 0.0, ""
        index = int(np.argmin(self.data.contact.dist))
        bodies = (self.bodies[self.model.geom_bodyid[geom]] for geom in self.data.contact.geom[index])
        return max(0.0, -float(self.data.contact.dist[index])), " and ".join(bodies)

    def locked_but(self, joints: Collection[str]) -> "MujocoWorld":
        return MujocoWorld(with_joints_locked(self.saved, joints, self.data))

    def isolate(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        self.model = copy.copy(self._compiled)
        self.reset()
        self._disable(*{"contact", "gravity", "actuation"}.difference(enable))
        for name in self.saved.joint_names:
            self.set_position(name, coordinates.get(name, 0.0))
        for name in self.saved.latch_names.values():
            self.data.eq_active[self.model.equality(name).id] = False
        mujoco.mj_kinematics(self.model, self.data)

    def brake(self, joint: str, damping: float) -> None:
        self.model.joint(joint).damping += damping

    def engage(self, latch: str) -> None:
        self.data.eq_active[self.model.equality(self.saved.latch_names[latch]).id] = True

    def linear_drive(self, name: str, control: float, keep_damping: bool) -> None:
        model = self.model
        actuator = model.actuator(self.saved.actuator_names[name]).id
        others = np.arange(model.nu) != actuator
        model.actuator_gainprm[others] = 0.0
        model.actuator_biasprm[others] = 0.0
        model.actuator_forcelimited[:] = False
        model.jnt_actfrclimited[:] = False
        model.dof_damping[:] *= keep_damping
        self._disable("frictionloss", "limit", "clampctrl")
        self.data.ctrl[actuator] = control

    def _disable(self, *features: str) -> None:
        for feature in features:
            self.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))

    def _free_qpos(self, root: int) -> Floats:
        return np.asarray(self.data.qpos[self.model.jnt_qposadr[self.model.body_jntadr[root]] :][:7])
