"""Settings of the simulator: named runtimes, and the tuning that changes them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from afb_dag.model.settings.base import AnyCase, NonNegative, OneOrMore, Positive, Settings

Timestep = Annotated[float, Field(ge=1e-5, le=0.05)]
Integrator = Annotated[Literal["euler", "rk4", "implicit", "implicitfast"], AnyCase]
Solver = Annotated[Literal["newton", "cg", "pgs"], AnyCase]
EngineName = Annotated[Literal["mujoco", "physx", "bullet"], AnyCase]
Cone = Annotated[Literal["elliptic", "pyramidal"], AnyCase]


class Runtime(Settings):
    """The simulator settings under which a result holds."""

    timestep_s: Timestep = 0.002
    """The length of one step."""
    integrator: Integrator = "implicitfast"
    """MuJoCo's integrator."""
    solver: Solver = "newton"
    """MuJoCo's constraint solver."""
    iterations: int = Field(default=100, ge=1)
    """The most solver iterations in a step."""
    cone: Cone = "elliptic"
    """The friction cone. A pyramidal one is up to 29% weaker between its axes."""
    impratio: Positive = 10.0
    """How much stiffer friction is than normal contact. A low value lets loaded contacts creep."""
    noslip_iterations: int = Field(default=0, ge=0)
    """Passes that remove the remaining creep."""
    margin_mm: NonNegative = 0.0
    """The distance from the item's collider at which contact begins."""
    contact_time_constant_s: Positive = 0.005
    """The first number of `solref`. MuJoCo raises it to two timesteps."""
    contact_damping_ratio: Positive = 1.0
    """The second number of `solref`. Below 1, contacts bounce."""
    speculative_contacts: bool = False
    """Look one step ahead, so that fast, thin bodies do not pass through each other. MuJoCo 3 and MJX refuse it."""
    friction_combination: Annotated[Literal["item", "max", "geometric", "min"], AnyCase] = "item"
    """The friction of a contact: the item's own, or a combination with the other surface's. MuJoCo 3 has only `max`."""
    floor_friction: NonNegative = 1.0
    """The friction of the scenarios' floor, where it is combined with the item's."""


class RuntimeChange(Settings):
    """The numerical settings of a runtime that tuning may replace."""

    timestep_s: Timestep | None = None
    integrator: Integrator | None = None
    solver: Solver | None = None
    iterations: int | None = Field(default=None, ge=1)
    cone: Cone | None = None
    impratio: Positive | None = None
    noslip_iterations: int | None = Field(default=None, ge=0)
    margin_mm: NonNegative | None = None
    contact_time_constant_s: Positive | None = None
    contact_damping_ratio: Positive | None = None
    speculative_contacts: bool | None = None


class Tuning(Settings):
    """A numerical change, recorded as a hypothesis. It has no key that reaches mass, geometry or friction."""

    reason: str = Field(min_length=1)
    """What goes wrong without it."""
    runtime: RuntimeChange = RuntimeChange()
    """Solver and contact settings that replace the runtime's."""
    joints: Annotated[tuple[str, ...], OneOrMore] = ()
    """The joints that get the damping and armature below. By default, all."""
    added_damping_nm_s_rad: NonNegative = 0.0
    """Added to each revolute joint."""
    added_damping_n_s_m: NonNegative = 0.0
    """Added to each prismatic joint."""
    added_armature_kg_m2: NonNegative = 0.0
    """Added to each revolute joint."""
    added_armature_kg: NonNegative = 0.0
    """Added to each prismatic joint."""

    @property
    def changes_joints(self) -> bool:
        return any(
            (self.added_damping_nm_s_rad, self.added_damping_n_s_m, self.added_armature_kg_m2, self.added_armature_kg)
        )

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.changes_joints and not self.runtime.model_dump(exclude_none=True):
            raise ValueError("tuning needs a `runtime` setting, or an added damping or armature")
        return self


def tuned_runtime(runtime: Runtime, tuning: Iterable[Tuning]) -> Runtime:
    """The runtime with each hypothesis applied in turn."""
    for hypothesis in tuning:
        runtime = runtime.model_copy(update=hypothesis.runtime.model_dump(exclude_none=True))
    return runtime


def added_to_joint(tuning: Iterable[Tuning], joint: str, kind: str) -> tuple[float, float]:
    """The damping and the armature that tuning adds to a `revolute` or `prismatic` joint."""
    chosen = [entry for entry in tuning if not entry.joints or joint in entry.joints]
    if kind == "revolute":
        return sum(e.added_damping_nm_s_rad for e in chosen), sum(e.added_armature_kg_m2 for e in chosen)
    return sum(e.added_damping_n_s_m for e in chosen), sum(e.added_armature_kg for e in chosen)


@dataclass(frozen=True, eq=False)
class SimulationSettings:
    """The name of the item's own runtime, the library's runtimes that the item names, and its tuning."""

    runtime: str = "default"
    runtimes: Mapping[str, Runtime] = field(default_factory=dict)
    tuning: tuple[Tuning, ...] = ()

    @property
    def untuned(self) -> Runtime:
        """The item's own runtime, as the library defines it."""
        return self.runtimes.get(self.runtime, Runtime())

    def tuned(self, runtime: str | None = None) -> Runtime:
        """The runtime of that name, or else the item's own, with the tuning applied."""
        return tuned_runtime(self.runtimes.get(runtime or self.runtime, Runtime()), self.tuning)
