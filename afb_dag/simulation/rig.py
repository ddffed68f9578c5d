"""The rig on which every scenario and grasp runs: a world that follows one assembly, and takes samples."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.staging import Staging
from afb_dag.simulation.trials import Motion
from afb_dag.simulation.world import World

_HOVER = 0.01
"""The gap at which the distance to the floor is measured, as a share of the item's size: clear of any contact."""


class Rig:
    """`bodies` has the index of each of the assembly's bodies. Unless guided, the item starts at the origin."""

    def __init__(self, specimen: Specimen, world: World) -> None:
        self.specimen = specimen
        self.world = world
        # An engine may have merged the bodies of a locked assembly into its first.
        indices = {name: index for index, name in enumerate(world.bodies)}
        names = [specimen.model.body_names[body] for body in specimen.assembly.bodies]
        self.bodies = dict(
            zip(specimen.assembly.bodies, (indices.get(n, indices[names[0]]) for n in names), strict=True)
        )
        self.root = world.root(self.bodies[specimen.assembly.name])
        self._item_from_body = world.poses()
        self._root_from_item = np.linalg.inv(self._item_from_body[self.root])
        self._heaviest = self.bodies[specimen.heaviest]
        self.reset()

    @classmethod
    def staged(cls, specimen: Specimen, staging: Staging) -> "Rig":
        return Rig(specimen, specimen.engine.world(staging))

    def reset(self, world_from_item: Floats | None = None) -> None:
        """Forget the last run, and start at rest. A free assembly may be put anywhere."""
        self.world.reset()
        self.time_s = 0.0
        self._samples: list[tuple[float, Floats, Floats]] = []
        if world_from_item is not None:
            self.world.place(self.root, world_from_item @ self._item_from_body[self.root])

    def run(self, duration_s: float, interval_s: float, before: Callable[[], bool | None] | None = None) -> None:
        """Step, with a sample after each interval. `before` is called ahead of each, and may return True to stop."""
        if not self._samples:
            self._sample()
        stride = self.world.steps(interval_s)
        for _ in range(math.ceil(self.world.steps(duration_s) / stride)):
            if before is not None and before():
                return
            self.world.advance(stride)
            self.time_s += stride * self.world.timestep_s
            self._sample()

    def motion(self) -> Motion:
        """The samples since the last reset."""
        if not self._samples:
            self._sample()
        return Motion(self.world, *map(np.array, zip(*self._samples, strict=True)))

    @contextmanager
    def gravity(self, vector: Floats) -> Iterator[None]:
        self.world.set_gravity(vector)
        try:
            yield
        finally:
            self.world.set_gravity(GRAVITY * DOWN)

    @cached_property
    def collider(self) -> Mesh:
        """The saved collision shapes, in the item's frame and reference pose."""
        meshes = self.world.meshes()
        own = [body for body in dict.fromkeys(self.bodies.values()) if body in meshes]
        return concatenate(transform_mesh(self._item_from_body[body], meshes[body]) for body in own)

    def put_down(self, world_from_item: Floats, gap_m: float = 0.0) -> None:
        """Start in this pose, moved up or down until the collider is `gap_m` from touching the floor."""
        lowest = (self.collider.vertices @ world_from_item[2, :3]).min() + world_from_item[2, 3]
        aloft = frame(position=(0, 0, _HOVER * self.specimen.assembly.size_m - lowest)) @ world_from_item
        self.reset(aloft)
        self.reset(frame(position=(0, 0, gap_m + self.specimen.standoff_m - self.world.lowest_m())) @ aloft)

    def world_from_item(self, motion: Motion, body: str | None = None) -> Floats:
        """At each sample, the transform that takes a body's points from where they are at first."""
        index = self.root if body is None else self.bodies[body]
        return np.asarray(motion.poses[:, index] @ np.linalg.inv(self._item_from_body[index]))

    def pose(self) -> Floats:
        """The present `world_from_item` of a free assembly."""
        return np.asarray(self.world.pose(self.root) @ self._root_from_item)

    def velocity(self, point: Floats | None = None) -> Floats:
        """The linear velocity of a free assembly's root, or of this point of the item, and its angular velocity."""
        velocity = self.world.velocity(self.root)
        if point is not None:
            arm = self.pose()[:3, :3] @ (point - self._item_from_body[self.root, :3, 3])
            velocity[:3] += np.cross(velocity[3:], arm)
        return velocity

    def apply(self, force: Floats, point: Floats, torque: Floats | None = None, body: int | None = None) -> None:
        """Load a body with a force at a point and a torque, all in the world's frame. Call it within `run`."""
        self.world.apply(
            self._heaviest if body is None else body, force, np.zeros(3) if torque is None else torque, point
        )

    def _sample(self) -> None:
        self._samples.append((self.time_s, self.world.poses(), self.world.state()))


class MujocoRig(Rig):
    """For the grasp episodes, which add to the saved MJCF and work on MuJoCo's own arrays."""

    def __init__(self, specimen: Specimen, spec: mujoco.MjSpec) -> None:
        world = MujocoWorld(specimen.model, spec)
        super().__init__(specimen, world)
        self.model = world.model
        self.data = world.data
        self._zero = world.zero

    def positions(self, motion: Motion, joint: str) -> Floats:
        """The joint's coordinate at each sample."""
        return motion.qpos[:, self.model.joint(joint).qposadr[0]] - self._zero(joint)


def floor_rig(specimen: Specimen, thickness_m: float | None = None, breakaway: bool = False) -> Rig:
    """The locked assembly, free above a floor."""
    floor = specimen.floor(thickness_m)
    return Rig.staged(specimen, Staging(specimen.assembly.bodies, locked=True, floor=floor, breakaway=breakaway))
