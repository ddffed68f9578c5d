"""MuJoCo, which runs the saved MJCF itself."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec, physical_xml
from afb_dag.formats.mjcf.read.joints import Actuators
from afb_dag.geometry.frames import frame, pose_vector
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import MjcfModel
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import ENGINE, body_meshes, compile_spec, step
from afb_dag.simulation.parts import with_base_held, with_joints_locked
from afb_dag.simulation.softness import Softness
from afb_dag.simulation.specs import FLOOR, staged_spec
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
        names = {self.model.joint(index).name for index in range(self.model.njnt)}
        self._joints = [name for name in saved.joint_names if name in names]
        # A model whose limits exclude the reference pose is saved in another.
        self._reference = self.model.qpos0.copy()
        for name in self._joints:
            self._reference[self.model.joint(name).qposadr] = self.zero(name)
        self.reset()

    def zero(self, joint: str) -> float:
        """MuJoCo's coordinate where that of the records is zero."""
        return self.saved.joint_zeros.get(joint, 0.0)

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = self._reference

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
        return float(self.data.joint(joint).qpos[0]) - self.zero(joint)

    def set_position(self, joint: str, position: float) -> None:
        self.data.joint(joint).qpos = position + self.zero(joint)

    def speed(self, joint: str) -> float:
        return float(self.data.joint(joint).qvel[0])

    def push(self, joint: str, load: float) -> None:
        self.data.joint(joint).qfrc_applied = load

    def lowest_m(self) -> float:
        mujoco.mj_kinematics(self.model, self.data)
        geoms = np.flatnonzero((self.model.geom_bodyid > 0) & (self.model.geom_contype > 0)).tolist()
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
        positions = {name: self.position(name) for name in self._joints}
        return MujocoWorld(with_joints_locked(self._held, joints, positions))

    @cached_property
    def _held(self) -> MjcfModel:
        """What the worlds of all its joints share."""
        return with_base_held(replace(self.saved, xml=physical_xml(self.saved.xml)))

    def isolate(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        self.model = copy.copy(self._compiled)
        self.reset()
        self._disable(*{"contact", "gravity", "actuation"}.difference(enable))
        if "actuation" not in enable:
            self._disable("spring")
        for name in self._joints:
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
        servos = self._servos(name)
        model.actuator_group[:] = 1
        model.actuator_group[servos] = 0
        model.opt.disableactuator = 1 << 1
        model.actuator_forcelimited[:] = False
        model.jnt_actfrclimited[:] = False
        model.dof_damping[:] *= keep_damping
        model.jnt_stiffness[[bool(servos) or model.joint(j).name != name for j in range(model.njnt)]] = 0.0
        self._disable("frictionloss", "limit")
        if name in self.saved.actuator_names:
            self._disable("clampctrl")
            self.command(name, control)
        elif servos:
            # What a source's controls mean is its own affair, which `agreement` tests. The bias holds the target.
            per_length, per_speed = model.actuator_biasprm[servos, 1:3].T
            gears = model.actuator_gear[model.actuator_outadr[servos], 0]
            model.actuator_biasprm[servos, 0] -= (per_length if per_length.any() else per_speed) * gears * control
        else:
            model.qpos_spring[model.joint(name).qposadr] += control

    def stated_give(self, name: str, load: float) -> float:
        model = self.model
        if name not in self.saved.source_solver:
            return 0.0
        is_latch = name in self.saved.latch_names
        held = model.equality(self.saved.latch_names[name]) if is_latch else model.joint(name)
        joint = held.obj1id[0] if is_latch else held.id
        solref, solimp = (model.eq_solref, model.eq_solimp) if is_latch else (model.jnt_solref, model.jnt_solimp)
        softness = Softness.of(solref[held.id], solimp[held.id], self.timestep_s)
        return softness.give(load * model.dof_invweight0[model.jnt_dofadr[joint]])

    def stated_creep(self, joint: str) -> float:
        model = self.model
        if joint not in self.saved.source_solver:
            return 0.0
        dof = model.joint(joint).dofadr[0]
        softness = Softness.of(model.dof_solref[dof], model.dof_solimp[dof], self.timestep_s)
        return softness.creep(model.dof_frictionloss[dof] * model.dof_invweight0[dof])

    def command(self, name: str, control: float) -> None:
        """Set the control of the actuator that was written for a joint's or tendon's drive."""
        self.data.ctrl[self.model.actuator_ctrladr[self._servos(name)]] = control

    def _servos(self, name: str) -> list[int]:
        """They are found by what they act on, since a source need not name them."""
        actuators = Actuators(self._compiled)
        if name in self._joints:
            acting = actuators.on_joint[self.model.joint(name).id]
        else:
            acting = actuators.on_tendon[self.model.tendon(self.saved.tendon_names[name]).id]
        return [index for index in acting if actuators.drive([index], 0.0)]

    def _disable(self, *features: str) -> None:
        for feature in features:
            self.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))

    def _free_qpos(self, root: int) -> Floats:
        return np.asarray(self.data.qpos[self.model.jnt_qposadr[self.model.body_jntadr[root]] :][:7])
