"""The optical branch: what a renderer needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.model.arrays import Floats

MapKind = Literal["base_colour", "normal", "roughness", "metallic", "occlusion", "emissive", "opacity"]
Wrap = Literal["repeat", "clamp", "mirror"]
Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Texture:
    """An image that is embedded (`data`) or that may lie at any of `candidates`, which are names for `Files.find`.

    Readers never open image files, so that editing one recomputes only the look. `channels` is the part of the
    image that the map uses, such as `rgb` or `g`. The image is sampled at `uv * uv_scale + uv_offset`. What OBJ and
    COLLADA call a bump map `may_be_heights` and not normals; only the image tells.
    """

    name: str
    candidates: tuple[str, ...] = ()
    data: bytes | None = None
    channels: str = "rgb"
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    uv_scale: tuple[float, float] = (1.0, 1.0)
    uv_offset: tuple[float, float] = (0.0, 0.0)
    may_be_heights: bool = False

    @property
    def is_moved(self) -> bool:
        return (self.uv_scale, self.uv_offset) != ((1.0, 1.0), (0.0, 0.0))


@dataclass(frozen=True)
class Surface:
    """A metallic-roughness material. Colours are linear; a map is multiplied by its factor.

    With an `opacity_threshold` above zero, the surface is opaque above that opacity and absent below it.
    """

    name: str
    base_colour: Colour = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    roughness: float = 0.5
    metallic: float = 0.0
    emissive: Colour = (0.0, 0.0, 0.0)
    maps: Mapping[MapKind, Texture] = field(default_factory=dict)
    opacity_threshold: float = 0.0
    normal_strength: float = 1.0

    def without_maps(self, keep: Collection[MapKind] = ()) -> "Surface":
        """Alone, the factor of a lost map would turn the whole surface to metal, or make all of it glow."""
        lost = self.maps.keys() - keep
        return replace(
            self,
            metallic=0.0 if "metallic" in lost else self.metallic,
            emissive=(0.0, 0.0, 0.0) if "emissive" in lost else self.emissive,
            maps={kind: texture for kind, texture in self.maps.items() if kind in keep},
        )


def colour(values: ArrayLike) -> Colour:
    """The first three of `values`, or a single grey level three times."""
    red, green, blue = np.resize(np.asarray(values, dtype=np.float64), 3).tolist()
    return red, green, blue


def linear(encoded: ArrayLike) -> Floats:
    """Decode sRGB values from 0 to 1."""
    values = np.clip(np.asarray(encoded, dtype=np.float64), 0.0, 1.0)
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
