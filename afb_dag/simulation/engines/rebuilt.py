"""What PhysX and Bullet share: a world that is loaded as `afb_dag.load` does it, and afresh for every run."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import concatenate
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import exported_inertial
from afb_dag.model.joints import Drive
from afb_dag.model.materials import Contact
from afb_dag.model.shapes import Convex, Hull
from afb_dag.simulation.engine import GRAVITY, EngineError
from afb_dag.simulation.engines.variants import guided, held, welded, with_drives, with_joints, with_latches
from afb_dag.simulation.staging import Added, Floor, Guide, Staging
from afb_dag.simulation.world import Engine, World

_FARTHEST = 1e8
"""In metres or radians. Neither engine reports that it has diverged."""


@dataclass(frozen=True, eq=False)
class Member:
    """An item in the world, with the prefix of its joints' names and the index of each of its bodies."""

    item: ExportedItem
    world_from_item: Floats
    prefix: str
    indices: Mapping[str, int]


def staged_item(item: ExportedItem, staging: Staging) -> ExportedItem:
    """Speed limits are lifted, since a trial's speeds are its own."""
    item = item if staging.bodies is None else item.assembly(staging.bodies)
    item = welded(item, (), {}) if staging.locked else with_joints(item, lambda one: replace(one, max_velocity=None))
    if isinstance(staging.base, Guide):
        return guided(item, staging.base)
    return held(item) if staging.base == "held" else item


class RebuiltWorld(World):
    """Nothing is loaded until it is needed, so a trial's changes and its timestep are in the model from the start.

    `names` are the exported names of the item's bodies. A subclass keeps what it has loaded in `links` and `joints`.
    """

    engine_name: str

    def __init__(self, item: ExportedItem, names: Mapping[str, str], timestep_s: float, staging: Staging) -> None:
        self._saved = self._item = item
        self._names = names
        self.timestep_s = timestep_s
        self.floor: Floor | None = staging.floor
        self.floor_m = self.floor.height_m if self.floor else None
        self._added: Collection[Added] = staging.added
        self.breakaway = staging.breakaway
        self.gravity = GRAVITY * DOWN
        self.bodies = ["world", *(names[body.name] for body in item.scene.bodies if body.name in names)]
        self.bodies += [added.named(name) for added in self._added for name in added.item.names.values()]
        self.links: dict[int, Any] = {}
        self.joints: dict[str, Any] = {}
        self._coordinates: Mapping[str, float] = {}
        self.reset()

    @abstractmethod
    def _load(self) -> None:
        """Make an empty world of `timestep_s` and `gravity`, and add the floor and the members."""

    @abstractmethod
    def _pose(self, body: int) -> Floats: ...

    @abstractmethod
    def _step(self, steps: int) -> None:
        """With `wrenches`, which act at the centres of mass, and with `pushes`."""

    def members(self) -> list[Member]:
        index = {name: number for number, name in enumerate(self.bodies)}
        own = {body: index[name] for body, name in self._names.items() if name in index}
        members = [Member(self._item, np.eye(4), "", own)]
        for added in self._added:
            indices = {body: index[added.named(name)] for body, name in added.item.names.items()}
            item = added.item
            if added.yields:
                shapes = {
                    body: tuple((s, self.yielding_contact()) for s, _ in each) for body, each in item.shapes.items()
                }
                item = replace(item, shapes=shapes)
            members.append(Member(item, added.world_from_item, added.named(""), indices))
        return members

    @abstractmethod
    def yielding_contact(self) -> Contact:
        """The values that the engine's rule combines with the item's to give the item's own."""

    def contacts(self) -> list[Contact]:
        return [contact for members in self._saved.shapes.values() for _, contact in members]

    def require(self) -> None:
        if not self.links:
            self._load()
            for joint, position in self._coordinates.items():
                if joint in self.joints:
                    self.set_position(joint, position)

    def reset(self) -> None:
        self.links = {}
        self._coordinates = {}
        self.wrenches: dict[int, Floats] = {}
        self.pushes: dict[str, float] = {}

    def advance(self, steps: int) -> None:
        self.require()
        self._step(steps)
        if not np.abs(self.state()).max(initial=0.0) < _FARTHEST:
            raise EngineError("the simulation diverged", self.engine_name)

    def pose(self, root: int) -> Floats:
        self.require()
        return self._pose(root)

    def poses(self) -> Floats:
        return np.array([np.eye(4), *map(self.pose, range(1, len(self.bodies)))])

    def state(self) -> Floats:
        """The position of the last body, and then each moving joint's coordinate."""
        return np.array([*self.pose(len(self.bodies) - 1)[:3, 3], *map(self.position, self.joints)])

    def _shapes(self) -> dict[int, list[Convex]]:
        return {
            member.indices[body]: [shape for shape, _ in shapes]
            for member in self.members()
            for body, shapes in member.item.shapes.items()
            if shapes
        }

    def meshes(self) -> dict[int, Mesh]:
        return {body: concatenate(map(convex_mesh, shapes)) for body, shapes in self._shapes().items()}

    def lowest_m(self) -> float:
        poses = self.poses()
        lowest = min(_lowest_m(poses[body], shape) for body, shapes in self._shapes().items() for shape in shapes)
        return lowest - (self.floor_m or 0.0)

    def centre(self, body: int) -> Floats:
        """Of the body's mass, in its own frame."""
        member, name = next((m, name) for m in self.members() for name, index in m.indices.items() if index == body)
        return exported_inertial(member.item.mass.bodies, name).centre_m

    def apply(self, body: int, force: Floats, torque: Floats, point: Floats | None = None) -> None:
        if point is not None:
            torque = torque + np.cross(point - self.pose(body)[:3] @ [*self.centre(body), 1.0], force)
        self.wrenches[body] = np.array([force, torque])

    def push(self, joint: str, load: float) -> None:
        self.pushes[joint] = load

    def locked_but(self, joints: Collection[str]) -> Self:
        return type(self)(held(welded(self._saved, joints, self._coordinates)), self._names, self.timestep_s, Staging())

    def isolate(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        self.reset()
        self._coordinates = coordinates
        self.gravity = GRAVITY * DOWN * ("gravity" in enable)
        self._item = with_latches(self._saved if "contact" in enable else replace(self._saved, shapes={}), ())
        if "actuation" not in enable:
            self._item = with_drives(self._item, lambda name, drive: None)

    def brake(self, joint: str, damping: float) -> None:
        self._item = with_joints(self._item, lambda j: replace(j, damping=j.damping + damping * (j.name == joint)))

    def engage(self, latch: str) -> None:
        self._item = with_latches(self._item, [latch])

    def linear_drive(self, name: str, control: float, keep_damping: bool) -> None:
        def moved(driven: str, drive: Drive) -> Drive | None:
            key = "target" if drive.stiffness else "target_velocity"
            changes: dict[str, Any] = {key: getattr(drive, key) + control, "max_force": None}
            return replace(drive, **changes) if driven == name else None

        unbounded: dict[str, Any] = {"friction": 0.0, "limits": None, "max_effort": None}
        free = with_joints(self._item, lambda j: replace(j, damping=j.damping * keep_damping, **unbounded))
        self._item = with_drives(free, moved)


def _lowest_m(world_from_body: Floats, shape: Convex) -> float:
    if isinstance(shape, Hull):
        return float((shape.vertices @ world_from_body[2, :3]).min() + world_from_body[2, 3])
    *up, height = (world_from_body @ shape.body_from_shape)[2]
    if shape.kind == "box":
        return float(height - np.abs(up) @ shape.size_m)
    radius, half_length = (*shape.size_m, 0.0)[:2]
    rim = np.hypot(up[0], up[1]) if shape.kind == "cylinder" else 1.0
    return float(height - radius * rim - half_length * abs(up[2]))


@dataclass(frozen=True, eq=False)
class RecordedEngine(Engine):
    """An engine that is given the records themselves. Of the item's runtime, it takes only the timestep."""

    item: ExportedItem
    timestep_s: float
    world_type: ClassVar[type[RebuiltWorld]]

    def world(self, staging: Staging) -> World:
        return self.world_type(staged_item(self.item, staging), self.item.names, self.timestep_s, staging)
