"""What later stages may assume of any reader's scene: some surface, finite numbers, unit normals, colours in range.

Each reader drops unused vertices itself, with `compact`.
"""

from dataclasses import replace

import numpy as np

from afb_dag.formats.faults import left_out, no_surface
from afb_dag.formats.limits import check_triangles
from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Floats32, Mesh
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, colour
from afb_dag.model.scene import Part, Scene

LARGEST_COORDINATE = 1e15
"""Larger values are the debris of a damaged file, and their cubes overflow float32."""
UNIT_NOISE = 1e-5
"""Files round their normals to about six digits."""
_BLOCK = 8192
"""The normals of this many faces fit in the processor's cache."""
ZERO_NORMAL = 1e-12
"""A shorter normal has no direction."""


def screened(scene: Scene) -> Scene:
    findings = list(scene.findings)
    bodies = tuple(
        replace(body, parts=tuple(_screen_part(part, findings) for part in body.parts if len(part.mesh.faces)))
        for body in scene.bodies
    )
    meshes = [part.mesh for body in bodies for part in body.parts]
    check_triangles(sum(len(mesh.faces) for mesh in meshes))
    if all(map(_is_a_point, meshes)):
        raise no_surface()
    surfaces = tuple(map(_screen_surface, scene.surfaces))
    return replace(scene, bodies=bodies, surfaces=surfaces, findings=tuple(dict.fromkeys(findings)))


def _is_a_point(mesh: Mesh) -> bool:
    """One face nearly always settles it."""
    return all((points == mesh.vertices[0]).all() for points in (mesh.vertices[mesh.faces[0]], mesh.vertices))


def _screen_surface(surface: Surface) -> Surface:
    factors = (surface.opacity, surface.roughness, surface.metallic, *surface.base_colour)
    opacity, roughness, metallic, *base = np.clip(np.nan_to_num(factors), 0.0, 1.0).tolist()
    emissive = colour(np.clip(np.nan_to_num(surface.emissive), 0.0, LARGEST_COORDINATE))
    return replace(
        surface, base_colour=colour(base), opacity=opacity, roughness=roughness, metallic=metallic, emissive=emissive
    )


def _screen_part(part: Part, findings: list[Finding]) -> Part:
    mesh = part.mesh
    if not -LARGEST_COORDINATE < mesh.vertices.min() <= mesh.vertices.max() < LARGEST_COORDINATE:
        wrong = mesh.vertices[~(np.abs(mesh.vertices) < LARGEST_COORDINATE).all(axis=1)]
        raise InputError(
            "non_finite_coordinates",
            f"Vertices of the part {part.name or 'mesh'} have coordinates that are NaN, infinite or absurdly large: "
            f"{len(wrong):,} of them, the first at ({', '.join(f'{value:g}' for value in wrong[0])}).",
            "Delete those vertices in a mesh editor, or export the file again.",
        )

    def finite(values: Floats32 | None, what: str) -> Floats32 | None:
        if values is None or np.isfinite(values).all():
            return values
        findings.append(left_out(f"{what} of the part {part.name or 'mesh'} that are not finite, which become zero"))
        return np.nan_to_num(values, nan=0.0, posinf=0.0, neginf=0.0)

    return replace(
        part,
        uvs=finite(part.uvs, "texture coordinates"),
        colours=finite(part.colours, "colours"),
        normals=None if part.normals is None else _unit_normals(part.normals, mesh),
    )


def _squared_lengths(normals: Floats32) -> Floats32:
    return np.square(normals).reshape(-1, 3) @ np.ones(3, dtype=np.float32)


def _unit_normals(normals: Floats32, mesh: Mesh) -> Floats32:
    """Exporters write zero or NaN where they have no normal; such a corner takes its face's."""
    blocks = (_squared_lengths(normals[start : start + _BLOCK]) for start in range(0, len(normals), _BLOCK))
    if all(squares.min() > 1 - UNIT_NOISE and squares.max() < 1 + UNIT_NOISE for squares in blocks):
        return normals
    lengths = np.sqrt(_squared_lengths(normals)).reshape(-1, 3)
    faces, corners = np.nonzero(~((lengths > ZERO_NORMAL) & np.isfinite(lengths)))
    if len(faces):
        flat = area_vectors(Mesh(mesh.vertices, mesh.faces[faces]))
        flat[~flat.any(axis=1)] = (0.0, 0.0, 1.0)
        normals = normals.copy()
        normals[faces, corners] = flat / np.linalg.norm(flat, axis=1, keepdims=True)
        lengths[faces, corners] = 1.0
    return np.asarray(normals / lengths[..., None])
