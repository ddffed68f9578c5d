"""Bullet, through PyBullet, without a display."""

import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pybullet

from afb_dag.model.arrays import Floats
from afb_dag.model.materials import Contact
from afb_dag.simulation.engines.rebuilt import RebuiltWorld, RecordedEngine
from afb_dag.simulation.loading.bullet_client import (
    LOOP_ITERATIONS,
    MARGIN_M,
    BulletClient,
    add_to_bullet,
    as_position_and_turn,
    world_from_inertial,
)
from afb_dag.simulation.loading.bullet_joints import Link, bullet_lacks

SOLVER_ITERATIONS = 50
"""PyBullet's default."""


class BulletWorld(RebuiltWorld):
    engine_name = "Bullet"

    @cached_property
    def _client(self) -> BulletClient:
        client_id = pybullet.connect(pybullet.DIRECT)
        weakref.finalize(self, pybullet.disconnect, client_id)
        return BulletClient(client_id)

    def yielding_contact(self) -> Contact:
        """Bullet multiplies."""
        return replace(self.contacts()[0], static_friction=1.0, dynamic_friction=1.0, restitution=1.0)

    def _load(self) -> None:
        client = self._client
        client.resetSimulation()
        client.setPhysicsEngineParameter(
            fixedTimeStep=self.timestep_s,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
        )
        client.setGravity(*self.gravity)
        self._add_floor()
        self.joints = {}
        self._inertial_from_body = {}
        for member in self.members():
            loaded = add_to_bullet(client, member.item, member.world_from_item)
            for body in member.item.scene.bodies:
                if (index := member.indices.get(body.name)) is not None:
                    link = self.links[index] = loaded.bodies[body.name]
                    placed = member.world_from_item @ body.item_from_body
                    self._inertial_from_body[index] = np.linalg.solve(world_from_inertial(client, link), placed)
            for joint in member.item.mechanism.joints:
                if joint.kind != "fixed":
                    self.joints[member.prefix + joint.name] = loaded.joints[joint.name]

    def _add_floor(self) -> None:
        if floor := self.floor:
            client = self._client
            half_m = (floor.thickness_m or 0.0) / 2
            if floor.thickness_m is None:
                shape = client.createCollisionShape(pybullet.GEOM_PLANE)
            else:
                shape = client.createCollisionShape(pybullet.GEOM_BOX, halfExtents=(floor.half_side_m,) * 2 + (half_m,))
            ground = client.createMultiBody(0, shape, basePosition=(0, 0, floor.height_m - half_m))
            client.changeDynamics(ground, -1, lateralFriction=1.0, restitution=1.0)

    def _step(self, steps: int) -> None:
        """Bullet forgets every load after a step."""
        client = self._client
        for _ in range(steps):
            for body, (force, torque) in self.wrenches.items():
                link = self.links[body]
                centre = world_from_inertial(client, link)[:3, 3]
                client.applyExternalForce(*link, force.tolist(), centre.tolist(), pybullet.WORLD_FRAME)
                client.applyExternalTorque(*link, torque.tolist(), pybullet.WORLD_FRAME)
            for joint, load in self.pushes.items():
                link = self.joints[joint]
                client.setJointMotorControlArray(link.handle, [link.number], pybullet.TORQUE_CONTROL, forces=[load])
            client.stepSimulation()

    def set_gravity(self, vector: Floats) -> None:
        self.gravity = vector
        self._client.setGravity(*vector)

    def _pose(self, body: int) -> Floats:
        return np.asarray(world_from_inertial(self._client, self.links[body]) @ self._inertial_from_body[body])

    def place(self, root: int, world_from_root: Floats) -> None:
        self.require()
        placed = world_from_root @ np.linalg.inv(self._inertial_from_body[root])
        self._client.resetBasePositionAndOrientation(self.links[root].handle, *as_position_and_turn(placed))

    def velocity(self, root: int) -> Floats:
        origin = self.pose(root)[:3, 3]
        link = self.links[root]
        linear, angular = self._client.getBaseVelocity(link.handle)
        arm = origin - world_from_inertial(self._client, link)[:3, 3]
        return np.concatenate([linear + np.cross(angular, arm), angular])

    def _joint(self, joint: str) -> Link:
        self.require()
        return Link(*self.joints[joint])

    def position(self, joint: str) -> float:
        return float(self._client.getJointState(*self._joint(joint))[0])

    def set_position(self, joint: str, position: float) -> None:
        self._client.resetJointState(*self._joint(joint), position)

    def speed(self, joint: str) -> float:
        return float(self._client.getJointState(*self._joint(joint))[1])

    def deepest_contact(self) -> tuple[float, str]:
        self.require()
        self._client.performCollisionDetection()
        names = {link: self.bodies[index] for index, link in self.links.items()}
        found = [
            (-point[8], " and ".join(names.get((point[1 + side], point[3 + side]), "world") for side in (0, 1)))
            for point in self._client.getContactPoints()
        ]
        return max([(0.0, ""), *found])


class Bullet(RecordedEngine):
    name = "Bullet"
    has_restitution = True
    margin_m = MARGIN_M
    world_type = BulletWorld

    @property
    def version(self) -> str:
        return f"PyBullet {version('pybullet')}"

    @property
    def settings(self) -> Mapping[str, object]:
        return {
            "timestep_s": self.timestep_s,
            "iterations": LOOP_ITERATIONS if self.item.mechanism.loops else SOLVER_ITERATIONS,
            "hull_margin_m": MARGIN_M,
            "floor": "a friction and a restitution of 1, since Bullet multiplies the two",
        }

    def lacks(self) -> list[str]:
        return bullet_lacks(self.item)
