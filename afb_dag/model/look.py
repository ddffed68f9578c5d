"""The optical branch: what a renderer needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MapKind = Literal["base_colour", "normal", "roughness", "metallic", "occlusion", "emissive", "opacity"]


@dataclass(frozen=True)
class Texture:
    """An image that is embedded (`data`) or that may lie at any of `candidates`, which are names for `Files.find`.

    Readers never open image files, so that editing one recomputes only the look. `channels` is the part of the
    image that the map uses, such as `rgb` or `g`.
    """

    name: str
    candidates: tuple[str, ...] = ()
    data: bytes | None = None
    channels: str = "rgb"


@dataclass(frozen=True)
class Surface:
    """A metallic-roughness material. Colours are linear; a map is multiplied by its factor."""

    name: str
    base_colour: tuple[float, float, float] = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    roughness: float = 0.5
    metallic: float = 0.0
    emissive: tuple[float, float, float] = (0.0, 0.0, 0.0)
    maps: Mapping[MapKind, Texture] = field(default_factory=dict)
