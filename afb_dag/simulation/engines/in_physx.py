"""PhysX on the CPU, through SAPIEN. It says nothing of Isaac Sim's USD importer, which is other code."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats
from afb_dag.model.materials import Contact
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.engines.rebuilt import RebuiltWorld, RecordedEngine, staged_item
from afb_dag.simulation.engines.variants import steadied
from afb_dag.simulation.staging import Guide, Staging
from afb_dag.simulation.world import World

with warnings.catch_warnings():
    # It looks for a Vulkan driver as it loads, and nothing here renders.
    warnings.simplefilter("ignore")
    import sapien
    from sapien import physx

    from afb_dag.simulation.loading.physx_scene import add_to_physx, as_pose, material

BREAKAWAY_ITERATIONS = 100
"""With fewer, one of several contacts breaks loose before the others have taken their share of the load."""
BREAKAWAY_OFFSET_M = 0.001
"""At the default of 10 mm, hulls that are clear of the floor make contacts too, which lowers the load further."""
BOUNCE_THRESHOLD_M_S = 0.2
"""At SAPIEN's default of 2 m/s, nothing that falls from under 20 cm bounces."""


class PhysxWorld(RebuiltWorld):
    engine_name = "PhysX"

    def yielding_contact(self) -> Contact:
        """PhysX averages, so these are the middle of the item's own."""
        contacts = self.floor.like if self.floor and self.floor.like else self.contacts()
        values = np.array([(one.static_friction, one.dynamic_friction, one.restitution) for one in contacts])
        static, dynamic, restitution = (values.min(axis=0) + values.max(axis=0)) / 2
        return replace(contacts[0], static_friction=static, dynamic_friction=dynamic, restitution=restitution)

    def _load(self) -> None:
        # A scene takes its settings from a global, which is left as it was.
        usual = physx.get_scene_config()
        # Under the default solver, TGS, a contact breaks away little above its dynamic friction.
        physx.set_scene_config(bounce_threshold=BOUNCE_THRESHOLD_M_S, enable_tgs=not self.breakaway)
        self._scene = sapien.Scene([physx.PhysxCpuSystem()])
        physx.set_scene_config(usual)
        self._scene.set_timestep(self.timestep_s)
        self._add_floor()
        self.joints = {}
        self._dofs = {}
        self._moving: list[Any] = []
        for member in self.members():
            loaded = add_to_physx(self._scene, member.item, member.world_from_item)
            self._moving += loaded.bodies.values()
            self.links |= {index: loaded.bodies[body] for body, index in member.indices.items()}
            for name, joint in loaded.joints.items():
                if joint.dof:
                    articulation = joint.child_link.articulation
                    self.joints[member.prefix + name] = articulation
                    self._dofs[member.prefix + name] = articulation.active_joints.index(joint)
        for body in self._moving:
            island = getattr(body, "articulation", body)
            island.sleep_threshold = 0.0
            if self.breakaway:
                island.solver_position_iterations = BREAKAWAY_ITERATIONS
                for shape in body.collision_shapes:
                    shape.contact_offset = BREAKAWAY_OFFSET_M

    def _add_floor(self) -> None:
        if floor := self.floor:
            surface = material(self.yielding_contact())
            if floor.thickness_m is None:
                shape = physx.PhysxCollisionShapePlane(surface)
                shape.local_pose = as_pose(frame(rotation_about((0, 1, 0), -np.pi / 2), (0, 0, floor.height_m)))
            else:
                shape = physx.PhysxCollisionShapeBox((floor.half_side_m,) * 2 + (floor.thickness_m / 2,), surface)
                shape.local_pose = as_pose(frame(position=(0, 0, floor.height_m - floor.thickness_m / 2)))
            if self.breakaway:
                shape.contact_offset = BREAKAWAY_OFFSET_M
            ground = physx.PhysxRigidStaticComponent()
            ground.attach(shape)
            self._scene.add_entity(sapien.Entity().add_component(ground))

    def _step(self, steps: int) -> None:
        """A scene's gravity cannot change, so any other is applied as a force."""
        usual = np.array_equal(self.gravity, GRAVITY * DOWN)
        loads = [(self.links[body], *wrench) for body, wrench in self.wrenches.items()]
        for body in self._moving:
            body.disable_gravity = not usual
            if not usual and self.gravity.any():
                loads.append((body, body.mass * self.gravity, np.zeros(3)))
        for joint, load in self.pushes.items():
            self._set(joint, "qf", load)
        self._scene.set_timestep(self.timestep_s)
        for _ in range(steps):
            for body, force, torque in loads:
                body.add_force_torque(force, torque)
            self._scene.step()

    def _set(self, joint: str, quantity: str, value: float) -> None:
        self.require()
        values = getattr(self.joints[joint], quantity)
        values[self._dofs[joint]] = value
        setattr(self.joints[joint], quantity, values)

    def set_gravity(self, vector: Floats) -> None:
        self.gravity = vector

    def _pose(self, body: int) -> Floats:
        return np.asarray(self.links[body].entity_pose.to_transformation_matrix(), dtype=np.float64)

    def place(self, root: int, world_from_root: Floats) -> None:
        self.require()
        link = self.links[root]
        if articulation := getattr(link, "articulation", None):
            articulation.root_pose = as_pose(world_from_root)
            articulation.root_linear_velocity = articulation.root_angular_velocity = np.zeros(3)
        else:
            link.entity.pose = as_pose(world_from_root)
            link.linear_velocity = link.angular_velocity = np.zeros(3)

    def velocity(self, root: int) -> Floats:
        rotation = self.pose(root)[:3, :3]
        link = self.links[root]
        at_origin = link.linear_velocity - np.cross(link.angular_velocity, rotation @ link.cmass_local_pose.p)
        return np.concatenate([at_origin, link.angular_velocity])

    def position(self, joint: str) -> float:
        self.require()
        return float(self.joints[joint].qpos[self._dofs[joint]])

    def set_position(self, joint: str, position: float) -> None:
        self._set(joint, "qpos", position)

    def speed(self, joint: str) -> float:
        self.require()
        return float(self.joints[joint].qvel[self._dofs[joint]])

    def deepest_contact(self) -> tuple[float, str]:
        self.advance(1)
        names = {link: self.bodies[index] for index, link in self.links.items()}
        found = [
            (-point.separation, " and ".join(names.get(body, "world") for body in contact.bodies))
            for contact in self._scene.get_contacts()
            for point in contact.points
        ]
        return max([(0.0, ""), *found])


class _SlidingWorld(PhysxWorld):
    """A guide along X, Y and Z, as a free body that does not turn. PhysX overstates the friction of a guided link."""

    _BODY = 1

    def set_position(self, joint: str, position: float) -> None:
        self.place(self._BODY, frame(position=position * _axis(joint)) @ self.pose(self._BODY))

    def speed(self, joint: str) -> float:
        self.require()
        return float(self.links[self._BODY].linear_velocity @ _axis(joint))


def _axis(guide_joint: str) -> Floats:
    return np.asarray(np.eye(3)[int(guide_joint[-1])])


class Physx(RecordedEngine):
    name = "PhysX"
    has_static_friction = True
    has_restitution = True
    world_type = PhysxWorld

    def world(self, staging: Staging) -> World:
        guide = staging.base
        if isinstance(guide, Guide) and guide.kind == "prismatic" and np.array_equal(guide.axes, np.eye(3)):
            item = steadied(staged_item(self.item, replace(staging, base="free")), guide.world_from_item)
            return _SlidingWorld(item, self.item.names, self.timestep_s, staging)
        return super().world(staging)

    @property
    def version(self) -> str:
        return f"PhysX {physx.version().partition('physx-')[2]} in SAPIEN {sapien.__version__}"

    @property
    def settings(self) -> Mapping[str, object]:
        return {
            "timestep_s": self.timestep_s,
            "solver": "TGS",
            "for_static_friction": f"PGS, {BREAKAWAY_ITERATIONS} iterations, contact offset {BREAKAWAY_OFFSET_M} m",
            "position_iterations": physx.get_body_config().solver_position_iterations,
            "velocity_iterations": physx.get_body_config().solver_velocity_iterations,
            "contact_offset_m": round(physx.get_shape_config().contact_offset, 6),
            "bounce_threshold_m_s": BOUNCE_THRESHOLD_M_S,
            "sleeping": False,
            "floor": "the item's own contact values, since PhysX averages the two",
        }
