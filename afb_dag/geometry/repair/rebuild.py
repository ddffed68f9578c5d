"""The last resort: a surface extracted on a grid from winding numbers and distances."""

from collections.abc import Callable

import igl
import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import extent, face_areas, sample_surface
from afb_dag.model.arrays import Floats, Mesh

_COARSE = 4
"""The side, in nodes, of a block that shares one value where it is far from the surface."""
_SURFACE_CELLS = 12_000
"""The grid is as fine as puts about this many cells on the surface."""
_MAX_CELLS_ALONG = 200
_WALL_CELLS = 0.75
"""Half the thickness that a thin wall gets. Over half a cell, so that no edge of the grid can step across it."""
_OFF_NODE = 0.02
"""Values keep this share of a cell clear of zero, so that no vertex falls on a node."""
_MIN_CELLS_ALONG = 32


def rebuild(surface: Mesh, enclosing: Mesh) -> Mesh:
    """The boundary of what `enclosing` winds around, with a wall along any of `surface` that this would lose.

    Leaving a vessel's faces out of `enclosing` keeps its wall and leaves its cavity open.
    """
    sides = extent(surface.vertices)
    cell = max(float(np.sqrt(face_areas(surface).sum() / _SURFACE_CELLS)), sides.max() / _MAX_CELLS_ALONG)
    cell = min(cell, sides.max() / _MIN_CELLS_ALONG)
    counts = _COARSE * (np.ceil(sides / cell / _COARSE).astype(np.int64) + 2)
    origin = surface.vertices.min(axis=0) + (sides - (counts - 1) * cell) / 2
    shape = tuple(counts[::-1].tolist())  # libigl wants X to run fastest.
    grid = origin + cell * np.indices(shape).reshape(3, -1)[::-1].T

    field = np.full(len(grid), cell)
    if len(enclosing.faces):
        solid = MeshQueries(enclosing)
        field = _sample(lambda points: solid.distance(points) * (1 - 2 * solid.contains(points)), grid, shape, cell)
    lost = _lost_faces(surface, _contour(field, grid, shape, cell), cell)
    if len(lost.faces):
        walls = MeshQueries(lost)
        field = np.minimum(field, _sample(walls.distance, grid, shape, cell) - _WALL_CELLS * cell)
    return _contour(field, grid, shape, cell)


def _sample(field: Callable[[Floats], Floats], grid: Floats, shape: tuple[int, ...], cell: float) -> Floats:
    """A distance field at every node. Blocks of nodes that are far from its zero share one value."""
    blocks = grid.reshape(shape[0] // _COARSE, _COARSE, shape[1] // _COARSE, _COARSE, -1, _COARSE, 3).mean((1, 3, 5))
    coarse = field(blocks.reshape(-1, 3)).reshape(blocks.shape[:3])
    near = np.abs(coarse) < (_COARSE * np.sqrt(3) / 2 + 1) * cell
    for axis in range(3):
        # Across a hole the sign changes far from any surface.
        for step in (1, -1):
            near |= (coarse < 0) != (np.roll(coarse, step, axis) < 0)
    block = np.ones((_COARSE,) * 3, dtype=bool)
    values = np.kron(coarse, block).ravel()
    exact = np.kron(near, block).ravel()
    values[exact] = field(grid[exact])
    return values


def _contour(field: Floats, grid: Floats, shape: tuple[int, ...], cell: float) -> Mesh:
    # The border is outside, so that all is closed.
    values = np.copysign(np.clip(np.abs(field), _OFF_NODE * cell, cell), field).reshape(shape)
    values = np.pad(values[1:-1, 1:-1, 1:-1], 1, constant_values=cell)
    vertices, faces, _ = igl.marching_cubes(values.ravel(), np.ascontiguousarray(grid), *shape[::-1], 0.0)
    return Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def _lost_faces(surface: Mesh, solid: Mesh, cell: float) -> Mesh:
    """The faces with a point that is more than a cell outside the solid."""
    if not len(solid.faces):
        return surface
    points, faces = sample_surface(surface, 2 * _SURFACE_CELLS)
    lost = MeshQueries(solid).outside_by(points) > cell
    return Mesh(surface.vertices, surface.faces[np.unique(faces[lost])])
