"""What physics engines ask of a hull."""

import numpy as np

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.spatial.polytope import Polytope, plane_heights, polytope_of
from afb_dag.model.arrays import Floats
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.proof.reference import Scaling
from afb_dag.physics.collision.search.reduced_hull import few_corner_hull

MAX_VERTICES = 64
MAX_POLYGONS = 64
MAX_POLYGON_VERTICES = 32
"""PhysX reshapes a hull beyond any of these three before it runs on a GPU."""
MAX_OBLONGNESS = 100
"""PhysX leaves a hull that is more oblong than this to the CPU."""
SLIVER = 1e-7
"""A hull thinner than this share of its size is flat once it is stored as float32."""
COPLANAR = 1e-7
"""A corner this near to a plane, as a share of the size, is one of that polygon."""


def hull_fault(points: Floats) -> str | None:
    """Why an engine would refuse or reshape the hull of these points, if it would."""
    if len(points) > MAX_VERTICES:
        return f"has {len(points)} vertices, over the limit of {MAX_VERTICES}"
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if len(points) < 4 or spreads[2] <= SLIVER * spreads[0]:
        return "is flat"
    polytope = polytope_of(hull_mesh(Scaling.of(points).local(points)))
    touching = polytope.corners @ polytope.planes[:, :3].T > polytope.planes[:, 3] - COPLANAR
    polygons = len({column.tobytes() for column in touching.T})
    if polygons > MAX_POLYGONS:
        return f"has {polygons} polygons, over the limit of {MAX_POLYGONS}"
    if touching.sum(axis=0).max() > MAX_POLYGON_VERTICES:
        return f"has a polygon of over {MAX_POLYGON_VERTICES} vertices"
    return None


def oblongness(polytope: Polytope) -> float:
    """The radius over the thinnest half-width, both from the mean of the corners, as PhysX's cooking takes them."""
    centre = polytope.corners.mean(axis=0)
    depth = -plane_heights(polytope.planes, centre[None])[0]
    return float(np.linalg.norm(polytope.corners - centre, axis=1).max() / max(depth, SLIVER**2))


def usable_hull(points: Floats, tolerance_m: float) -> Hull:
    """The hull of the points as it is, or else the nearest one that engines take."""
    if hull_fault(points) is None:
        return Hull(hull_mesh(points).vertices)
    scaling = Scaling(Scaling.of(points).centre, max(Scaling.of(points).size, tolerance_m))
    local = scaling.local(points)
    tolerance = tolerance_m / scaling.size
    lowest = local[[local[:, 2].argmin()]]
    return Hull(scaling.body(few_corner_hull(local, lowest, tolerance / 20, tolerance / 20).corners))
