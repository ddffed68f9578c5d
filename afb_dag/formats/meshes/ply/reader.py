"""PLY meshes, with the normals, colours and textures that scanners and MeshLab write."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed, no_surface
from afb_dag.formats.images import texture_at
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.parts import at_corners, compact, linear_rgba, rigid_scene
from afb_dag.formats.meshes.ply.elements import Element, read_elements
from afb_dag.formats.meshes.polygons import ranges, strip_triangles, triangulate
from afb_dag.model.arrays import Floats, Ints
from afb_dag.model.files import Files
from afb_dag.model.look import Surface
from afb_dag.model.scene import Part, Reading

UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
COLOUR_NAMES = ("red green blue alpha", "red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")


def read_ply(path: Path, files: Files) -> Reading:
    elements, comments = read_elements(read_bytes(path))
    return reading_of(elements, _surfaces(comments, path.parent, files))


def reading_of(elements: Mapping[str, Element], surfaces: Sequence[Surface]) -> Reading:
    vertex = elements.get("vertex", Element(0))
    face = elements.get("face", Element(0))
    vertices = _columns(vertex, "x y z")
    if vertices is None:
        raise malformed("The PLY file has no vertices with x, y and z.") if vertex.rows else no_surface()
    counts, indices = _polygons(face, elements.get("tristrips", Element(0)), len(vertices))
    corners, polygons = triangulate(vertices, counts, indices)
    if not len(corners):
        raise no_surface(len(vertices))
    faces = indices[corners]
    colours = at_corners(_colours(vertex), faces)
    if colours is None and (by_face := _colours(face)) is not None:
        colours = at_corners(by_face, np.repeat(polygons[:, None], 3, axis=1))
    uvs = at_corners(_columns(vertex, *UV_NAMES), faces)
    if "texcoord" in face.counts:
        uvs = at_corners(_corner_uvs(face, counts), corners)
    numbers = face.values.get("texnumber", np.zeros(len(counts)))[polygons].astype(np.int64)
    used = np.where((numbers >= 0) & (numbers < len(surfaces)), numbers, -1) if surfaces else None
    normals = at_corners(_columns(vertex, "nx ny nz"), faces)
    return Reading(rigid_scene([Part("", compact(vertices, faces), uvs, normals, colours, used)], surfaces))


def _polygons(face: Element, strips: Element, vertex_count: int) -> tuple[Ints, Ints]:
    for name in ("vertex_indices", "vertex_index"):
        if name in face.counts:
            return face.counts[name], face.values[name].astype(np.int64)
        if name in strips.counts:
            # Both the end of a row and an index of -1 end a strip.
            joined = np.insert(strips.values[name].astype(np.int64), np.cumsum(strips.counts[name]), -1)
            runs = np.split(joined, np.flatnonzero(joined < 0) + 1)
            faces = np.concatenate([strip_triangles(run[:-1]) for run in runs])
            return np.full(len(faces), 3), faces.ravel()
    raise malformed("The PLY file's faces have no `vertex_indices` list.") if face.rows else no_surface(vertex_count)


def _columns(element: Element, *choices: str) -> NDArray[Any] | None:
    """The first of these sets of properties that the element has, side by side."""
    for names in map(str.split, choices):
        if all(name in element.values and name not in element.counts for name in names):
            return np.column_stack([element.values[name] for name in names])
    return None


def _colours(element: Element) -> Floats | None:
    encoded = _columns(element, *COLOUR_NAMES)
    if encoded is None:
        return None
    sixteen_bit = encoded.dtype.kind != "f" and encoded.max() > 255
    return linear_rgba(encoded / 65535 if sixteen_bit else encoded)


def _corner_uvs(face: Element, counts: Ints) -> Floats:
    """MeshLab lists two numbers for each corner of a face, or none where the face has no texture."""
    lengths = face.counts["texcoord"]
    textured = lengths == 2 * counts
    uvs = np.zeros((counts.sum(), 2))
    given = face.values["texcoord"][np.repeat(textured, lengths)]
    uvs[ranges((np.cumsum(counts) - counts)[textured], counts[textured])] = given.reshape(-1, 2)
    return uvs


def _surfaces(comments: Sequence[str], folder: Path, files: Files) -> list[Surface]:
    names = [comment[len("TextureFile ") :] for comment in comments if comment.lower().startswith("texturefile ")]
    return [
        Surface("texture", (1.0, 1.0, 1.0), maps={"base_colour": texture_at(name, folder, files)}) for name in names
    ]
