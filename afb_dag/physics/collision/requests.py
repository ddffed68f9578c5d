"""Turns an item's settings into what one body's collider must achieve, in that body's frame."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.spatial import HalfspaceIntersection

from afb_dag.geometry.convex import GRID_DIRECTIONS, convex_points, transform_convex
from afb_dag.geometry.frames import frame, rotation_about, rotation_with_z
from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import ColliderRequest, FeatureWish, KeepClear, Region, TaskRegions
from afb_dag.model.errors import InputError
from afb_dag.model.names import identifier, suggestion
from afb_dag.model.scene import Body, Scene
from afb_dag.model.settings.base import Vector
from afb_dag.model.settings.collider import ColliderSettings, RegionSettings, VolumeSettings
from afb_dag.model.shapes import Convex, Hull, Primitive
from afb_dag.model.solids import RepairedMesh

DEFAULT_TOLERANCE = 0.02
"""As a share of the body's longest side."""


def body_request(
    scene: Scene,
    body: Body,
    mesh: RepairedMesh,
    settings: ColliderSettings,
    tasks: TaskRegions,
    grasp_positions: Mapping[str, Vector],
) -> ColliderRequest:
    """Only what this body's method reads goes in, so that an edit elsewhere leaves the request equal."""
    longest = float(extent(mesh.source.vertices).max())
    tolerance = DEFAULT_TOLERANCE * longest if settings.tolerance_mm is None else settings.tolerance_mm / 1000
    body_from_authored = np.linalg.inv(body.item_from_body) @ scene.item_from_authored

    regions = []
    for number, region in enumerate(settings.regions, 1):
        if region.part is not None:
            shape = _around_part(scene, body, region.part, tolerance)
        else:
            shape = transform_convex(body_from_authored, _region_shape(region, grasp_positions))
        if shape is not None and _near(shape, mesh.source, tolerance):
            limit = tolerance if region.tolerance_mm is None else min(tolerance, region.tolerance_mm / 1000)
            regions.append(Region(region.name or f"region_{number}", shape, limit, region.weight, _origin(region)))

    keep_clear = []
    for number, volume in enumerate(settings.keep_clear, 1):
        shape = transform_convex(body_from_authored, _shape(volume))
        if _near(shape, mesh.source, tolerance):
            keep_clear.append(KeepClear(volume.name or f"keep_clear_{number}", shape, _origin(volume)))

    return ColliderRequest(
        mesh.source,
        mesh.solid,
        tolerance,
        settings.method,
        (*regions, *tasks.regions),
        (*keep_clear, *tasks.keep_clear),
        body.colliders if settings.method == "source" else (),
        settings.max_hulls,
        settings.time_limit_s,
        FeatureWish(settings.keep_features, tuple(body.item_from_body[2, :3].tolist())),
    )


def unused_volumes(settings: ColliderSettings, requests: Collection[ColliderRequest]) -> list[str]:
    """The names of the declared volumes that lie near none of the bodies."""
    used = {region.name for request in requests for region in request.regions}
    used |= {volume.name for request in requests for volume in request.keep_clear}
    names = [region.name or f"region_{number}" for number, region in enumerate(settings.regions, 1)]
    names += [volume.name or f"keep_clear_{number}" for number, volume in enumerate(settings.keep_clear, 1)]
    return [name for name in names if name not in used]


def _origin(volume: VolumeSettings) -> str:
    key = next(key for key in volume.SHAPE_KEYS if getattr(volume, key) is not None)
    if isinstance(volume, RegionSettings) and volume.part is not None:
        return f"declared: around the part {volume.part}"
    if isinstance(volume, RegionSettings) and volume.grasp is not None:
        return f"declared: around the grasp {volume.grasp.name}"
    return f"declared: a {key}"


def _shape(volume: VolumeSettings) -> Primitive:
    if volume.box is not None:
        x, y, z = map(rotation_about, np.eye(3), np.radians(volume.box.rotation_deg))
        return Primitive("box", tuple(side / 2 for side in volume.box.size_m), frame(z @ y @ x, volume.box.centre_m))
    if volume.sphere is not None:
        return Primitive("sphere", (volume.sphere.radius_m,), frame(position=volume.sphere.centre_m))
    assert volume.cylinder is not None
    start = np.array(volume.cylinder.from_m)
    end = np.array(volume.cylinder.to_m)
    size = (volume.cylinder.radius_m, float(np.linalg.norm(end - start)) / 2)
    return Primitive("cylinder", size, frame(rotation_with_z(end - start), (start + end) / 2))


def _region_shape(region: RegionSettings, grasp_positions: Mapping[str, Vector]) -> Primitive:
    if region.grasp is None:
        return _shape(region)
    if region.grasp.name not in grasp_positions:
        raise InputError(
            "collider_unknown_grasp",
            f"A collider region names the grasp '{region.grasp.name}', which the item does not declare.",
            suggestion(region.grasp.name, grasp_positions),
        )
    return Primitive("sphere", (region.grasp.radius_m,), frame(position=grasp_positions[region.grasp.name]))


def _around_part(scene: Scene, body: Body, name: str, margin: float) -> Convex | None:
    """The part's outline, grown by the margin, or None where the part belongs to another body."""
    names = [part.name for other in scene.bodies for part in other.parts]
    if identifier(name) not in names:
        raise InputError(
            "collider_unknown_part",
            f"A collider region names the part '{name}', which the source does not have.",
            suggestion(name, names),
        )
    points = next((part.mesh.vertices for part in body.parts if part.name == identifier(name)), None)
    if points is None:
        return None
    return Hull(_grown_outline(points, margin))


def _grown_outline(points: Floats, margin: float) -> Floats:
    """The corners of a polytope with few faces that holds every point with the margin to spare."""
    middle = points.mean(axis=0)
    axes = np.linalg.eigh((points - middle).T @ (points - middle))[1]
    normals = GRID_DIRECTIONS @ axes.T
    offsets = np.array([(points @ normal).max() + margin for normal in normals])
    return np.asarray(HalfspaceIntersection(np.column_stack([normals, -offsets]), middle).intersections)


def _near(shape: Convex, mesh: Mesh, margin: float) -> bool:
    points = convex_points(shape)
    below = points.max(axis=0) < mesh.vertices.min(axis=0) - margin
    above = points.min(axis=0) > mesh.vertices.max(axis=0) + margin
    return not (below | above).any()
