"""Settings for grippers and declared grasps."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from afb_dag.model.settings.base import AnyCase, NonNegative, OneOrMore, Positive, Settings, Vector

_MAX_COSINE_SQUARED = 0.5
"""Two directions are roughly at right angles while they are more than 45 degrees apart."""


def _not_zero(vector: Vector) -> Vector:
    if not any(vector):
        raise ValueError("a direction cannot be [0, 0, 0]")
    return vector


def _check_square(approach: Vector, closing: Vector) -> None:
    dot = sum(a * c for a, c in zip(approach, closing, strict=True))
    if dot**2 > _MAX_COSINE_SQUARED * sum(a * a for a in approach) * sum(c * c for c in closing):
        raise ValueError("`closing` must be roughly at right angles to `approach`")


Direction = Annotated[Vector, AfterValidator(_not_zero)]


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


class GraspSetSettings(Settings):
    """Many grasps from every side, each tried in simulation, as a table."""

    count: int = Field(default=1000, ge=1, le=10_000)
    """How many grasps must pass. The failures on the way are kept too."""
    gripper: str | None = None
    """Replaces the item's gripper."""
    load_g: float = Field(default=2.0, ge=1)
    """The load that a grasp must bear from every side, in weights of the item. The default allows 1 g for the arm."""
    seed: int = Field(default=0, ge=0)
    """Another seed gives another set."""


def named_grasps(declared: Sequence[GraspSettings]) -> list[tuple[str, GraspSettings]]:
    """Each declared grasp with its own name, or else with one from its place in the list."""
    return [(grasp.name or f"grasp_{number}", grasp) for number, grasp in enumerate(declared, 1)]
