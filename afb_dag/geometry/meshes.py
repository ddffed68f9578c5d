"""Small operations on triangle meshes that need only numpy."""

from collections.abc import Iterable

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.scene import Body, Scene

_POINTS_TO_A_ROW = 64
"""numpy finds the extremes of long rows thirty times faster than those of rows of three."""


def concatenate(meshes: Iterable[Mesh]) -> Mesh:
    vertices = [np.empty((0, 3))]
    faces = [np.empty((0, 3), dtype=np.int64)]
    count = 0
    for mesh in meshes:
        vertices.append(mesh.vertices)
        faces.append(mesh.faces + count)
        count += len(mesh.vertices)
    return Mesh(np.vstack(vertices), np.vstack(faces))


def transform_mesh(target_from_source: Floats, mesh: Mesh) -> Mesh:
    """Move a mesh. Under a mirror its faces are reversed, so that they still face outward."""
    mirrored = np.linalg.det(target_from_source[:3, :3]) < 0
    faces = np.ascontiguousarray(mesh.faces[:, ::-1]) if mirrored else mesh.faces
    return Mesh(transform_points(target_from_source, mesh.vertices), faces)


def body_surface(body: Body) -> Mesh:
    """All of a body's visual surface, in its own frame."""
    return concatenate(part.mesh for part in body.parts)


def scene_surface(scene: Scene) -> Mesh:
    """All of an item's visual surface, in the item's frame and reference pose."""
    return concatenate(transform_mesh(body.item_from_body, body_surface(body)) for body in scene.bodies)


def area_vectors(mesh: Mesh) -> Floats:
    """Each face's normal, as long as its area."""
    a, b, c = mesh.vertices.take(mesh.faces.T, axis=0)
    return np.cross(b - a, c - a) / 2


def face_areas(mesh: Mesh) -> Floats:
    return np.asarray(np.linalg.norm(area_vectors(mesh), axis=1))


def triangle_areas(triangles: Floats) -> Floats:
    """The same for loose triangles, given as (n, 3, 3)."""
    a, b, c = triangles.swapaxes(0, 1)
    return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)


def loose_mesh(triangles: Floats) -> Mesh:
    """A mesh whose faces share no vertex."""
    return Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))


def bounding_box(points: Floats) -> Floats:
    """The lowest and the highest corner. A NaN spreads to its axis."""
    whole = len(points) - len(points) % _POINTS_TO_A_ROW
    if whole:
        rows = points[:whole].reshape(-1, 3 * _POINTS_TO_A_ROW)
        points = np.vstack([rows.min(axis=0).reshape(-1, 3), rows.max(axis=0).reshape(-1, 3), points[whole:]])
    return np.array([points.min(axis=0), points.max(axis=0)])


def extent(points: Floats) -> Floats:
    """The sides of the axis-aligned bounding box."""
    return np.asarray(np.ptp(points, axis=0))


def sample_surface(mesh: Mesh, count: int, seed: int = 0) -> tuple[Floats, Ints]:
    """Points spread evenly by area, and the face of each."""
    rng = np.random.default_rng(seed)
    areas = face_areas(mesh)
    faces = rng.choice(len(areas), count, p=areas / areas.sum())
    weights = rng.dirichlet(np.ones(3), count)
    return np.einsum("nk,nkd->nd", weights, mesh.vertices[mesh.faces[faces]]), faces


def box_corners(points: Floats) -> Floats:
    """The eight corners of the bounding box."""
    return np.where(np.indices((2, 2, 2)).reshape(3, -1).T, points.max(axis=0), points.min(axis=0))


def first_in_each_cell(points: Floats, spacing: float, phase: float = 0.0) -> Ints:
    """The index of the first point in each cell of a grid, which `phase` shifts by a share of a cell."""
    cells = np.floor(points / spacing + phase).astype(np.int64)
    return np.unique(cells @ np.array([1 << 42, 1 << 21, 1]), return_index=True)[1]
