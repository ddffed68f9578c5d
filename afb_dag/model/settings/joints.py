"""Settings for joints. A key's unit says whether it belongs to a revolute or a prismatic joint."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from afb_dag.model.settings.base import AnyCase, NonNegative, Positive, Settings, Vector
from afb_dag.model.settings.review import Names

_OTHER_WORDS = {"hinge": "revolute", "slide": "prismatic", "slider": "prismatic", "weld": "fixed"}


def _joint_word(value: Any) -> Any:
    return _OTHER_WORDS.get(value, value) if isinstance(value, str) else value


def _named_axis(value: Any) -> Any:
    word = value.strip().lower().removeprefix("+") if isinstance(value, str) else ""
    if word.removeprefix("-") not in ("x", "y", "z"):
        return value
    return tuple((-1.0 if word[0] == "-" else 1.0) if letter == word[-1] else 0.0 for letter in "xyz")


JointType = Annotated[Literal["fixed", "revolute", "prismatic", "continuous"], BeforeValidator(_joint_word), AnyCase]
Axis = Annotated[Vector, BeforeValidator(_named_axis)]
Drives = Annotated[Literal["source", "auto"], AnyCase]


class DriveSettings(Settings):
    """A spring and damper that pull a joint towards a target."""

    mode: Annotated[Literal["force", "acceleration"], AnyCase] | None = None
    """Whether the output is a force or torque (the default), or an acceleration."""
    stiffness_nm_rad: NonNegative | None = None
    """Revolute, force mode."""
    stiffness_n_m: NonNegative | None = None
    """Prismatic, force mode."""
    stiffness_per_s2: NonNegative | None = None
    """Acceleration mode."""
    damping_nm_s_rad: NonNegative | None = None
    """Revolute, force mode."""
    damping_n_s_m: NonNegative | None = None
    """Prismatic, force mode."""
    damping_per_s: NonNegative | None = None
    """Acceleration mode."""
    target_deg: float | None = None
    """Revolute: where the spring is at rest."""
    target_m: float | None = None
    """Prismatic: where the spring is at rest."""
    target_velocity_deg_s: float | None = None
    """Revolute: the speed at which the damper is at rest."""
    target_velocity_m_s: float | None = None
    """Prismatic: the speed at which the damper is at rest."""
    max_torque_nm: Positive | None = None
    """Revolute: the largest output."""
    max_force_n: Positive | None = None
    """Prismatic: the largest output."""


class MimicSettings(Settings):
    """Ties this joint's coordinate to another's."""

    joint: str
    """The joint to follow."""
    multiplier: float = 1.0
    """The ratio of the two coordinates, in radians and metres."""


class PoseSettings(Settings):
    """Where the moving part's own frame was, in the item's frame."""

    position_m: Vector
    """Its origin."""
    quaternion_wxyz: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """Its orientation, scalar first."""


class MotionSettings(Settings):
    """The child before and after it was moved: two mesh files, or two poses."""

    before: str | PoseSettings | None = None
    """In the reference pose. By default, the child's own surface."""
    after: str | PoseSettings
    """After the move, in the same frame and unit as the source."""
    uncertainty_mm: Positive = 0.1
    """For poses: the standard error with which they place the part's surface."""

    @model_validator(mode="after")
    def _alike(self) -> "MotionSettings":
        if isinstance(self.before, PoseSettings) != isinstance(self.after, PoseSettings):
            raise ValueError("`before` and `after` must be two poses or two mesh files")
        return self


class JointSettings(Settings):
    """A new joint, or the values to replace in the source's joint of this name."""

    type: JointType | None = None
    """`continuous` is a revolute joint without limits."""
    parent: str | None = None
    """The body that carries the joint, or `world`."""
    child: str | None = None
    """The body that moves."""
    anchor_m: Vector | None = None
    """A point on the axis, in the item's frame."""
    axis: Axis | None = None
    """A direction in the item's frame, or `x`, `-y` and so on. Angles follow the right-hand rule."""
    from_motion: MotionSettings | None = None
    """Proposes whichever of the type, axis, anchor and limits are not given."""
    limits_deg: tuple[float, float] | None = None
    """Revolute: lower and upper, where the pose in the source is zero."""
    limits_m: tuple[float, float] | None = None
    """Prismatic: lower and upper, where the pose in the source is zero."""
    friction_nm: NonNegative | None = None
    """Revolute: dry friction."""
    friction_n: NonNegative | None = None
    """Prismatic: dry friction."""
    damping_nm_s_rad: NonNegative | None = None
    """Revolute: viscous friction."""
    damping_n_s_m: NonNegative | None = None
    """Prismatic: viscous friction."""
    armature_kg_m2: NonNegative | None = None
    """Revolute: the inertia of a motor and its gears, as seen at the joint."""
    armature_kg: NonNegative | None = None
    """Prismatic: the inertia of a motor and its gears, as seen at the joint."""
    drive: DriveSettings | Literal["none"] | None = None
    """A drive, changes to the source's, or `none` to remove it."""
    mimic: MimicSettings | Literal["none"] | None = None
    """A joint to follow, or `none` to free this one."""
    collide_with_parent: bool | None = None
    """Whether the two bodies touch in simulation. By default only the limits stop them."""
    evidence: Names = ()
    """Files beside item.yaml that support these values."""


class LatchSettings(Settings):
    """A state that holds a joint still."""

    joint: str
    """The joint that it holds."""
    position_deg: float | None = None
    """Revolute: where it holds the joint; zero by default."""
    position_m: float | None = None
    """Prismatic: where it holds the joint; zero by default."""
    engaged: bool = True
    """Its state when a simulation starts."""
    out_of_scope: bool = False
    """The real object has this latch, and the model leaves it out."""
    evidence: Names = ()
    """Files beside item.yaml that support these values."""


class PlanningSettings(Settings):
    """What motion planners get besides the SRDF."""

    spheres: Annotated[int, Field(ge=1, le=2000)] | None = None
    """At most this many spheres, in all, that enclose the bodies. By default there are none."""


class JointThresholds(Settings):
    """Thresholds for the joint checks."""

    frame_error_mm: Positive = 0.01
    """How far apart a joint's two anchors may be, and the saved files' kinematics from the source's."""
    max_turns: Positive = 2.0
    """A revolute limit beyond this many turns is taken for degrees written as radians."""
    loose_bodies: bool = False
    """Whether a jointed item may hold bodies that no joint connects to its base."""
    overlap_mm: Positive = 1.0
    """Visual parts may sink this far into each other, as modelling sloppiness."""
    overlap_share: Positive = 0.05
    """For small parts, the allowed overlap is at most this share of the narrower one's width."""
    rub_share: NonNegative = 0.003
    """An overlap of up to this share of the item's longest side is a rub, which is only a warning."""
    gap_mm: Positive = 2.0
    """A gap that widens by more than this between jointed bodies is a warning."""
    wide_gap_mm: Positive = 40.0
    """A hinge whose gap widens by more than this, or by a sixth of its child's size, needs an approval."""
    max_gap_mm: Positive | None = None
    """A gap that widens by more than this fails the item."""
    start_penetration_mm: Positive = 0.1
    """The deepest contact allowed in MuJoCo's first step."""
    limit_overshoot_deg: Positive = 2.0
    """How far a loaded revolute joint may settle beyond its limit."""
    limit_overshoot_mm: Positive = 2.0
    """How far a loaded prismatic joint may settle beyond its limit."""
    response_error: Positive = 0.05
    """The share by which a simulated motion may differ from its prediction."""
