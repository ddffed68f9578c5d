"""Settings for colliders."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from afb_dag.model.collider_options import COACD_TIME_LIMIT_S, MAX_HULLS, ColliderMethod
from afb_dag.model.settings.base import AnyCase, Positive, Settings, Vector


class BoxSettings(Settings):
    """A box in the item's frame."""

    centre_m: Vector
    """Its middle."""
    size_m: tuple[Positive, Positive, Positive]
    """Its whole sides."""
    rotation_deg: Vector = (0.0, 0.0, 0.0)
    """Turns about the item's X, then Y, then Z."""


class SphereSettings(Settings):
    """A ball in the item's frame."""

    centre_m: Vector
    """Its middle."""
    radius_m: Positive
    """Its radius."""


class CylinderSettings(Settings):
    """A cylinder in the item's frame."""

    from_m: Vector
    """The middle of one end."""
    to_m: Vector
    """The middle of the other end."""
    radius_m: Positive
    """Its radius."""

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.from_m == self.to_m:
            raise ValueError("from_m and to_m are the same point")
        return self


class VolumeSettings(Settings):
    """A volume, given by exactly one shape."""

    SHAPE_KEYS: ClassVar[tuple[str, ...]] = ("box", "sphere", "cylinder")

    name: str | None = None
    """Its name in the evidence. By default it is numbered."""
    box: BoxSettings | None = None
    """A box."""
    sphere: SphereSettings | None = None
    """A ball."""
    cylinder: CylinderSettings | None = None
    """A cylinder."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, key) is not None for key in self.SHAPE_KEYS) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.SHAPE_KEYS)}")
        return self


class GraspNeighbourhood(Settings):
    """The ball around a declared grasp."""

    name: str
    """The grasp's name."""
    radius_m: Positive = 0.03
    """The ball's radius."""


class RegionSettings(VolumeSettings):
    """A volume with a tighter tolerance, a weight in the mean-square error, or both."""

    SHAPE_KEYS = (*VolumeSettings.SHAPE_KEYS, "part", "grasp")

    part: str | None = None
    """A named part of the source, and the space around it."""
    grasp: GraspNeighbourhood | None = None
    """The neighbourhood of a declared grasp."""
    tolerance_mm: Positive | None = None
    """The largest error inside the region. By default, the body's."""
    weight: Positive = 1.0
    """Its weight in the mean-square error, where the rest of the surface has 1."""


class ColliderSettings(Settings):
    """How a body's collider is made."""

    method: Annotated[ColliderMethod, AnyCase] = "auto"
    """Our decomposition, CoACD, one hull, one primitive per shell, or the source's own colliders."""
    tolerance_mm: Positive | None = None
    """The largest error, in either direction. By default, 2% of the body's longest side."""
    max_hulls: Annotated[int, Field(ge=1)] = MAX_HULLS
    """A tolerance that needs more shapes than this on one body fails. Features are given up first, with a warning."""
    keep_features: bool = True
    """Whether `auto` spends shapes on supports, gaps, thin walls and round sides. Without, it makes the fewest."""
    time_limit_s: Positive = COACD_TIME_LIMIT_S
    """How long `coacd` may run on one body."""
    regions: tuple[RegionSettings, ...] = ()
    """Volumes that matter more than the rest."""
    keep_clear: tuple[VolumeSettings, ...] = ()
    """Volumes whose free space no hull may enter."""


class ColliderLimits(Settings):
    """Thresholds beyond the tolerance, which always applies."""

    max_rms_mm: Positive | None = None
    """The largest weighted root-mean-square error, in either direction."""
    max_normal_error_deg: Positive | None = None
    """The largest weighted mean angle between the collider's normals and the surface's."""
    max_volume_ratio: Positive | None = None
    """The largest volume of the collider over that of the solid."""
