"""Settings for runtimes, grippers, grasps and tasks."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from afb_dag.model.settings.base import AnyCase, NonNegative, OneOrMore, Positive, Settings, Vector


def _not_zero(vector: Vector) -> Vector:
    if not any(vector):
        raise ValueError("a direction cannot be [0, 0, 0]")
    return vector


def _check_square(approach: Vector, closing: Vector) -> None:
    dot = sum(a * c for a, c in zip(approach, closing, strict=True))
    if dot**2 > 0.5 * sum(a * a for a in approach) * sum(c * c for c in closing):
        raise ValueError("`closing` must be roughly at right angles to `approach`")


Direction = Annotated[Vector, AfterValidator(_not_zero)]
Timestep = Annotated[float, Field(ge=1e-5, le=0.05)]
Integrator = Annotated[Literal["euler", "rk4", "implicit", "implicitfast"], AnyCase]
Solver = Annotated[Literal["newton", "cg", "pgs"], AnyCase]
Cone = Annotated[Literal["elliptic", "pyramidal"], AnyCase]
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
    speculative_contacts: bool = True
    """Look one step ahead, so that fast, thin bodies do not pass through each other."""
    friction_combination: Annotated[Literal["item", "max", "geometric", "min"], AnyCase] = "item"
    """The friction of a contact: the item's own, or a combination of it with the other surface's."""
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


class Gripper(Settings):
    """A parallel gripper, a suction cup, or another item of the library."""

    kind: Annotated[Literal["parallel", "suction"], AnyCase] = "parallel"
    """An `item` is a parallel gripper."""
    item: str | None = None
    """An articulated item that is the gripper. Its shape replaces the sizes below."""
    approach: Direction = (0.0, 0.0, 1.0)
    """Where the fingers of `item` point, in its own frame."""
    closing: Direction = (0.0, 1.0, 0.0)
    """The line along which the fingers of `item` close."""
    joints: Annotated[tuple[str, ...], OneOrMore] = ()
    """The joints that close `item`. By default, the driven ones, or else all that follow no other."""
    opening_mm: Positive = 85.0
    """The widest gap between the fingers."""
    finger_length_mm: Positive = 45.0
    """From the palm to the tips."""
    finger_width_mm: Positive = 20.0
    """Across the pad."""
    finger_thickness_mm: Positive = 8.0
    """Along the closing direction."""
    palm_mm: tuple[Positive, Positive, Positive] = (40.0, 110.0, 50.0)
    """Its sides: across the pads, along the closing direction, and along the approach."""
    wrist_diameter_mm: Positive = 70.0
    """The cylinder behind the palm, or behind the cup's stem."""
    wrist_length_mm: Positive = 80.0
    """How much of the arm is swept with the gripper."""
    force_n: Positive = 70.0
    """The squeeze of each finger."""
    pad_friction: Positive = 1.0
    """Used where the runtime combines it with the item's friction."""
    cup_diameter_mm: Positive = 30.0
    """The suction cup's lip."""
    cup_length_mm: Positive = 60.0
    """From the wrist to the lip."""
    cup_compliance_mm: Positive = 2.0
    """How uneven a surface may be under the lip."""
    vacuum_kpa: float = Field(default=60.0, gt=0, le=101.325)
    """The pressure drop in the cup."""
    margin_mm: NonNegative = 2.0
    """The safety margin around the whole gripper on its approach."""
    approach_distance_mm: Positive = 100.0
    """The length of the straight approach."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.item is not None and self.kind == "suction":
            raise ValueError("an `item` is a parallel gripper, so it cannot have `kind: suction`")
        _check_square(self.approach, self.closing)
        return self


class GraspSettings(Settings):
    """A grasp to check, in the item's frame and reference pose."""

    name: str | None = None
    """By default `grasp_1`, `grasp_2` and so on."""
    position_m: Vector
    """The point midway between the pads, or under the middle of the cup."""
    approach: Direction
    """The direction in which the gripper moves in."""
    closing: Direction | None = None
    """The line along which the fingers close. A suction cup needs none."""
    opening_mm: Positive | None = None
    """The gap between the fingers on the approach. By default, a little wider than what they close on."""
    body: str | None = None
    """By default, the body nearest to the position."""
    gripper: str | None = None
    """Replaces the item's gripper."""

    @model_validator(mode="after")
    def _square(self) -> Self:
        if self.closing is not None:
            _check_square(self.approach, self.closing)
        return self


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
    inertia_error: Positive = 0.01
    """The relative error of the response to a wrench, and of a pendulum's period."""
    energy_gain: Positive = 0.05
    """The energy that a drop may gain, as a share of that of the fall."""
    slip_mm: Positive = 10.0
    """How far the grasped point may move between the pads."""
    turn_deg: Positive = 20.0
    """How far the item may turn between the pads."""
    place_error_mm: Positive = 15.0
    """How far from its target a picked item may be put down."""
    opened_share: float = Field(default=0.8, gt=0, le=1)
    """How much of the planned travel an opened door or drawer must reach."""
