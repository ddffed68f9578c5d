"""A scanline z-buffer in numpy: which face is nearest at each pixel.

The renderers of MuJoCo, trimesh and VTK need OpenGL, which a build machine often lacks, and their pixels vary with
the driver. Pictures are part of a package, whose bytes must repeat.
"""

import numpy as np

from afb_dag.model.arrays import Floats, Ints

_EMPTY = np.iinfo(np.int64).max
_DEPTH_STEPS = 2**28
_FRAGMENTS_PER_BATCH = 1_000_000


def rasterise(points: Floats, faces: Ints, size: int) -> tuple[Ints, Floats]:
    """The nearest face at each pixel's centre (-1 for none) and its depth (infinite for none), both (size, size).

    `points` holds column, row and depth, all in pixels. Of two faces at one depth the earlier wins.
    """
    near = points[:, 2].min(initial=0.0) - 1
    step = (points[:, 2].max(initial=0.0) + 1 - near) / _DEPTH_STEPS
    columns = points[:, 0] - 0.5
    rows = points[:, 1] - 0.5
    depths = (points[:, 2] - near) / step
    a, b, c = rows[faces.T]
    heights = np.clip(np.ceil(np.maximum(np.maximum(a, b), c)), 0, size)
    heights -= np.clip(np.ceil(np.minimum(np.minimum(a, b), c)), 0, size)
    drawn = np.flatnonzero(heights > 0)
    widths = np.minimum(np.ptp(columns[faces[drawn].T], axis=0), size) + 1
    batches = np.cumsum(heights[drawn] * widths) // (2 * _FRAGMENTS_PER_BATCH)

    # Depth and face share one integer, so a single minimum settles both.
    keys = np.full(size * size, _EMPTY)
    for batch in np.split(drawn, np.flatnonzero(np.diff(batches)) + 1):
        corners = np.take_along_axis(faces[batch], np.argsort(rows[faces[batch]], axis=1), axis=1).T
        pixels, depth, face = _fragments(columns[corners], rows[corners], depths[corners], size)
        np.minimum.at(keys, pixels, (depth.astype(np.int64) << 32) | batch[face])
    image = keys.reshape(size, size)
    empty = image == _EMPTY
    return np.where(empty, -1, image & 0xFFFFFFFF), np.where(empty, np.inf, (image >> 32) * step + near)


def _fragments(x: Floats, y: Floats, z: Floats, size: int) -> tuple[Ints, Floats, Ints]:
    """The pixel, depth and triangle of every covered pixel. Each input is (3, m), with the corners from top down."""
    face, row = _ranges(y[0], y[2], size)
    lower = (row >= y[1][face]).astype(np.int64)

    def crossing(start: Ints | int, end: Ints | int) -> tuple[Floats, Floats]:
        share = (row - y[start, face]) / (y[end, face] - y[start, face])
        x_start = x[start, face]
        z_start = z[start, face]
        return x_start + share * (x[end, face] - x_start), z_start + share * (z[end, face] - z_start)

    x_long, z_long = crossing(0, 2)
    x_short, z_short = crossing(lower, lower + 1)
    slope = (z_short - z_long) / np.where(x_short == x_long, 1.0, x_short - x_long)
    span, column = _ranges(np.minimum(x_long, x_short), np.maximum(x_long, x_short), size)
    return (row * size)[span] + column, z_long[span] + (column - x_long[span]) * slope[span], face[span]


def _ranges(low: Floats, high: Floats, size: int) -> tuple[Ints, Ints]:
    """Every integer of the image in each interval [low, high), beside the index of its interval."""
    first = np.clip(np.ceil(low), 0, size).astype(np.int64)
    counts = np.clip(np.ceil(high), 0, size).astype(np.int64) - first
    owner = np.repeat(np.arange(len(first)), counts)
    return owner, np.arange(len(owner)) + (first + counts - np.cumsum(counts))[owner]
