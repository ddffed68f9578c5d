"""Settings for reading a source."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from afb_dag.model.settings.base import AnyCase, Positive, Settings, Vector

METRES_PER_UNIT = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_UNIT_WORDS = {"inch": "in", "inches": "in", "foot": "ft", "feet": "ft"} | {
    f"{prefix}{metre}{plural}": f"{prefix[:1]}m"
    for prefix in ("", "deci", "centi", "milli")
    for metre in ("metre", "meter")
    for plural in ("", "s")
}


def _unit(value: Any) -> Any:
    return _UNIT_WORDS.get(value, value) if isinstance(value, str) else value


def _axis(value: Any) -> Any:
    return value.strip().upper().removeprefix("+") if isinstance(value, str) else value


Unit = Annotated[Literal["m", "dm", "cm", "mm", "in", "ft"], BeforeValidator(_unit), AnyCase]
UpAxis = Annotated[Literal["X", "Y", "Z"], BeforeValidator(_axis)]
Scale = Positive | tuple[Positive, Positive, Positive]
Origin = Annotated[Literal["source", "centre", "bottom"], AnyCase]


class SourceSettings(Settings):
    """All that reading depends on. `unit` and `up_axis` override the file; the defaults only fill a gap.

    `variants` also holds the arguments of a xacro file. With `keep_density`, the source's masses follow the size.
    """

    suffix: str
    unit: Unit | None = None
    up_axis: UpAxis | None = None
    default_unit: Unit | None = None
    default_up_axis: UpAxis | None = None
    scale: Scale = 1.0
    longest_side_mm: Positive | None = None
    keep_density: bool = False
    origin: Origin = "source"
    origin_m: Vector | None = None
    variants: dict[str, str] = {}
    absent_meshes: tuple[str, ...] = ()
    fill_voids: bool = False
    body_parts: dict[str, tuple[str, ...]] = {}

    @property
    def states_size(self) -> bool:
        """Whether the item itself, and not only its file or a default, says how large it is."""
        return bool(self.unit or self.longest_side_mm or self.scale != 1)
