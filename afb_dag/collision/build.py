"""Makes one body's collider by the requested method."""

from afb_dag.collision.decompose import decompose
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.shapes import Hull


def build_collider(request: ColliderRequest) -> Collider:
    shapes = request.source_colliders or tuple(
        Hull(points) for points in decompose(request.source.vertices, request.source.faces, request.tolerance_m)
    )
    return Collider(shapes, request.method, request.tolerance_m, request.regions, request.keep_clear)
