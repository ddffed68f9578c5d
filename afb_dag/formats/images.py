"""References to images, and the texture coordinates at which they are sampled."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from afb_dag.formats.faults import left_out
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Texture
from afb_dag.model.scene import Part

TEXTURE_FOLDERS = (".", "textures", "images", "materials/textures", "../textures", "../materials/textures")
"""Where an image is sought by its bare name, when it is not where the file says. Gazebo models use the last."""


def texture_at(written: str, folder: Path, files: Files, channels: str = "rgb") -> Texture:
    """The image that a file in `folder` calls `written`, which may be a URL or a path on its author's machine."""
    name = written.strip().strip('"').replace("\\", "/").removeprefix("file://")
    spellings = (name, unquote(name))
    bare = [posixpath.join(place, posixpath.basename(text)) for place in TEXTURE_FOLDERS for text in spellings]
    base = files.relative(folder)
    candidates = (posixpath.normpath(posixpath.join(base, text)) for text in (*spellings, *bare))
    return Texture(posixpath.basename(name), tuple(dict.fromkeys(candidates)), channels=channels)


def rebase_maps(
    maps: Mapping[MapKind, tuple[Texture, Floats]], findings: list[Finding]
) -> tuple[dict[MapKind, Texture], Floats]:
    """Express maps, each with a (3, 3) transform of the UVs, relative to the first one's, which is returned too.

    Readers bake that transform into the UVs, since MuJoCo has none.
    """
    baked = next((matrix for _, matrix in maps.values() if np.linalg.det(matrix) != 0), np.eye(3))
    rebased = {}
    for kind, (texture, matrix) in maps.items():
        (su, skew_u, u), (skew_v, sv, v), _ = (np.round(matrix @ np.linalg.inv(baked), 9) + 0.0).tolist()
        if skew_u == skew_v == 0:
            rebased[kind] = replace(texture, uv_scale=(su, sv), uv_offset=(u, v))
        else:
            findings.append(
                left_out(f"the {kind} map {texture.name}, which is rotated against the material's other maps")
            )
    return rebased, baked


def bake_uvs(part: Part, transforms: Sequence[Floats]) -> Part:
    """Move each face's UVs by the (3, 3) transform of its surface."""
    if part.uvs is None or part.face_surfaces is None:
        return part
    uvs = part.uvs
    for index in np.flatnonzero(np.bincount(part.face_surfaces + 1)[1:]).tolist():
        if not np.array_equal(matrix := transforms[index], np.eye(3)):
            moved = (part.uvs @ matrix[:2, :2].T + matrix[:2, 2]).astype(np.float32)
            uvs = np.where((part.face_surfaces == index)[:, None, None], moved, uvs)
    return replace(part, uvs=uvs)
