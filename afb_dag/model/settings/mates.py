"""Settings for items that go together."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from afb_dag.model.settings.base import AnyCase, Settings, Vector

FINEST_PITCH_MM = 0.1
"""No standard thread is much finer, and a smaller number is a pitch in metres."""


class MateSettings(Settings):
    """This item goes into, onto or inside another. Frames are those of the packages, after `scale` and `origin`."""

    model_config = ConfigDict(serialize_by_alias=True)

    with_: str = Field(alias="with")
    """Another item of the library, or this one."""
    position_m: Vector | Annotated[Literal["lowest"], AnyCase] = (0.0, 0.0, 0.0)
    """This item's origin in the other's frame, when seated. `lowest` lowers it onto the other until it rests."""
    quaternion_wxyz: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """This item's orientation in the other's frame. Without it, a threaded item is turned into its thread."""
    out: Vector = (0.0, 0.0, 1.0)
    """The way out, in the other's frame."""
    pitch_mm: float | None = None
    """The pitch of a thread around this item's origin, negative for a left-hand one."""

    @model_validator(mode="after")
    def _is_a_motion(self) -> Self:
        if not any(self.out) or not any(self.quaternion_wxyz):
            raise ValueError("`out` and `quaternion_wxyz` must not be all zeros")
        if self.pitch_mm is not None and abs(self.pitch_mm) < FINEST_PITCH_MM:
            raise ValueError(f"`pitch_mm` is in millimetres, and at least {FINEST_PITCH_MM}")
        return self


def _listed(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, dict) else value


Mates = Annotated[tuple[MateSettings, ...], BeforeValidator(_listed)]
