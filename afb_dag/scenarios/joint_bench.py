"""The saved MJCF on a test bench, where one joint and its followers move and all else is held still."""

import copy
from collections.abc import Collection, Mapping

import mujoco
import numpy as np

from afb_dag.mjcf.load import load_spec
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.scenarios.engine import compile_spec, step

HOLDING_ARMATURE = 1e9
"""Holds a degree of freedom without a constraint, so the constraints under test stay as they were saved."""


class Bench:
    """`model` and `data` are those of the trial that `start` last began."""

    def __init__(self, saved: MjcfModel) -> None:
        self.saved = saved
        self.original = compile_spec(load_spec(saved))
        self.model, self.data = copy.copy(self.original), mujoco.MjData(self.original)

    def dof(self, joint: str) -> int:
        return int(self.original.joint(self.saved.joint_names[joint]).dofadr[0])

    def position(self, joint: str) -> float:
        return float(self.data.joint(self.saved.joint_names[joint]).qpos[0])

    def start(
        self, coordinates: Mapping[str, float], free: Collection[str] | None = None, enable: Collection[str] = ()
    ) -> None:
        """Begin at rest in a pose, with latches released. With `free`, only those joints can move.

        Contact, gravity and actuation are off unless `enable` names them.
        """
        self.model = model = copy.copy(self.original)
        mujoco.mj_resetData(model, self.data)
        for feature in {"contact", "gravity", "actuation"}.difference(enable):
            self.disable(feature)
        if free is not None:
            held = np.delete(np.arange(model.nv), [self.dof(name) for name in free])
            model.dof_armature[held] += HOLDING_ARMATURE
            model.dof_frictionloss[held] = 0.0
        for name, value in coordinates.items():
            self.data.joint(self.saved.joint_names[name]).qpos = value
        for latch in self.saved.latch_names:
            self.engage(latch, False)

    def disable(self, feature: str) -> None:
        self.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))

    def engage(self, latch: str, engaged: bool = True) -> None:
        self.data.eq_active[self.model.equality(self.saved.latch_names[latch]).id] = engaged

    def push(self, joint: str, load: float) -> None:
        self.data.qfrc_applied[self.dof(joint)] = load

    def drive_alone(self, name: str, control: float, keep_damping: bool) -> None:
        """Leave one drive, with nothing that would make its response other than linear."""
        model, actuator = self.model, self.model.actuator(self.saved.actuator_names[name]).id
        others = np.arange(model.nu) != actuator
        model.actuator_gainprm[others] = model.actuator_biasprm[others] = 0.0
        model.actuator_forcelimited[:] = model.jnt_actfrclimited[:] = False
        model.dof_damping[:] *= keep_damping
        for feature in ("frictionloss", "limit", "clampctrl"):
            self.disable(feature)
        self.data.ctrl[actuator] = control

    def run(self, joint: str, duration_s: float, samples: int = 1, least_steps: int = 0) -> tuple[Floats, Floats]:
        """The times and the joint's positions, evenly spaced. `least_steps` shortens the timestep where it has to."""
        self.model.opt.timestep = min(self.original.opt.timestep, duration_s / max(least_steps, 1))
        count, positions = max(1, round(duration_s / samples / self.model.opt.timestep)), []
        for _ in range(samples):
            step(self.model, self.data, count)
            positions.append(self.position(joint))
        return np.arange(1, samples + 1) * count * self.model.opt.timestep, np.array(positions)

    def deepest_contact(self) -> tuple[float, str]:
        """The depth of the deepest contact now, and the two bodies that make it."""
        mujoco.mj_fwdPosition(self.model, self.data)
        if not self.data.ncon:
            return 0.0, ""
        index = int(np.argmin(self.data.contact.dist))
        bodies = (self.model.body(self.model.geom_bodyid[geom]).name for geom in self.data.contact.geom[index])
        return max(0.0, -float(self.data.contact.dist[index])), " and ".join(bodies)
