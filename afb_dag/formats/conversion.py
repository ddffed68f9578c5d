"""From a file's own coordinates to the item's: unit, up axis, scale and origin, each applied once."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from afb_dag.formats.absent_meshes import without_absent_meshes
from afb_dag.formats.conversion_fittings import convert_fittings
from afb_dag.formats.conversion_joints import convert_mechanism
from afb_dag.formats.frame_masses import with_frame_masses
from afb_dag.formats.partition import partition
from afb_dag.formats.reference_pose import with_mimics_met
from afb_dag.formats.screening import screened
from afb_dag.formats.sizes import size_findings
from afb_dag.formats.units import Z_UP_FROM, settle
from afb_dag.geometry.convex import transform_convex
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.geometry.meshes import bounding_box, transform_mesh
from afb_dag.model.arrays import Floats, Floats32
from afb_dag.model.names import unique_identifiers
from afb_dag.model.scene import Body, Part, Reading, Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.model.shapes import Primitive
from afb_dag.physics.mass.inertia import transform_inertial, with_mass

_IDENTITY = np.eye(4)
_SHORTEST_NORMAL = 1e-30
"""A transform that flattens a face leaves its normal at zero, which must not become NaN."""


def convert(reading: Reading, settings: SourceSettings) -> Scene:
    """The scene in metres with Z up. Every frame, joint, inertial and collider of the source moves with it."""
    stored = screened(without_absent_meshes(reading.scene, settings.absent_meshes))
    bounds = scene_bounds(stored)
    conversion = settle(reading, settings, bounds[1] - bounds[0])
    turn = Z_UP_FROM[conversion.stored_up_axis]
    authored_from_stored = frame(turn * conversion.metres_per_unit)
    # The turn only swaps axes, so it maps the bounding box exactly.
    authored_bounds = np.sort(transform_points(authored_from_stored, bounds), axis=0)
    scale = np.array(conversion.scale)
    item_from_authored = frame(np.diag(scale), 0.0 - scale * _origin(settings, authored_bounds))
    item_from_stored = item_from_authored @ authored_from_stored
    bodies = tuple(_convert_body(body, item_from_stored, turn) for body in stored.bodies)
    if settings.keep_density:
        volume_ratio = (conversion.metres_per_unit / (reading.metres_per_unit or 1.0)) ** 3
        bodies = tuple(_with_mass_scaled(body, volume_ratio) for body in bodies)
    # A format's fallback is worth a word only where it holds.
    origins = {"unit": conversion.unit_from, "up_axis": conversion.up_axis_from}
    findings = tuple(each for each in stored.findings if each.code != "usd_fallback" or origins[each.place] == "format")
    scene = replace(
        stored,
        bodies=bodies,
        mechanism=convert_mechanism(stored, bodies, item_from_stored, conversion),
        conversion=conversion,
        item_from_authored=item_from_authored,
        source_model=stored.source_model if np.array_equal(item_from_stored, np.eye(4)) else b"",
        findings=findings + size_findings(transform_points(item_from_authored, authored_bounds), conversion),
    )
    scene = with_frame_masses(with_mimics_met(convert_fittings(stored, scene, item_from_stored, turn)))
    names = unique_identifiers(part.name or "mesh" for body in bodies for part in body.parts)
    return partition(_with_part_names(scene, names), settings.body_parts, _part_names(scene))


def scene_bounds(scene: Scene) -> Floats:
    """The lowest and the highest corner of the visual surface's bounding box."""
    boxes = []
    for body in scene.bodies:
        turn = body.item_from_body[:3, :3]
        is_turned = not np.array_equal(turn, _IDENTITY[:3, :3])
        for part in body.parts:
            points = part.mesh.vertices @ turn.T if is_turned else part.mesh.vertices
            boxes.append(bounding_box(points) + body.item_from_body[:3, 3])
    return bounding_box(np.vstack(boxes))


def transform_part(target_from_source: Floats, part: Part) -> Part:
    """Move a part by any affine transform. Under a mirror, faces and their corners' attributes are reversed."""
    if np.array_equal(target_from_source, _IDENTITY):
        return part
    linear = target_from_source[:3, :3]
    mirrored = np.linalg.det(linear) < 0

    def reordered(values: Floats32 | None) -> Floats32 | None:
        return np.ascontiguousarray(values[:, ::-1]) if mirrored and values is not None else values

    normals = None if part.normals is None else _transform_normals(linear, part.normals)
    shape = transform_convex(target_from_source, part.primitive) if part.primitive else None
    return replace(
        part,
        mesh=transform_mesh(target_from_source, part.mesh),
        uvs=reordered(part.uvs),
        normals=reordered(normals),
        colours=reordered(part.colours),
        primitive=shape if isinstance(shape, Primitive) else None,
    )


def _transform_normals(linear: Floats, normals: Floats32) -> Floats32:
    cofactors, is_rigid = _normal_transform(linear.astype(np.float64).tobytes())
    if cofactors is None:
        return normals
    moved = normals.reshape(-1, 3) @ cofactors
    if not is_rigid:
        moved /= np.maximum(np.sqrt(np.einsum("nd,nd->n", moved, moved)), _SHORTEST_NORMAL)[:, None]
    return np.asarray(moved.reshape(-1, 3, 3))


@lru_cache(maxsize=256)
def _normal_transform(linear_bytes: bytes) -> tuple[Floats32 | None, bool]:
    """The matrix for rows of normals, if they turn, and whether it keeps their length. Many parts share one.

    Normals move by the cofactors, which unlike the inverse exist for a flattening transform too.
    """
    linear = np.frombuffer(linear_bytes).reshape(3, 3)
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]) * (-1 if np.linalg.det(linear) < 0 else 1)
    cofactors /= np.linalg.norm(cofactors, axis=1).max() or 1.0
    if np.array_equal(cofactors, np.eye(3)):
        return None, True
    return cofactors.T.astype(np.float32), np.allclose(cofactors @ cofactors.T, np.eye(3))


def _origin(settings: SourceSettings, authored_bounds: Floats) -> Floats:
    if settings.origin_m is not None:
        return np.array(settings.origin_m)
    x, y, z = authored_bounds.mean(axis=0)
    return np.array(
        {"source": (0, 0, 0), "centre": (x, y, z), "bottom": (x, y, authored_bounds[0, 2])}[settings.origin]
    )


def _convert_body(body: Body, item_from_stored: Floats, turn: Floats) -> Body:
    """The body's frame stays rigid, and all stretching is baked into what it holds."""
    old = body.item_from_body
    if body.parts and np.array_equal(old, np.eye(4)):
        pose = old
        new_from_old = item_from_stored
    else:
        pose = frame(turn @ old[:3, :3], transform_points(item_from_stored, old[:3, 3]))
        stretch = item_from_stored[:3, :3] @ turn.T
        # A uniform stretch is written out, so that rounding in a body's pose never reaches its geometry checksum.
        uniform = np.array_equal(stretch, stretch[0, 0] * np.eye(3))
        new_from_old = frame(stretch if uniform else pose[:3, :3].T @ stretch @ pose[:3, :3])
    inertial = body.inertial
    if inertial and not np.array_equal(new_from_old, np.eye(4)):
        inertial = transform_inertial(new_from_old, inertial)
    return replace(
        body,
        parts=tuple(transform_part(new_from_old, part) for part in body.parts),
        item_from_body=pose,
        colliders=tuple(transform_convex(new_from_old, shape) for shape in body.colliders),
        inertial=inertial,
    )


def _with_mass_scaled(body: Body, factor: float) -> Body:
    return replace(body, inertial=with_mass(body.inertial, body.inertial.mass_kg * factor)) if body.inertial else body


def _part_names(scene: Scene) -> list[str]:
    return [part.name for body in scene.bodies for part in body.parts]


def _with_part_names(scene: Scene, names: list[str]) -> Scene:
    remaining = iter(names)
    renamed = (
        replace(body, parts=tuple(replace(part, name=next(remaining)) for part in body.parts)) for body in scene.bodies
    )
    return replace(scene, bodies=tuple(renamed))
