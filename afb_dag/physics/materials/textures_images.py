"""Image files in the two formats that every consumer reads. Their pixels are decoded only where they must be."""

import io
import struct
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, UnidentifiedImageError

from afb_dag.model.errors import InputError

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "DDS", "PPM", "TGA")
_JPEG_QUALITY = 90
MUJOCO_SIDE = 2048
"""MuJoCo reads only PNG, which is slow to write, so its copy of a JPEG is halved until it is no larger than this."""


@dataclass(frozen=True, eq=False)
class Picture:
    """A PNG or JPEG file that is known to be whole."""

    data: bytes
    suffix: str
    has_alpha: bool

    @cached_property
    def for_mujoco(self) -> bytes:
        return self.data if self.suffix == ".png" else _png(self._reduced(MUJOCO_SIDE))

    def holds_normals(self) -> bool:
        """Tangent-space normals are mostly blue, where heights are grey."""
        red, green, blue = np.asarray(self._reduced(64).convert("RGB")).mean(axis=(0, 1))
        return bool(blue > max(red, green) + 32)

    def _reduced(self, side: int) -> Image.Image:
        """A JPEG decodes at a half, a quarter or an eighth of its size for that share of the work."""
        image = _open(self.data)
        factor = 2 ** max(int(np.ceil(np.log2(max(image.size) / side))), 0)
        image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
        return image


def open_picture(data: bytes, name: str) -> Picture:
    """PNG and JPEG keep their bytes, and any other format becomes PNG."""
    try:
        image = _open(data)
        has_alpha = image.has_transparency_data
        if image.format == "PNG":
            image.verify()
            return Picture(data, ".png", has_alpha)
        if image.format in ("JPEG", "MPO") and image.mode != "CMYK":
            image.draft(None, (1, 1))
            image.load()
            return Picture(data, ".jpg", has_alpha)
        return Picture(_png(image), ".png", has_alpha)
    except (
        OSError,
        SyntaxError,
        ValueError,
        IndexError,
        NotImplementedError,
        struct.error,
        Image.DecompressionBombError,
    ) as error:
        remedy = "Save it as PNG or JPEG."
        cause = str(error).rstrip(".")
        if data.startswith(b"version https://git-lfs"):
            remedy = "Run `git lfs pull`."
            cause = "it is a Git LFS pointer"
        elif isinstance(error, UnidentifiedImageError):
            cause = f"it is none of {', '.join(FORMATS)}"
        raise InputError("texture_unreadable", f"The texture {name} is left out: {cause}.", remedy) from error


def shrunk(data: bytes, side_px: int) -> bytes:
    """A PNG or JPEG in its own format, with no side longer than this."""
    image = _open(data)
    if max(image.size) <= side_px:
        return data
    is_png = image.format == "PNG"
    if image.mode in ("P", "1"):
        image = image.convert("RGBA")
    image.thumbnail((side_px, side_px), reducing_gap=None)
    if is_png:
        return _png(image)
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=_JPEG_QUALITY)
    return stream.getvalue()


def _open(data: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(io.BytesIO(data), formats=FORMATS)


def _png(image: Image.Image) -> bytes:
    if image.mode not in ("L", "I;16", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=1, icc_profile=None)
    return stream.getvalue()
