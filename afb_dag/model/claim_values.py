"""The values of each kind of claim as records. A claim holds their JSON, which is what a reviewer signs."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from afb_dag.model.claims import Claim
from afb_dag.model.fittings import Fittings
from afb_dag.model.joints import Joint, Latch, Loop, Tendon
from afb_dag.model.mass import Inertial

Values = TypeVar("Values")
Triple = tuple[float, float, float]
MechanismMember = Joint | Loop | Tendon | Latch | Fittings
_ARRAY_FIELDS = ("parent_from_joint", "child_from_joint", "axis", "anchor_m")


class _Sparse:
    """A record whose JSON leaves out the fields that are None."""

    def published(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class MassInput(_Sparse):
    """A weighing, a density or another quantity that a mass follows from. Only a prior has a `source`."""

    value: float
    range: tuple[float, float]
    method: str
    source: str | None = None


@dataclass(frozen=True)
class MassPiece(_Sparse):
    distribution: str
    mass_kg: float
    volume_m3: float | None = None


@dataclass(frozen=True)
class MassRescale:
    policy: str
    volume_ratio: float


@dataclass(frozen=True)
class MassSpread:
    mass_range_kg: tuple[float, float]
    centre_m: Triple
    inertia_kg_m2: tuple[Triple, Triple, Triple]


@dataclass(frozen=True)
class MassValues(_Sparse):
    """`surface` identifies the body's visual surface, and `repairs` are the ids of the claims that its solid rests on.

    `dynamics` is a caveat, which only a body with loose or liquid contents has.
    """

    mass_kg: float
    centre_m: Triple
    inertia_kg_m2: tuple[Triple, Triple, Triple]
    uncertainty: MassSpread
    inputs: Mapping[str, MassInput]
    pieces: Mapping[str, MassPiece]
    surface: Mapping[str, Any]
    repairs: tuple[str, ...] | None = None
    rescale: MassRescale | None = None
    dynamics: str | None = None

    @property
    def inertial(self) -> Inertial:
        return Inertial(self.mass_kg, np.array(self.centre_m), np.array(self.inertia_kg_m2))


@dataclass(frozen=True)
class ContactValues:
    """`ranges` and `sources` go by the name of each coefficient."""

    static_friction: float
    dynamic_friction: float
    restitution: float
    ranges: Mapping[str, tuple[float, float]]
    sources: Mapping[str, str]
    material: str
    against: str
    condition: str
    model: str


@dataclass(frozen=True)
class AssemblyValues:
    """`joints` are the ids of the claims of every joint, latch, loop and tendon, in the mechanism's order.

    `motion_claims` are the ids of those that concede an overrun or a gap.
    """

    bodies: tuple[str, ...]
    joints: tuple[str, ...] = ()
    filtered_pairs: tuple[tuple[str, str], ...] = ()
    motion_claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class GraspValues:
    """The frame is in the item's coordinates."""

    gripper: str
    body: str
    joint: str | None
    position_m: Triple
    approach: Triple
    closing: Triple
    width_mm: float
    gripper_settings: Mapping[str, Any]


def values_of(claim: Claim, record: type[Values]) -> Values:
    """Raises ValueError for a claim that does not hold such a record."""
    values: Values = _adapter(cast(Hashable, record)).validate_python(claim.values)
    return values


def member_of(claim: Claim) -> MechanismMember:
    """The record of one of a mechanism's claims. The signed JSON names no type, and fits exactly one."""
    arrays = {key: np.array(claim.values[key], float) for key in _ARRAY_FIELDS if key in claim.values}
    member: MechanismMember = _member_adapter().validate_python({**claim.values, **arrays})
    return member


@cache
def _adapter(record: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record)


@cache
def _member_adapter() -> TypeAdapter[Any]:
    return TypeAdapter(MechanismMember, config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))
