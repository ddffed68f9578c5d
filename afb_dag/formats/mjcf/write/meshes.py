"""The files of a body's visual geoms: a mesh for each finish, since a MuJoCo geom has one material."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.encoding import msh_bytes, obj_bytes, stl_bytes
from afb_dag.geometry.meshes import concatenate, face_areas
from afb_dag.geometry.render.drawing import png
from afb_dag.geometry.shading import corner_normals, indexed
from afb_dag.model.arrays import Floats, Floats32, Mesh
from afb_dag.model.exports import Finish, Visual
from afb_dag.model.look import Surface
from afb_dag.model.scene import Part

MOST_OBJ_FACES = 100_000
"""Only OBJ takes UVs and normals to other tools, but above this it is slow to write and to load."""
MOST_STL_FACES = 200_000
"""MuJoCo refuses an STL with more."""
LEAST_AREA_M2 = 1e-14
"""MuJoCo refuses a mesh whose area is under a tenth of this."""
_FEW_POINTS = 64
_PLAIN = Surface("no.surface")


@dataclass(frozen=True, eq=False)
class _Patch:
    mesh: Mesh
    normals: Floats32
    uvs: Floats32 | None
    colours: Floats32 | None
    own_normals: bool


def visual_files(
    body: str, stem: str, parts: Sequence[Part], surfaces: Sequence[Surface]
) -> tuple[tuple[Visual, ...], dict[str, bytes]]:
    """A body's visuals, and their files by path inside `mjcf/`. File names begin with `stem`."""
    groups: dict[tuple[int, bool, bool], list[_Patch]] = {}
    for part in parts:
        for index, patch in _patches(part, surfaces):
            groups.setdefault((index, patch.uvs is None, patch.colours is None), []).append(patch)
    visuals: list[Visual] = []
    files: dict[str, bytes] = {}
    for (index, _, _), patches in groups.items():
        patch = _joined(patches)
        name = f"{stem}.{len(visuals)}"
        if face_areas(patch.mesh).sum() < LEAST_AREA_M2:
            continue
        finish = _finish(surfaces[index] if index >= 0 else _PLAIN)
        uvs = patch.uvs
        if patch.colours is not None:
            tint = finish.rgba if index >= 0 else (1.0,) * 4
            finish = replace(finish, name=f"colours.{name}", rgba=tint, texture=f"textures/{name}.png")
            uvs, files[f"textures/{name}.png"] = _palette(patch.colours)
        meshes = _mesh_files(f"meshes/{name}", patch, uvs)
        paths = list(meshes)
        visuals.append(Visual(body, paths[0], paths[-1], finish))
        files |= meshes
    return tuple(visuals), files


def _patches(part: Part, surfaces: Sequence[Surface]) -> Iterator[tuple[int, _Patch]]:
    """The faces of each surface, with only the attributes that MuJoCo can show on them."""
    normals = corner_normals(part)
    indices = np.full(len(normals), -1) if part.face_surfaces is None else part.face_surfaces
    for index in np.unique(indices).tolist():
        rows = np.flatnonzero(indices == index)
        texture = surfaces[index].maps.get("base_colour") if index >= 0 else None
        uvs = colours = None
        if texture and part.uvs is not None:
            uvs = part.uvs[rows] * np.array(texture.uv_scale, np.float32) + np.array(texture.uv_offset, np.float32)
        elif part.colours is not None:
            colours = part.colours[rows].mean(axis=1)
        mesh = compact(Mesh(part.mesh.vertices, part.mesh.faces[rows]))
        yield index, _Patch(mesh, normals[rows], uvs, colours, part.normals is not None)


def _joined(patches: list[_Patch]) -> _Patch:
    mesh = concatenate(patch.mesh for patch in patches)
    uvs = [patch.uvs for patch in patches if patch.uvs is not None]
    colours = [patch.colours for patch in patches if patch.colours is not None]
    # MuJoCo wants four vertices, even of a single triangle.
    vertices = mesh.vertices if len(mesh.vertices) > 3 else np.resize(mesh.vertices, (4, 3))
    return _Patch(
        Mesh(vertices, mesh.faces),
        np.concatenate([patch.normals for patch in patches]),
        np.concatenate(uvs) if uvs else None,
        np.concatenate(colours) if colours else None,
        any(patch.own_normals for patch in patches),
    )


def _finish(surface: Surface) -> Finish:
    rgba = tuple(round(value, 4) for value in [*_srgb(surface.base_colour).tolist(), surface.opacity])
    texture = f"textures/{surface.name}.png" if "base_colour" in surface.maps else None
    return Finish(surface.name, rgba, surface.roughness, surface.metallic, texture)


def _palette(face_colours: Floats32) -> tuple[Floats32, bytes]:
    """MuJoCo has no vertex colours, so each face points at a texel of its own colour. Returns the UVs and the PNG."""
    colours, texels = indexed(np.round(255 * _srgb(face_colours[:, :3])).astype(np.float32))
    side = math.ceil(math.sqrt(len(colours)))
    image = Image.fromarray(np.resize(colours, (side, side, 3)).astype(np.uint8))
    uvs = np.column_stack([texels % side + 0.5, side - texels // side - 0.5]) / side
    return np.repeat(uvs.astype(np.float32)[:, None], 3, axis=1), png(image)


def _mesh_files(stem: str, patch: _Patch, uvs: Floats32 | None) -> dict[str, bytes]:
    """The first is for MuJoCo, and the last for any tool. Bare triangles are one binary STL for both."""
    mesh = patch.mesh
    count = len(mesh.faces)
    # MuJoCo merges the corners of an STL, and then wants four of them.
    fits_stl = count <= MOST_STL_FACES and len(np.unique(mesh.vertices[:_FEW_POINTS], axis=0)) > 3
    if fits_stl and uvs is None and (count > MOST_OBJ_FACES or not patch.own_normals):
        return {f"{stem}.stl": stl_bytes(mesh)}
    if count <= MOST_OBJ_FACES:
        return {f"{stem}.obj": obj_bytes(mesh, patch.normals, uvs)}
    return {f"{stem}.msh": msh_bytes(mesh, patch.normals, uvs), f"{stem}.stl": stl_bytes(mesh)}


def _srgb(linear: ArrayLike) -> Floats:
    """The transfer function of IEC 61966-2-1, whose constants these are."""
    values = np.clip(np.asarray(linear, dtype=np.float64), 0.0, 1.0)
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)
