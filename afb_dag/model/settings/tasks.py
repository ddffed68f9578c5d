"""Settings for tasks, for observations of the real object, and for what the scenarios accept."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from afb_dag.model.settings.base import AnyCase, NonNegative, OneOrMore, Positive, Settings, Vector
from afb_dag.model.settings.grasps import Direction, Gripper

Sensor = Annotated[Literal["thermal", "acoustic", "electrical"], AnyCase]
ScenarioName = Literal[
    "placement",
    "drop",
    "slide",
    "wrench",
    "push",
    "incline",
    "pendulum",
    "containment",
    "insertion",
    "grasp",
    "pick_and_place",
    "open",
]


class DropSetup(Settings):
    """A fall from the resting pose."""

    height_mm: Positive = 100.0
    """The gap under the item at release."""
    table_thickness_mm: Positive | None = None
    """Land on a plate of this thickness, and not on solid ground."""


class PushSetup(Settings):
    """A horizontal push on the resting item, toward the nearest edge of its support."""

    height_mm: NonNegative | None = None
    """Above the floor. By default, that of the centre of mass."""


class PendulumSetup(Settings):
    """The item swinging on a frictionless, horizontal hinge."""

    pivot_m: Vector | None = None
    """A point on the hinge. By default, the point of the surface farthest from the centre of mass."""
    axis: Direction = (0.0, 1.0, 0.0)
    """The hinge's direction in the item's frame."""
    amplitude_deg: float = Field(default=5.0, gt=0, le=90)
    """The angle at release."""


class ContainmentSetup(Settings):
    """Balls put into the upright item, which is then shaken."""

    at_m: Vector | None = None
    """Where each ball is let go. By default, the middle of the bounding box."""
    diameter_mm: Positive = 15.0
    """Of each ball."""
    count: int = Field(default=5, ge=1, le=100)
    """The number of balls."""


class InsertionSetup(Settings):
    """A round peg, such as a finger or a bolt, moved tip first along a path."""

    path_m: tuple[Vector, ...] = Field(min_length=2)
    """The points that the middle of the tip passes."""
    diameter_mm: Positive
    """Of the peg."""
    clearance_mm: NonNegative = 0.5
    """The gap that must stay free around it."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if any(start == end for start, end in zip(self.path_m, self.path_m[1:], strict=False)):
            raise ValueError("`path_m` has the same point twice in a row")
        return self


class Task(Settings):
    """What an item must be fit for: the default scenarios and those chosen here. Giving a setup chooses it too."""

    scenarios: Annotated[tuple[Annotated[ScenarioName, AnyCase], ...], OneOrMore] = ()
    """The scenarios to add to the default set."""
    gripper: str | None = None
    """Replaces the item's gripper."""
    runtime: str | None = None
    """Replaces the item's runtime."""
    body: str | None = None
    """Which of several loose bodies to test. By default, the largest."""
    joint: str | None = None
    """The door or drawer to `open`. By default, every joint that moves."""
    grasp: str | None = None
    """The declared grasp to use. By default, the best that passed."""
    sensors: Annotated[tuple[Sensor, ...], OneOrMore] = ()
    """Sensor models whose material values must be there, and accepted, before release."""
    drop: DropSetup = DropSetup()
    push: PushSetup | None = None
    pendulum: PendulumSetup | None = None
    containment: ContainmentSetup | None = None
    insertion: InsertionSetup | None = None

    @property
    def chosen(self) -> tuple[ScenarioName, ...]:
        setups: tuple[ScenarioName, ...] = ("push", "pendulum", "containment", "insertion")
        return tuple(dict.fromkeys([*self.scenarios, *(name for name in setups if getattr(self, name))]))

    @property
    def needs_grasp(self) -> bool:
        return not {"grasp", "pick_and_place", "open"}.isdisjoint(self.scenarios)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if "insertion" in self.scenarios and self.insertion is None:
            raise ValueError("the insertion scenario needs `insertion: {path_m: [...], diameter_mm: ...}`")
        return self


@dataclass(frozen=True, eq=False)
class TaskSettings:
    """The item's tasks, the name of its own gripper, and the library's grippers that either names."""

    tasks: Mapping[str, Task] = field(default_factory=dict)
    gripper: str = "default"
    grippers: Mapping[str, Gripper] = field(default_factory=dict)


_UNCERTAINTY_KEYS = {
    "period_s": "uncertainty_s",
    "slide_angle_deg": "uncertainty_deg",
    "rebound_mm": "uncertainty_mm",
    "drop_csv": "uncertainty_mm",
    "pendulum_csv": "uncertainty_deg",
}


class Observation(Settings):
    """One measurement of the real object, with its standard uncertainty in the same unit."""

    period_s: Positive | None = None
    """The period of the `pendulum`."""
    slide_angle_deg: float | None = Field(default=None, gt=0, lt=90)
    """The tilt at which the resting item starts to move."""
    rebound_mm: NonNegative | None = None
    """The height of the first bounce after the `drop`."""
    drop_csv: str | None = None
    """A file with the columns `time_s` and `height_mm`: the centre of mass above its resting height."""
    pendulum_csv: str | None = None
    """A file with the columns `time_s` and `angle_deg`."""
    uncertainty_s: Positive | None = None
    uncertainty_deg: Positive | None = None
    uncertainty_mm: Positive | None = None
    discrepancy: Annotated[Literal["rms", "max", "relative"], AnyCase] = "rms"
    """The root-mean-square or largest difference, in uncertainties; or the first as a share of the observation."""
    limit: Positive | None = None
    """The largest discrepancy that agrees. By default 2 uncertainties, or 0.05 where it is relative."""
    drop: DropSetup = DropSetup()
    pendulum: PendulumSetup = PendulumSetup()

    @property
    def quantity(self) -> str:
        return next(key for key in _UNCERTAINTY_KEYS if getattr(self, key) is not None)

    @property
    def uncertainty(self) -> float:
        return float(getattr(self, _UNCERTAINTY_KEYS[self.quantity]))

    @model_validator(mode="after")
    def _one_measurement(self) -> Self:
        if sum(getattr(self, key) is not None for key in _UNCERTAINTY_KEYS) != 1:
            raise ValueError(f"an observation has exactly one of {', '.join(_UNCERTAINTY_KEYS)}")
        if getattr(self, _UNCERTAINTY_KEYS[self.quantity]) is None:
            raise ValueError(f"`{self.quantity}` needs `{_UNCERTAINTY_KEYS[self.quantity]}`")
        if self.quantity in ("period_s", "pendulum_csv") and self.pendulum.pivot_m is None:
            raise ValueError(f"`{self.quantity}` needs `pendulum: {{pivot_m: [...], axis: [...]}}`")
        return self


class ScenarioLimits(Settings):
    """What the scenarios accept."""

    gap_mm: Positive | None = None
    """How far the resting visual surface may sink or hover. By default, the collider's tolerance."""
    drift_mm: Positive | None = None
    """How far a placed item may move sideways. By default, what the tilt limit and the gap limit allow."""
    tilt_deg: Positive | None = None
    """How far a placed item may turn from the visual surface's resting pose. By default, what the gap limit allows."""
    friction_error: Positive = 0.1
    """The relative error of a friction coefficient, or of the load that slides or tips the item."""
    restitution_error: Positive = 0.1
    """The error of a coefficient of restitution, in an engine that has one."""
    inertia_error: Positive = 0.01
    """The relative error of the response to a wrench, and of a pendulum's period."""
    energy_gain: Positive = 0.05
    """The energy that a drop may gain, as a share of that of the fall."""
    agreement_deg: Positive = 0.5
    """How far a hinge of an MJCF source and of its package may drift apart in 50 ms under the same controls."""
    agreement_mm: Positive = 2.0
    """The same for the position of a body or a site."""
    slip_mm: Positive = 10.0
    """How far the grasped point may move between the pads."""
    turn_deg: Positive = 20.0
    """How far the item may turn between the pads."""
    place_error_mm: Positive = 15.0
    """How far from its target a picked item may be put down."""
    opened_share: float = Field(default=0.8, gt=0, le=1)
    """How much of the planned travel an opened door or drawer must reach."""
