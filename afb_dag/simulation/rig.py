"""The rig on which every scenario, grasp and joint trial runs in MuJoCo."""

import copy
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import MjcfModel
from afb_dag.simulation.engine import body_meshes, compile_spec, step
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.specs import FLOOR, add_floor, assembly_spec, pose_vector
from afb_dag.simulation.trials import Motion

_HOVER = 0.01
"""The gap at which the distance to the floor is measured, as a share of the item's size: clear of any contact."""
_ANY_DISTANCE_M = 1e9
"""MuJoCo reports a distance only up to a given bound."""


class Rig:
    """A saved model, or a `spec` made from it, with its state. Joints and latches go by their names in the records."""

    def __init__(self, saved: MjcfModel, spec: mujoco.MjSpec | None = None) -> None:
        self.saved = saved
        self._compiled = compile_spec(load_spec(saved) if spec is None else spec)
        self._compiled.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY
        self.model = self._compiled
        self.data = mujoco.MjData(self.model)
        self._samples: list[tuple[float, Floats, Floats, Floats, Floats, float]] = []

    def reset(self) -> None:
        """Forget the last run, and start at rest in the reference pose."""
        mujoco.mj_resetData(self.model, self.data)
        self._samples = []

    def isolate(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        """Start at rest in a pose, on a fresh copy of the model that a trial may change.

        Latches are released. Contact, gravity and actuation are off unless enabled.
        """
        self.model = copy.copy(self._compiled)
        self.reset()
        self.disable(*{"contact", "gravity", "actuation"}.difference(enable))
        for name, saved_name in self.saved.joint_names.items():
            self.data.joint(saved_name).qpos = coordinates.get(name, 0.0)
        for latch in self.saved.latch_names:
            self.engage(latch, False)
        mujoco.mj_kinematics(self.model, self.data)

    def disable(self, *features: str) -> None:
        for feature in features:
            self.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))

    def engage(self, latch: str, engaged: bool = True) -> None:
        self.data.eq_active[self.model.equality(self.saved.latch_names[latch]).id] = engaged

    def dof(self, joint: str) -> int:
        return int(self.model.joint(self.saved.joint_names[joint]).dofadr[0])

    def push(self, joint: str, load: float) -> None:
        self.data.qfrc_applied[self.dof(joint)] = load

    def position(self, joint: str) -> float:
        return float(self.data.joint(self.saved.joint_names[joint]).qpos[0])

    def positions(self, motion: Motion, joint: str) -> Floats:
        """The joint's coordinate at each sample."""
        return motion.qpos[:, self.model.joint(self.saved.joint_names[joint]).qposadr[0]]

    def deepest_contact(self) -> tuple[float, str]:
        """The depth of the deepest contact now, and the two bodies that make it."""
        mujoco.mj_fwdPosition(self.model, self.data)
        if not self.data.ncon:
            return 0.0, ""
        index = int(np.argmin(self.data.contact.dist))
        bodies = (self.model.body(self.model.geom_bodyid[geom]).name for geom in self.data.contact.geom[index])
        return max(0.0, -float(self.data.contact.dist[index])), " and ".join(bodies)

    def floor_gap_m(self) -> float:
        """The engine's own distance, which is exact for round shapes too."""
        mujoco.mj_kinematics(self.model, self.data)
        floor = self.model.geom(FLOOR).id
        geoms = np.flatnonzero(self.model.geom_bodyid).tolist()
        return float(
            min(mujoco.mj_geomDistance(self.model, self.data, floor, geom, _ANY_DISTANCE_M, None) for geom in geoms)
        )

    def steps(self, duration_s: float) -> int:
        return max(1, round(duration_s / self.model.opt.timestep))

    def advance(self, steps: int) -> None:
        """Step without taking samples."""
        step(self.model, self.data, steps)

    def run(self, duration_s: float, interval_s: float, before: Callable[[], bool | None] | None = None) -> None:
        """Step, with a sample after each interval. `before` is called ahead of each, and may return True to stop."""
        if not self._samples:
            self._sample()
        stride = self.steps(interval_s)
        for _ in range(math.ceil(self.steps(duration_s) / stride)):
            if before is not None and before():
                return
            self.advance(stride)
            self._sample()

    def motion(self) -> Motion:
        """The samples since the last reset."""
        if not self._samples:
            self._sample()
        times, positions, rotations, qpos, qvel, energy = map(np.array, zip(*self._samples, strict=True))
        poses = np.tile(np.eye(4), (*positions.shape[:2], 1, 1))
        poses[..., :3, 3] = positions
        poses[..., :3, :3] = rotations.reshape(*positions.shape, 3)
        return Motion(self.model, times, poses, qpos, qvel, energy)

    @contextmanager
    def gravity(self, vector: Floats) -> Iterator[None]:
        usual = self.model.opt.gravity.copy()
        self.model.opt.gravity[:] = vector
        try:
            yield
        finally:
            self.model.opt.gravity[:] = usual

    def _sample(self) -> None:
        # After a step, the frames and the energy are still those from before it.
        model = self.model
        data = self.data
        for update in (
            mujoco.mj_kinematics,
            mujoco.mj_comPos,
            mujoco.mj_makeM,
            mujoco.mj_energyPos,
            mujoco.mj_energyVel,
        ):
            update(model, data)
        state = (data.xpos.copy(), data.xmat.copy(), data.qpos.copy(), data.qvel.copy())
        self._samples.append((data.time, *state, data.energy[0] + data.energy[1]))


class AssemblyRig(Rig):
    """A rig that follows one assembly's pose. As compiled, the world's frame is the item's."""

    def __init__(self, specimen: Specimen, spec: mujoco.MjSpec) -> None:
        super().__init__(specimen.model, spec)
        self.specimen = specimen
        self.bodies = {name: self.model.body(specimen.model.body_names[name]).id for name in specimen.assembly.bodies}
        self.root = int(self.model.body_rootid[self.bodies[specimen.assembly.name]])
        self._heaviest = max(self.bodies.values(), key=lambda body: self.model.body_mass[body])
        self._item_from_body = self.motion().poses[0]
        self.reset()

    def reset(self, world_from_item: Floats | None = None) -> None:
        """A free assembly may be put anywhere."""
        super().reset()
        if world_from_item is not None:
            self.qpos[:] = pose_vector(world_from_item @ self._item_from_body[self.root])

    @property
    def qpos(self) -> Floats:
        """The position and quaternion of the assembly's free joint."""
        return np.asarray(self.data.qpos[self.model.jnt_qposadr[self.model.body_jntadr[self.root]] :][:7])

    @property
    def qvel(self) -> Floats:
        return np.asarray(self.data.qvel[self.model.body_dofadr[self.root] :][:6])

    @cached_property
    def collider(self) -> Mesh:
        """The saved collision shapes, in the item's frame and reference pose."""
        meshes = body_meshes(self.model, self.bodies.values())
        return concatenate(transform_mesh(self._item_from_body[body], mesh) for body, mesh in meshes.items())

    def put_down(self, world_from_item: Floats, gap_m: float = 0.0) -> None:
        """Start in this pose, moved up or down until the collider is `gap_m` from touching the floor."""
        lowest = (self.collider.vertices @ world_from_item[2, :3]).min() + world_from_item[2, 3]
        aloft = frame(position=(0, 0, _HOVER * self.specimen.assembly.size_m - lowest)) @ world_from_item
        self.reset(aloft)
        self.reset(frame(position=(0, 0, gap_m + self.specimen.runtime.margin_mm / 1e3 - self.floor_gap_m())) @ aloft)

    def world_from_item(self, motion: Motion, body: str | None = None) -> Floats:
        """At each sample, the transform that takes a body's points from where they are in the reference pose."""
        index = self.root if body is None else self.bodies[body]
        return np.asarray(motion.poses[:, index] @ np.linalg.inv(self._item_from_body[index]))

    def pose(self) -> Floats:
        """The present `world_from_item` of a free assembly."""
        world_from_root = frame(rotation_from_quaternion(self.qpos[3:]), self.qpos[:3])
        return np.asarray(world_from_root @ np.linalg.inv(self._item_from_body[self.root]))

    def apply(self, force: Floats, point: Floats, torque: Floats | None = None, body: int | None = None) -> None:
        """Load a body with a force at a point and a torque, all in the world's frame. Call it within `run`."""
        index = self._heaviest if body is None else body
        moment = np.cross(point - self.data.xipos[index], force)
        self.data.xfrc_applied[index] = np.concatenate([force, moment if torque is None else moment + torque])


def floor_rig(specimen: Specimen, thickness_m: float | None = None) -> AssemblyRig:
    """The locked assembly, free above a floor."""
    spec = assembly_spec(specimen)
    add_floor(spec, specimen, thickness_m)
    return AssemblyRig(specimen, spec)
