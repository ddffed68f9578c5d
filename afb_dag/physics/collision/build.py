"""Makes one body's collider by the requested method."""

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.errors import CheckError
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.coacd_method import coacd_shapes
from afb_dag.physics.collision.decompose import auto_collider, in_body_frame
from afb_dag.physics.collision.engine_limits import usable_hull
from afb_dag.physics.collision.proof.reference import Scaling
from afb_dag.physics.collision.search.fitting import fit_box, fit_round, looseness
from afb_dag.physics.collision.search.reduced_hull import few_corner_hull
from afb_dag.physics.collision.search.solve import shell_points


def build_collider(request: ColliderRequest) -> Collider:
    """Only `auto` is sure to meet the requirements. The others are made as asked, and then measured like it."""
    if request.method == "auto":
        return auto_collider(request)
    methods = {"coacd": coacd_shapes, "hull": _hull, "primitives": _primitives, "source": _source}
    shapes = methods[request.method](request)
    if len(shapes) > request.max_hulls:
        raise CheckError(
            "collider_too_many_hulls",
            f"The method {request.method} gives {len(shapes)} shapes, and the limit is {request.max_hulls}.",
            "Raise max_hulls, or use the method auto.",
        )
    return request.met_by(shapes)


def _hull(request: ColliderRequest) -> tuple[Convex, ...]:
    return (usable_hull(request.source.vertices, request.tolerance_m),)


def _source(request: ColliderRequest) -> tuple[Convex, ...]:
    return tuple(
        usable_hull(shape.vertices, request.tolerance_m) if isinstance(shape, Hull) else shape
        for shape in request.source_colliders
    )


def _primitives(request: ColliderRequest) -> tuple[Convex, ...]:
    """The tightest primitive around each connected shell."""
    scaling = Scaling.of(request.source.vertices)
    tolerance = request.tolerance_m / scaling.size
    return tuple(
        in_body_frame(_tightest(scaling.local(points), tolerance), scaling) for points in shell_points(request.source)
    )


def _tightest(points: Floats, tolerance: float) -> Convex:
    hull = few_corner_hull(points, points[:0], tolerance / 50, tolerance / 20, 256)
    points = np.vstack([points, hull.corners])
    return min([fit_box(hull, points), *fit_round(hull, points)], key=lambda shape: looseness(shape, hull))
