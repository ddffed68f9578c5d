"""Geomview's OFF in ASCII. Its rows are those of a PLY file, so they are read as that.

trimesh's own OFF reader drops colours, and lays triangles across the notch of a concave face.
"""

import re
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import malformed, no_surface, truncated
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.ply.elements import Element, PlyProperty, read_text_rows
from afb_dag.formats.meshes.ply.reader import reading_of
from afb_dag.formats.meshes.words import Words, utf8
from afb_dag.model.files import Files
from afb_dag.model.scene import Reading

# ModelNet's files run the counts into the keyword, as in `OFF490 518 0`.
HEADER = re.compile(rb"(?:\s|#[^\n]*+)*+(ST)?(C)?(N)?OFF(?=[\s\d#])(?!\s+BINARY)", re.IGNORECASE)
RGBA = ["red", "green", "blue", "alpha"]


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
    complaint = f"follows the last of the {face_count:,} faces that the file counts"
    words.expect(surplus, words.counts[surplus] < 4, complaint)
    corners = words.integers(words.firsts[face_lines])
    words.expect(face_lines, (corners >= 0) & (words.counts[face_lines] > corners), "has fewer corners than it counts")

    # Rows may go on with optional numbers. Only those that every row has are kept.
    vertex_columns = _vertex_columns(header, int(words.counts[vertex_lines].min()))
    face_colours = _floats(RGBA[: int((words.counts[face_lines] - corners).min()) - 1])
    widths = np.minimum(words.counts[vertex_lines], len(vertex_columns))
    words.keep(np.append(vertex_lines, face_lines), np.append(widths, 1 + corners + len(face_colours)))
    elements = {
        "vertex": Element(vertex_count, vertex_columns),
        "face": Element(face_count, [PlyProperty("vertex_indices", "int64", "int64"), *face_colours]),
    }
    read_text_rows(words, elements)
    return reading_of(elements, [])


def _vertex_columns(header: re.Match[bytes], width: int) -> list[PlyProperty]:
    textured, coloured, with_normals = header.groups()
    position = ["x", "y", "z", *(["nx", "ny", "nz"] if with_normals else [])]
    uv = ["s", "t"] if textured else []
    colour = RGBA[: max(width - len(position) - len(uv), 0)] if coloured else []
    return _floats([*position, *colour, *uv][: max(width, 3)])


def _floats(names: list[str]) -> list[PlyProperty]:
    return [PlyProperty(name, "float64") for name in names]
