"""Boxes, spheres, cylinders and capsules around a set of points."""

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z
from afb_dag.geometry.integrals import volume_moments
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.geometry.spatial.polytope import Polytope
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Primitive
from afb_dag.physics.collision.proof.shapes import support

SQUARE_COSINE = 0.1
PARALLEL_COSINE = 0.995
"""Faces within about 6 degrees of square or parallel count as sides of a box."""
BOXY_AREA = 0.8
"""Bevels may take the rest of the area."""
ALIGNED = 1 - 1e-11
"""A box this near to the body's own axes takes them exactly, so that its file shows no rotation."""
COPLANAR_COSINE = 1 - 1e-9
"""Triangles of one flat face agree this well."""


def looseness(shape: Primitive, hull: Polytope) -> float:
    """How far the primitive stands off the hull's faces, at most."""
    return float((support(shape, hull.planes[:, :3]) - hull.planes[:, 3]).max())


def is_boxy(hull: Polytope) -> bool:
    """A quick test that spares most fits: nearly all of the area is parallel or square to the largest face."""
    areas = hull.areas
    cosines = np.abs(hull.planes[:, :3] @ hull.planes[areas.argmax(), :3])
    return bool(areas[(cosines < SQUARE_COSINE) | (cosines > PARALLEL_COSINE)].sum() > BOXY_AREA * areas.sum())


def fit_box(hull: Polytope, points: Floats) -> Primitive:
    """The smallest box that lies flat on one of the hull's largest faces and along one of its edges."""
    edges = (hull.triangles - hull.triangles[:, [1, 2, 0]]).reshape(-1, 3)
    ups = hull.planes[np.argsort(-hull.areas, kind="stable")[:3], :3]
    sides = np.cross(ups[:, None], edges).reshape(-1, 3)
    sizes = np.linalg.norm(sides, axis=1)
    usable = sizes > 1e-3 * sizes.max()
    ups = np.repeat(ups, len(edges), axis=0)[usable]
    sides = sides[usable] / sizes[usable, None]
    frames = np.stack([sides, np.cross(ups, sides), ups], axis=1)
    spans = np.ptp(hull.corners @ frames.reshape(-1, 3).T, axis=0).reshape(-1, 3)
    axes = frames[spans.prod(axis=1).argmin()].T
    if np.abs(axes).max(axis=0).min() > ALIGNED:
        axes = np.eye(3)
    along = axes.T @ points.T
    low = along.min(axis=1)
    high = along.max(axis=1)
    return Primitive("box", tuple(((high - low) / 2).tolist()), frame(axes, axes @ (low + high) / 2))


def fit_round(hull: Polytope, points: Floats) -> list[Primitive]:
    """A sphere, and a cylinder and a capsule along each likely axis, all through the hull's centre."""
    moments = volume_moments(loose_mesh(hull.triangles))
    centre = moments.centre
    principal = np.linalg.eigh(moments.spread)[1].T
    normals = hull.planes[:, :3]
    flattest = normals[((normals @ normals.T > COPLANAR_COSINE) @ hull.areas).argmax()]
    arms = points - centre
    squared = np.einsum("nd,nd->n", arms, arms)
    shapes = [Primitive("sphere", (float(np.sqrt(squared.max())),), frame(position=centre))]
    for axis in (flattest, principal[0], principal[2]):
        along = arms @ axis
        across = np.maximum(squared - along**2, 0.0)
        radius = float(np.sqrt(across.max()))
        middle_along = (along.max() + along.min()) / 2
        placed = frame(rotation_with_z(axis), centre + middle_along * axis)
        along = np.abs(along - middle_along)
        shapes.append(Primitive("cylinder", (radius, float(along.max())), placed))
        half_length = float((along - np.sqrt(across.max() - across)).max())
        if half_length > radius / 20:
            shapes.append(Primitive("capsule", (radius, half_length), placed))
    return shapes
