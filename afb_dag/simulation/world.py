"""The engine interface. Scenarios and joint trials are written once over it, and `engines/` implements it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import ClassVar

import numpy as np

from afb_dag.model.arrays import Floats, Mesh
from afb_dag.simulation.staging import Staging


class World(ABC):
    """A staged item in one engine, with its state. Everything is in the world's frame.

    Bodies go by their index in `bodies`, which holds "world" and then the exported names. Joints, latches and drives
    go by their names in the records. A load acts until it is replaced, or until a reset.
    """

    bodies: list[str]
    timestep_s: float
    floor_m: float | None
    """The height of the floor, if there is one."""

    @abstractmethod
    def reset(self) -> None:
        """Start at rest in the reference pose, without loads."""

    @abstractmethod
    def advance(self, steps: int) -> None:
        """Raises `EngineError` where the engine gives up or diverges."""

    @abstractmethod
    def set_gravity(self, vector: Floats) -> None:
        """It outlasts a reset."""

    @abstractmethod
    def poses(self) -> Floats:
        """Each body's `world_from_body`, as (bodies, 4, 4)."""

    @abstractmethod
    def state(self) -> Floats:
        """The engine's coordinates."""

    @abstractmethod
    def meshes(self) -> dict[int, Mesh]:
        """The collision shapes of those bodies that have any, each in its own frame."""

    def root(self, body: int) -> int:
        """The body by which a floating tree is placed, given the tree's top."""
        return body

    def pose(self, root: int) -> Floats:
        return np.asarray(self.poses()[root])

    @abstractmethod
    def place(self, root: int, world_from_root: Floats) -> None:
        """Put a floating tree there, at rest."""

    @abstractmethod
    def velocity(self, root: int) -> Floats:
        """That of a floating root's origin, and then its angular velocity."""

    @abstractmethod
    def apply(self, body: int, force: Floats, torque: Floats, point: Floats | None = None) -> None:
        """The force acts where `point` is now, or else at the centre of mass."""

    @abstractmethod
    def position(self, joint: str) -> float: ...

    @abstractmethod
    def set_position(self, joint: str, position: float) -> None: ...

    @abstractmethod
    def speed(self, joint: str) -> float: ...

    @abstractmethod
    def push(self, joint: str, load: float) -> None: ...

    @abstractmethod
    def lowest_m(self) -> float:
        """The height of the lowest point of any body above the floor, exact for round shapes too."""

    @abstractmethod
    def deepest_contact(self) -> tuple[float, str]:
        """The depth of the deepest contact, and the two bodies that make it. An engine may take a step to find it."""

    @abstractmethod
    def locked_but(self, joints: Collection[str]) -> "World":
        """Another world, in which the base and all other joints are welded where `isolate` last put them."""

    @abstractmethod
    def isolate(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        """Start at rest in a pose, and undo the three changes below.

        Latches are released. `contact`, `gravity` and `actuation` are off unless enabled.
        """

    @abstractmethod
    def brake(self, joint: str, damping: float) -> None:
        """Add to a joint's damping."""

    @abstractmethod
    def engage(self, latch: str) -> None: ...

    @abstractmethod
    def linear_drive(self, name: str, control: float, keep_damping: bool) -> None:
        """Leave one drive, with its target moved by `control`, and nothing that would make it other than linear."""

    def stated_give(self, name: str, load: float) -> float:
        """How far a joint's stop or a latch yields to this load, where the source itself makes it soft."""
        return 0.0

    def stated_creep(self, joint: str) -> float:
        """The speed below which a joint's friction is not in full force, where the source itself makes it soft."""
        return 0.0

    def steps(self, duration_s: float) -> int:
        return max(1, round(duration_s / self.timestep_s))


class Engine(ABC):
    """One saved item in one engine. `margin_m` is how far the engine's shapes may stand proud of the saved ones."""

    name: ClassVar[str]
    has_static_friction: ClassVar[bool] = False
    has_restitution: ClassVar[bool] = False
    margin_m: ClassVar[float] = 0.0

    @property
    @abstractmethod
    def version(self) -> str:
        """With the engine's name."""

    @property
    def settings(self) -> Mapping[str, object] | None:
        """What its results hold for, unless that is the item's runtime."""
        return None

    def lacks(self) -> list[str]:
        """What the item has and the engine cannot simulate."""
        return []

    @abstractmethod
    def world(self, staging: Staging) -> World: ...
