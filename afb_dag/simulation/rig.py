"""A test rig: one assembly of the saved model, with whatever a scenario adds to it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, quaternion_from_rotation, rotation_from_quaternion
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.simulation.engine import compile_spec, step
from afb_dag.simulation.geoms import body_meshes
from afb_dag.simulation.subject import Subject
from afb_dag.simulation.trials import Motion

ADDED = "rig/"
"""Starts the name of everything that a scenario adds. No name in a package has a slash."""
FLOOR = f"{ADDED}floor"
_OTHERS = f"{ADDED}others"


def assembly_spec(subject: Subject, *, locked: bool = True, free: bool = True) -> mujoco.MjSpec:
    """The saved model without its other assemblies. Locking welds its joints; unless `free`, its base is held."""
    spec = subject.spec() if len(subject.assembly.bodies) == len(subject.physics.scene.bodies) else _alone(subject)
    if locked:
        for element in [*spec.actuators, *spec.equalities, *spec.tendons, *spec.pairs]:
            spec.delete(element)
    for joint in list(spec.joints):
        if (not free) if joint.type == mujoco.mjtJoint.mjJNT_FREE else locked:
            spec.delete(joint)
    return spec


def _alone(subject: Subject) -> mujoco.MjSpec:
    """Each deletion from a spec takes time for the whole model, so the others are gathered in one body first."""
    names = {subject.model.body_names[body] for body in subject.assembly.bodies}
    root = fromstring(subject.model.xml)
    for world in root.iter("worldbody"):
        others = Element("body", name=_OTHERS)
        others[:] = [top for top in world if names.isdisjoint(body.get("name") for body in top.iter("body"))]
        gone = set(others)
        world[:] = [*(top for top in world if top not in gone), others]
    spec = replace(subject, model=replace(subject.model, xml=tostring(root, encoding="unicode"))).spec()
    spec.delete(spec.body(_OTHERS))
    return spec


def jointed_spec(subject: Subject, world_from_item: Floats, kind: mujoco.mjtJoint, axes: Floats) -> mujoco.MjSpec:
    """The locked assembly in this pose, free only to slide along, or turn about, these lines through the origin."""
    spec = assembly_spec(subject, free=False)
    root = spec.worldbody.first_body()
    world_from_root = world_from_item @ frame(rotation_from_quaternion(root.quat), root.pos)
    root.pos, root.quat = np.split(pose_vector(world_from_root), [3])
    rotation = world_from_root[:3, :3]
    for axis in axes:
        root.add_joint(type=kind, pos=-root.pos @ rotation, axis=axis @ rotation)
    return spec


def add_floor(spec: mujoco.MjSpec, subject: Subject, thickness_m: float | None = None) -> None:
    """Solid ground, or a plate, with its top at z = 0. Its contacts are as stiff as the runtime's."""
    runtime = subject.runtime
    reach = 4 * subject.assembly.size_m + 1
    floor = spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        solref=[runtime.contact_time_constant_s, runtime.contact_damping_ratio],
    )
    floor.friction[0] = runtime.floor_friction
    if thickness_m is not None:
        floor.type = mujoco.mjtGeom.mjGEOM_BOX
        floor.size = [reach, reach, thickness_m / 2]
        floor.pos = [0, 0, -thickness_m / 2]


class Rig:
    """A compiled spec and its state. As compiled, the world's frame is the item's."""

    def __init__(self, subject: Subject, spec: mujoco.MjSpec) -> None:
        self.subject = subject
        self.model = compile_spec(spec)
        self.model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY
        self.data = mujoco.MjData(self.model)
        self.bodies = {name: self.model.body(subject.model.body_names[name]).id for name in subject.assembly.bodies}
        self.root = int(self.model.body_rootid[self.bodies[subject.assembly.name]])
        self._heaviest = max(self.bodies.values(), key=lambda body: self.model.body_mass[body])
        self.reset()
        self._item_from_body = self.motion().poses[0]
        self._samples.clear()

    def reset(self, world_from_item: Floats | None = None) -> None:
        """Forget the last run, and start at rest. A free assembly may be put anywhere."""
        mujoco.mj_resetData(self.model, self.data)
        if world_from_item is not None:
            self.qpos[:] = pose_vector(world_from_item @ self._item_from_body[self.root])
        self._samples: list[tuple[float, Floats, Floats, Floats, Floats, float]] = []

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
        aloft = frame(position=(0, 0, 0.01 * self.subject.assembly.size_m - lowest)) @ world_from_item
        self.reset(aloft)
        self.reset(frame(position=(0, 0, gap_m + self.subject.runtime.margin_mm / 1e3 - self.floor_gap_m())) @ aloft)

    def floor_gap_m(self) -> float:
        """The engine's own distance, which is exact for round shapes too."""
        mujoco.mj_kinematics(self.model, self.data)
        floor = self.model.geom(FLOOR).id
        geoms = np.flatnonzero(self.model.geom_bodyid).tolist()
        return float(min(mujoco.mj_geomDistance(self.model, self.data, floor, geom, 1e9, None) for geom in geoms))

    def steps(self, duration_s: float) -> int:
        return max(1, round(duration_s / self.model.opt.timestep))

    def run(self, duration_s: float, interval_s: float, before: Callable[[], bool | None] | None = None) -> None:
        """Step, with a sample after each interval. `before` is called ahead of each, and may return True to stop."""
        if not self._samples:
            self._sample()
        stride = self.steps(interval_s)
        for _ in range(-(-self.steps(duration_s) // stride)):
            if before is not None and before():
                return
            step(self.model, self.data, stride)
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


def floor_rig(subject: Subject, thickness_m: float | None = None) -> Rig:
    """The locked assembly, free above a floor."""
    spec = assembly_spec(subject)
    add_floor(spec, subject, thickness_m)
    return Rig(subject, spec)


def pose_vector(world_from_body: Floats) -> Floats:
    return np.concatenate([world_from_body[:3, 3], quaternion_from_rotation(world_from_body[:3, :3])])
