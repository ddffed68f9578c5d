"""Geomview's OFF in ASCII, with its variants for normals, colours and texture coordinates."""

import re
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import malformed, no_surface, truncated
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.parts import at_corners, compact, linear_rgba, rigid_scene
from afb_dag.formats.meshes.polygons import ranges, triangulate
from afb_dag.formats.meshes.words import Words, utf8
from afb_dag.model.arrays import Floats32, Ints
from afb_dag.model.files import Files
from afb_dag.model.scene import Part, Reading

# ModelNet's files run the counts into the keyword, as in `OFF490 518 0`.
HEADER = re.compile(rb"(?:\s|#[^\n]*+)*+(ST)?(C)?(N)?OFF(?=[\s\d#])(?!\s+BINARY)", re.IGNORECASE)


def read_off(path: Path, files: Files) -> Reading:
    text = utf8(read_bytes(path))
    header = HEADER.match(text)
    if header is None:
        raise malformed("The file is not three-dimensional ASCII OFF.", "Export it as OFF, PLY or OBJ.")
    words = Words(text[header.end() :], first_line=header[0].count(b"\n") + 1)
    if not len(words.firsts) or words.counts[0] < 2:
        raise truncated("it does not count its vertices and faces")
    vertex_count, face_count = words.integers(words.firsts[0] + np.arange(2)).tolist()
    if min(vertex_count, face_count) <= 0:
        raise no_surface(max(vertex_count, 0))
    if len(words.firsts) <= vertex_count + face_count:
        raise truncated(f"it promises {vertex_count:,} vertices and {face_count:,} faces, each on a line")
    vertex_lines, face_lines, surplus = np.split(np.arange(1, len(words.firsts)), np.cumsum([vertex_count, face_count]))
    words.expect(
        surplus, words.counts[surplus] < 4, f"follows the last of the {face_count:,} faces that the file counts"
    )
    rows = words.table(vertex_lines, max(int(words.counts[vertex_lines].min()), 3))
    counts = words.integers(words.firsts[face_lines])
    words.expect(face_lines, (counts >= 0) & (words.counts[face_lines] > counts), "has fewer corners than it counts")
    indices = words.integers(ranges(words.firsts[face_lines] + 1, counts))
    corners, polygons = triangulate(rows[:, :3], counts, indices)
    faces = indices[corners]
    textured, coloured, with_normals = header.groups()
    rgba = rows[:, 6 if with_normals else 3 : -2 if textured else None]
    colours = at_corners(linear_rgba(rgba), faces) if coloured and rgba.shape[1] >= 3 else None
    part = Part(
        "",
        compact(rows[:, :3], faces),
        uvs=at_corners(rows[:, -2:] if textured else None, faces),
        normals=at_corners(rows[:, 3:6] if with_normals and rows.shape[1] >= 6 else None, faces),
        colours=_face_colours(words, face_lines, counts, polygons) if colours is None else colours,
    )
    return Reading(rigid_scene([part]))


def _face_colours(words: Words, lines: Ints, counts: Ints, polygons: Ints) -> Floats32 | None:
    width = min(int((words.counts[lines] - counts).min()) - 1, 4)
    if width < 3:
        return None
    encoded = words.floats((words.firsts[lines] + counts + 1)[:, None] + np.arange(width))
    return at_corners(linear_rgba(encoded), np.repeat(polygons[:, None], 3, axis=1))
