"""A file as its engine would see it."""

from dataclasses import dataclass, replace

import numpy as np

from afb_dag.formats.absent_meshes import without_absent_meshes
from afb_dag.formats.conversion import convert
from afb_dag.formats.multibody.bodies import is_flat
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Body, Reading, Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.model.shapes import Convex


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """`scene` is in metres, and its inertials are the engine's. `loading`, `mass` and `colliders` are the format's.

    The bodies in `not_convex` have a collision mesh that the engine follows, so its hull says nothing about them.
    `collides_with_itself` is False where the format leaves that to the loader.
    `has_two_anchors` is True where a joint states its anchor in each body, so that the contract can compare them.
    `up` is in the file's own axes.
    """

    scene: Scene
    summary: str
    loading: tuple[Finding, ...] = ()
    mass: tuple[Finding, ...] = ()
    colliders: tuple[Finding, ...] = ()
    not_convex: frozenset[str] = frozenset()
    collides_with_itself: bool = True
    has_two_anchors: bool = False
    up: tuple[float, float, float] = (0.0, 0.0, 1.0)


def in_metres(reading: Reading, suffix: str) -> Scene:
    """The scene in the file's own axes, so that the places in findings can be looked up in it."""
    reading = replace(reading, scene=without_absent_meshes(reading.scene, None))
    if reading.metres_per_unit == 1 and not any(body.parts for body in reading.scene.bodies):
        return reading.scene
    return convert(replace(reading, up_axis="Z"), SourceSettings(suffix=suffix))


def solid_colliders(body: Body) -> tuple[Convex, ...]:
    """Those that have a volume. Only an engine that collides triangles can use the others."""
    return tuple(shape for shape in body.colliders if not is_flat(convex_points(shape, 8)))


def visual_points(bodies: list[Body], frame_of: Body) -> Floats:
    return _gathered([(body, part.mesh.vertices) for body in bodies for part in body.parts], frame_of)


def collider_points(bodies: list[Body], frame_of: Body) -> Floats:
    return _gathered([(body, convex_points(shape, 16)) for body in bodies for shape in body.colliders], frame_of)


def _gathered(pieces: list[tuple[Body, Floats]], frame_of: Body) -> Floats:
    moved = [
        transform_points(np.asarray(np.linalg.solve(frame_of.item_from_body, body.item_from_body)), points)
        for body, points in pieces
    ]
    return np.vstack([np.empty((0, 3)), *moved])
