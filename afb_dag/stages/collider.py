"""The collider asset."""

from collections.abc import Mapping, Sequence

from afb_dag.model.colliders import Collider, TaskRegions
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.mates import MatePath
from afb_dag.model.profiles import has_physics
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.model.settings.grasps import GraspSettings, named_grasps
from afb_dag.model.settings.item import Profile
from afb_dag.model.shapes import Hull
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.kinematics import is_robot
from afb_dag.physics.articulation.links import link_colliders, link_settings
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.requests import body_request, unused_volumes


def collider(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    task_regions: Mapping[str, TaskRegions],
    memo: Memo,
    mate_paths: Sequence[MatePath] = (),
    plug_paths: Mapping[str, Sequence[MatePath]] | None = None,
    settled_colliders: Mapping[str, Mapping[str, Collider]] | None = None,
    *,
    profile: Profile,
    collider_settings: ColliderSettings,
    body_colliders: Mapping[str, ColliderSettings],
    declared_grasps: tuple[GraspSettings, ...],
    mated_name: str = "",
) -> Result[dict[str, Collider]]:
    """Each body's convex collision shapes, made to lie within its tolerance of the source surface."""
    if not has_physics(profile):
        return Result({})
    positions = {name: grasp.position_m for name, grasp in named_grasps(declared_grasps)}
    bodies = [body for body in source_geometry.bodies if body.name in repaired_mesh]
    stated = {body.name: _overridden(collider_settings, body_colliders.get(body.name)) for body in bodies}
    settings = link_settings(source_geometry, mechanism, stated)
    requests = {
        body.name: body_request(
            source_geometry,
            body,
            repaired_mesh[body.name],
            settings[body.name],
            task_regions.get(body.name, TaskRegions()),
            positions,
        )
        for body in bodies
    }
    for name, request in requests.items():
        if request.method == "source" and not request.source_colliders:
            message = f"The method source is set, but the file gives the body '{name}' no collider."
            raise InputError("collider_none_in_source", message, "Use the method auto for that body or for the item.")
    # Each body is decomposed alone, so an edit to one leaves the others' colliders in the cache.
    if is_robot(source_geometry, mechanism):
        requests, colliders = link_colliders(source_geometry, requests, stated, memo)
    else:
        colliders = {name: memo(build_collider, requests[name]) for name in announced(requests)}
    as_socket = [path for paths in (plug_paths or {}).values() for path in paths if path.socket.item == mated_name]
    if mate_paths or as_socket:
        from afb_dag.physics.mating.tightening import mated_colliders  # Most items have no mate.

        colliders = mated_colliders(requests, colliders, mate_paths, as_socket, settled_colliders or {}, memo)
    if mechanism.passages:
        from afb_dag.physics.articulation.clearance import clear_passages  # A rigid item has no use for it.

        colliders = clear_passages(source_geometry, mechanism, requests, colliders, memo)
    unused = dict.fromkeys(name for one in settings.values() for name in unused_volumes(one, requests.values()))
    shapes = [shape for one in colliders.values() for shape in one.shapes]
    vertices = sum(len(shape.vertices) for shape in shapes if isinstance(shape, Hull))
    return Result(colliders, tuple(map(_unused, unused)), {"hulls": len(shapes), "hull_vertices": vertices})


def _overridden(item: ColliderSettings, body: ColliderSettings | None) -> ColliderSettings:
    return item if body is None else item.model_copy(update={key: getattr(body, key) for key in body.model_fields_set})


def _unused(name: str) -> Finding:
    return Finding(
        "collider_volume_unused",
        "warning",
        f"The collider volume '{name}' lies outside the item, so it has no effect.",
        "Give it in metres with Z up, before `scale` and `origin`.",
        place=name,
    )
