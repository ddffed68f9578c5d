"""Shaded orthographic pictures of meshes, drawn with numpy and Pillow. Colours are sRGB, from 0 to 1."""

import colorsys
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter

from afb_dag.geometry.frames import TINY, unit
from afb_dag.geometry.meshes import concatenate
from afb_dag.geometry.render.raster import rasterise
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.model.look import Colour

CLAY: Colour = (0.70, 0.75, 0.82)
RED: Colour = (0.89, 0.16, 0.18)
ORANGE: Colour = (0.98, 0.62, 0.16)
GREEN: Colour = (0.16, 0.66, 0.38)
BLUE: Colour = (0.18, 0.44, 0.86)
BACKGROUND = (246, 247, 249)

VIEWS = {
    "iso": (1.0, -1.35, 0.95),
    "back": (-1.0, 1.35, 0.95),
    "below": (-1.0, 1.35, -0.95),
    "front": (0.0, -1.0, 0.0),
    "side": (1.0, 0.0, 0.0),
    "top": (0.0, -1e-9, 1.0),
}
"""The direction from the subject to the eye. Z is up in every view."""

_SUPERSAMPLING = 2
_LABEL_BAND = 18
_HEAT = np.array([(0.22, 0.40, 0.78), (0.45, 0.76, 0.86), (0.98, 0.92, 0.55), (0.97, 0.58, 0.24), (0.80, 0.11, 0.15)])
_FRAME_MARGIN = 1.12
_FIRST_HUE = 0.58
_HUE_STEP = 0.381966
"""The golden angle, as a share of a turn, which keeps any run of colours apart."""
_SATURATIONS = (0.42, 0.51, 0.60)
_BRIGHTNESS = 0.92
_LEAST_WEIGHT = 1e-12
"""Gives a face that is seen edge-on the mean of its corners."""
_KEY_DIRECTION = (-0.45, -0.72, -0.55)
_FILL_DIRECTION = (0.8, 0.2, -0.5)
"""Towards the two lights, along the camera's right, down and away."""
_AMBIENT = 0.40
_KEY = 0.52
_FILL = 0.10
_HEADLAMP = 0.16
_OUTLINE_FROM = 0.25
"""Gentler bends in depth are curvature, and get no outline."""
_HOLLOW_SHADE = 0.25
_LINE_WIDTH = 0.7
"""As a share of a mark's radius."""


@dataclass(frozen=True, eq=False)
class Painted:
    """A mesh with one `colour` or one per face. `vertex_colours`, where given, are blended across each face.

    Colours that are costly to find can be a function of face indices, which is asked only for the faces in view.
    """

    mesh: Mesh
    colour: ArrayLike | Callable[[Ints], Floats] = CLAY
    vertex_colours: Floats | None = None


@dataclass(frozen=True, eq=False)
class Marks:
    """Dots at `points`, drawn over everything. With `ends`, also a line from each point to its end."""

    points: ArrayLike
    colour: Colour = RED
    radius_px: float = 3.0
    ends: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Camera:
    """The rows of `axes` point right, down and away. The picture is `width` wide around `centre`."""

    axes: Floats
    centre: Floats
    width: float

    def project(self, points: ArrayLike, size: int) -> Floats:
        """Column, row and depth, in the pixels of a picture of this size."""
        offsets = np.reshape(points, (-1, 3)) - self.centre
        return np.asarray(offsets @ self.axes.T * (size / self.width) + [size / 2, size / 2, 0.0])

    def unproject(self, pixels: Floats, size: int) -> Floats:
        return np.asarray((pixels - [size / 2, size / 2, 0.0]) * (self.width / size) @ self.axes + self.centre)


def fit_camera(points: ArrayLike, view: str | ArrayLike = "iso") -> Camera:
    """Frame the points from one of `VIEWS`, or from a direction. Pictures to be compared share one camera."""
    away = -unit(VIEWS[view] if isinstance(view, str) else view)
    right = unit(np.cross(away, [0.0, 0.0, 1.0]) if away[:2].any() else [1.0, 0.0, 0.0])
    axes = np.array([right, np.cross(away, right), away])
    seen = axes @ np.reshape(points, (-1, 3)).T
    low = seen.min(axis=1)
    high = seen.max(axis=1)
    return Camera(axes, (low + high) / 2 @ axes, _FRAME_MARGIN * float((high - low)[:2].max()) or 1.0)


def render(
    shapes: Sequence[Painted], camera: Camera | None = None, marks: Sequence[Marks] = (), size: int = 256
) -> Image.Image:
    """A square picture. Both sides of a face are lit alike. The default camera frames the shapes from `iso`."""
    mesh = concatenate(shape.mesh for shape in shapes)
    camera = camera or fit_camera(mesh.vertices)
    pixels = size * _SUPERSAMPLING
    points = camera.project(mesh.vertices, pixels)
    nearest, depth = rasterise(points, mesh.faces, pixels)
    covered = np.flatnonzero(nearest.ravel() >= 0)
    seen = nearest.ravel()[covered]

    colours = _surface_colours(shapes, points, mesh.faces, seen, np.divmod(covered, pixels))
    light = _lighting(points, mesh.faces, seen) * _depth_cues(depth).ravel()[covered]
    canvas = np.full((3, pixels * pixels), np.array(BACKGROUND, dtype=np.uint8)[:, None])
    for channel, values in zip(canvas, colours, strict=True):
        channel[covered] = np.clip(values * light * 255, 0, 255)
    image = Image.merge("RGB", [Image.fromarray(channel.reshape(pixels, pixels)) for channel in canvas])
    for group in marks:
        _draw_marks(image, group, camera)
    return image.reduce(_SUPERSAMPLING)


def side_by_side(images: Sequence[Image.Image], labels: Sequence[str] = (), columns: int | None = None) -> Image.Image:
    """Pictures of one size in a row, or in rows of `columns`. Labels get a band above them."""
    columns = columns or len(images)
    band = _LABEL_BAND if labels else 0
    width = images[0].width
    height = images[0].height + band
    sheet = Image.new("RGB", (width * columns, height * -(-len(images) // columns)), BACKGROUND)
    corners = [(index % columns * width, index // columns * height) for index in range(len(images))]
    for image, (left, top) in zip(images, corners, strict=True):
        sheet.paste(image, (left, top + band))
    for label, (left, top) in zip(labels, corners, strict=False):
        ImageDraw.Draw(sheet).text((left + 6, top + 3), label, fill=(50, 56, 66), font_size=12)
    return sheet


def png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def palette(count: int) -> Floats:
    """Colours that differ clearly from their neighbours in the list, as (count, 3)."""
    colours = [
        colorsys.hsv_to_rgb((_FIRST_HUE + _HUE_STEP * k) % 1, _SATURATIONS[k % 3], _BRIGHTNESS) for k in range(count)
    ]
    return np.reshape(colours, (count, 3))


def heat(values: ArrayLike) -> Floats:
    """A colour per value: blue at 0 or less, yellow at one half, red at 1 or more."""
    stops = np.linspace(0, 1, len(_HEAT))
    return np.stack([np.interp(np.asarray(values, dtype=np.float64), stops, ramp) for ramp in _HEAT.T], axis=-1)


def _face_colours(shape: Painted, in_view: Bools) -> Floats:
    if not callable(shape.colour):
        return np.broadcast_to(shape.colour, (len(in_view), 3))
    colours = np.zeros((len(in_view), 3))
    colours[in_view] = shape.colour(np.flatnonzero(in_view))
    return colours


def _surface_colours(
    shapes: Sequence[Painted], points: Floats, faces: Ints, seen: Ints, at: tuple[Ints, Ints]
) -> Floats:
    """The unlit colour of each covered pixel, as (3, n). `at` holds their rows and columns."""
    in_view = np.split(np.bincount(seen, minlength=len(faces)) > 0, np.cumsum([len(one.mesh.faces) for one in shapes]))
    per_face = np.vstack([_face_colours(shape, own) for shape, own in zip(shapes, in_view, strict=False)])
    colours = np.take(per_face.T, seen, axis=1).astype(np.float64, copy=False)
    start = 0
    for shape in shapes:
        end = start + len(shape.mesh.faces)
        if shape.vertex_colours is not None:
            own = np.flatnonzero((seen >= start) & (seen < end))
            corners = faces[seen[own]].T
            x = points[:, 0][corners] - (at[1][own] + 0.5)
            y = points[:, 1][corners] - (at[0][own] + 0.5)
            weights = np.abs(x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]) + _LEAST_WEIGHT
            at_corners = np.take(shape.vertex_colours.T, shape.mesh.faces[seen[own] - start].T, axis=1)
            colours[:, own] = (at_corners * weights).sum(axis=1) / weights.sum(axis=0)
        start = end
    return colours


def _lighting(points: Floats, faces: Ints, seen: Ints) -> Floats:
    """The brightness of each covered pixel under a key light, a fill light and a headlamp."""
    visible = np.flatnonzero(np.bincount(seen, minlength=len(faces)))
    a, b, c = points[faces[visible].T]
    normals = np.cross(b - a, c - a)
    normals /= np.copysign(np.linalg.norm(normals, axis=1) + TINY, -normals[:, 2])[:, None]
    key = np.maximum(normals @ unit(_KEY_DIRECTION), 0)
    fill = np.maximum(normals @ unit(_FILL_DIRECTION), 0)
    brightness = np.zeros(len(faces))
    brightness[visible] = _AMBIENT + _KEY * key + _FILL * fill - _HEADLAMP * normals[:, 2]
    return brightness[seen]


def _depth_cues(depth: Floats) -> Floats:
    """A factor per pixel that outlines jumps in depth and darkens hollows, as ambient occlusion would."""
    size = len(depth)
    covered = np.isfinite(depth)
    far = depth.max(where=covered, initial=0.0)
    filled = np.where(covered, depth, far + size / 16).astype(np.float32)
    bend = np.zeros_like(filled)
    bend[1:-1] = filled[2:] + filled[:-2] - 2 * filled[1:-1]
    bend[:, 1:-1] = np.maximum(bend[:, 1:-1], filled[:, 2:] + filled[:, :-2] - 2 * filled[:, 1:-1])
    outline = np.clip(bend / (size / 80) - _OUTLINE_FROM, 0, 1)

    coarse = np.clip(filled[::4, ::4] * (128 / size) + 128, 0, 255).astype(np.uint8)
    blurred = np.asarray(Image.fromarray(coarse).filter(ImageFilter.BoxBlur(size / 80)), dtype=np.float32)
    hollow = Image.fromarray(np.clip((coarse - blurred - 1) / 14, 0, 1)).resize((size, size), Image.Resampling.BILINEAR)
    return np.asarray((1 - 0.5 * outline) * (1 - _HOLLOW_SHADE * np.asarray(hollow)))


def _draw_marks(image: Image.Image, marks: Marks, camera: Camera) -> None:
    draw = ImageDraw.Draw(image)
    fill = tuple(round(255 * value) for value in marks.colour)
    radius = marks.radius_px * _SUPERSAMPLING
    starts = camera.project(marks.points, image.width)[:, :2].tolist()
    if marks.ends is not None:
        for start, end in zip(starts, camera.project(marks.ends, image.width)[:, :2].tolist(), strict=True):
            draw.line([*start, *end], fill, max(1, round(radius * _LINE_WIDTH)))
    for start in starts:
        draw.circle(start, radius, fill, outline=(255, 255, 255))
