"""Joints and the constraints between them. Coordinates are radians or metres, and zero in the reference pose."""

from dataclasses import dataclass
from typing import Literal

from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim
from afb_dag.model.fittings import Fittings

JointKind = Literal["fixed", "revolute", "prismatic"]


@dataclass(frozen=True)
class Drive:
    """Output = stiffness (target - q) + damping (target_velocity - dq), with gains per radian or per metre."""

    stiffness: float
    damping: float
    target: float = 0.0
    target_velocity: float = 0.0
    max_force: float | None = None
    mode: Literal["force", "acceleration"] = "force"


@dataclass(frozen=True)
class Mimic:
    """This joint's coordinate is `multiplier` times that of `joint`, plus `offset`."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """The child moves about or along `axis`, a unit vector in the joint frame, by the right-hand rule.

    The two (4, 4) frames coincide in the reference pose. A `parent` of None is the world, whose frame is the item's.
    `limits` is None for a fixed or continuous joint. `friction` is a force or torque.
    """

    name: str
    kind: JointKind
    parent: str | None
    child: str
    parent_from_joint: Floats
    child_from_joint: Floats
    axis: Floats
    limits: tuple[float, float] | None = None
    friction: float = 0.0
    damping: float = 0.0
    armature: float = 0.0
    drive: Drive | None = None
    mimic: Mimic | None = None
    max_effort: float | None = None
    max_velocity: float | None = None
    collide_with_parent: bool = False
    origin: str = "source"


@dataclass(frozen=True, eq=False)
class Loop:
    """A ball joint that closes a kinematic loop at `anchor_m`, in the item's frame and reference pose."""

    name: str
    bodies: tuple[str, str]
    anchor_m: Floats


@dataclass(frozen=True)
class Tendon:
    """A weighted sum of joint coordinates, perhaps driven."""

    name: str
    joints: tuple[tuple[str, float], ...]
    drive: Drive | None = None


@dataclass(frozen=True)
class Latch:
    """A constraint that holds `joint` at `position` while it is engaged."""

    name: str
    joint: str
    position: float = 0.0
    engaged: bool = True


@dataclass(frozen=True)
class Passage:
    """The visual parts of two bodies pass each other while `joint` runs from rest to `end`, so the colliders must too.

    `overlap_m` is how far the visual parts sink into each other on the way, within what is allowed.
    """

    bodies: tuple[str, str]
    joint: str
    end: float
    overlap_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Mechanism:
    """A forest of joints, parents first. A body that is no joint's child floats; a fixed base hangs on the world.

    `claims` state its members. `motion_claims` concede an overrun or a wide gap, and change no model.
    """

    joints: tuple[Joint, ...] = ()
    loops: tuple[Loop, ...] = ()
    tendons: tuple[Tendon, ...] = ()
    latches: tuple[Latch, ...] = ()
    filtered_pairs: tuple[tuple[str, str], ...] = ()
    claims: tuple[Claim, ...] = ()
    passages: tuple[Passage, ...] = ()
    motion_claims: tuple[Claim, ...] = ()
    fittings: Fittings | None = None
