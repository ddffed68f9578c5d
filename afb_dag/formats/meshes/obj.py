"""Wavefront OBJ. Position indices stay as the file has them, so a UV seam opens no edge.

trimesh is not used, since it splits vertices at seams and lays triangles across the notch of a concave face.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import left_out, no_surface, truncated
from afb_dag.formats.images import bake_uvs
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.mtl import read_surfaces
from afb_dag.formats.meshes.obj_ending import signs_of_a_cut
from afb_dag.formats.meshes.parts import compact, linear_rgba, rigid_scene
from afb_dag.formats.meshes.polygons import ranges, triangulate
from afb_dag.formats.meshes.words import NO_LINES, Words, utf8
from afb_dag.model.arrays import Bools, Floats, Floats32, Ints, Mesh
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Part, Reading

HARMLESS = {"v", "vt", "vn", "f", "o", "g", "s", "mg", "usemtl", "mtllib", "usemap", "maplib", "lod", "bevel"}
UNREAD = {"l": "lines", "p": "points"} | dict.fromkeys(
    ("vp", "cstype", "deg", "curv", "curv2", "surf", "parm", "trim", "hole", "end"), "free-form curves and surfaces"
)
CONTINUED = re.compile(rb"^[ \t]*[vf][^#\n]*\\\n(?:.*\\\n)*", re.MULTILINE)
DAMAGED = re.compile(r"\W*(v|vt|vn|f)([\W\d].*)?|[-+.]?\d.*")
"""A first word that is the wreck of a vertex or face. To skip it like other unknown ones would shift the indices."""
NOT_FINITE = re.compile(rb"1\.#(IND|QNAN|INF)\d*")
"""How older Microsoft compilers print NaN and infinity."""


@dataclass(frozen=True, eq=False)
class Attribute:
    """`indices` picks a row of `values` for each face corner, and is -1 where the corner has none."""

    values: Floats32
    indices: Ints

    def of(self, faces: Ints, filler: float = 0.0) -> Floats32 | None:
        chosen = self.indices.take(faces, axis=0)
        if chosen.max() < 0:
            return None
        rows = self.values.take(chosen, axis=0)
        rows[chosen < 0] = filler
        return rows


def read_obj(path: Path, files: Files) -> Reading:
    text = _tidied(utf8(read_bytes(path)))
    words = Words(text)
    statements = words.keywords()
    v, vt, vn, f = (statements.get(key, NO_LINES) for key in ("v", "vt", "vn", "f"))
    findings = _check_statements(words, statements) if len(v) or len(f) else []
    if not len(f):
        raise no_surface(0 if "surf" in statements else len(v))
    vertices = words.table(v, 3, skip=1)
    position, uv, normal = _corner_indices(words, f, (v, vt, vn), findings)
    corners, polygons = triangulate(vertices, words.counts[f] - 1, position)
    if not len(corners):
        raise no_surface(len(v))
    faces = position[corners]
    face_lines = f[polygons]
    if f[-1] == len(words.firsts) - 1:
        findings += signs_of_a_cut(text, Mesh(vertices, faces), uses_all=not {"l", "p"} & statements.keys())

    materials, face_surfaces = _labels(words, statements.get("usemtl", NO_LINES), face_lines)
    libraries = [words.rest(line) for line in statements.get("mtllib", NO_LINES)]
    surfaces, uv_transforms = read_surfaces(libraries, materials, path.parent, files, findings)
    if surfaces and not materials:
        face_surfaces[:] = 0
    uvs = Attribute(_uvs(words, vt), uv[corners])
    normals = Attribute(words.table(vn, 3, skip=1).astype(np.float32), normal[corners])
    colours = _colours(words, v, faces)
    parts = []
    for name, rows in _groups(words, statements, face_lines):
        mesh = compact(vertices, faces.take(rows, axis=0))
        used = face_surfaces[rows]
        attributes = uvs.of(rows), normals.of(rows), colours.of(rows, filler=1.0)
        parts.append(bake_uvs(Part(name, mesh, *attributes, used if used.max() >= 0 else None), uv_transforms))
    return Reading(rigid_scene(parts, surfaces, findings))


def _corner_indices(words: Words, lines: Ints, defining: Sequence[Ints], findings: list[Finding]) -> list[Ints]:
    """For every corner of the faces on `lines`, its position, its texture coordinate and its normal."""
    counts = words.counts[lines] - 1
    if counts[-1] < 3 and lines[-1] == len(words.firsts) - 1:
        raise truncated("its last face has fewer than three corners")
    if counts.min() < 3:
        findings.append(left_out(f"{np.count_nonzero(counts < 3):,} faces with fewer than three corners"))
    corner_lines = np.repeat(lines, counts)
    fields = words.slashed(ranges(words.firsts[lines] + 1, counts), 3)
    indices = [_resolve(*field, corner_lines, each) for field, each in zip(fields, defining, strict=True)]
    complaint = f"refers to a vertex that is not among the file's {len(defining[0]):,}, which count from 1"
    words.expect(corner_lines, indices[0] >= 0, complaint)
    for what, found, (given, _) in zip(("texture coordinates", "normals"), indices[1:], fields[1:], strict=True):
        if np.count_nonzero(found >= 0) < np.count_nonzero(given):
            findings.append(left_out(f"{what} that faces refer to but the file lacks"))
    return indices


def _tidied(text: bytes) -> bytes:
    """Join the lines that a backslash continues, and keep the numbers of all later ones."""
    if b"\\" in text:
        text = CONTINUED.sub(lambda lines: b"\n" * lines[0].count(b"\n") + lines[0].replace(b"\\\n", b" "), text)
    return NOT_FINITE.sub(b"nan", text) if re.search(b"#[IQ]N", text) else text


def _check_statements(words: Words, statements: Mapping[str, Ints]) -> list[Finding]:
    for keyword, lines in statements.items():
        if keyword not in ("v", "vt", "vn", "f") and DAMAGED.fullmatch(keyword):
            raise words.fault(int(lines[0]), "is not an OBJ statement: a keyword, then numbers between spaces")
    unread = [keyword for keyword in statements if keyword not in HARMLESS]
    named = dict.fromkeys(UNREAD.get(keyword, f"lines that start with {keyword[:20]!r}") for keyword in unread)
    return [left_out(", ".join(list(named)[:5]))] if named else []


def _resolve(numbers: Ints, present: Bools, corner_lines: Ints, defining_lines: Ints) -> Ints:
    """Indices from 0, or -1. A negative number counts back from the last one defined above its face."""
    found = numbers - 1
    relative = numbers < 0
    if relative.any():
        found[relative] += 1 + np.searchsorted(defining_lines, corner_lines[present][relative])
    found[(found < 0) | (found >= len(defining_lines))] = -1
    if len(found) == len(present):
        return found
    indices = np.full(len(present), -1)
    indices[present] = found
    return indices


def _uvs(words: Words, lines: Ints) -> Floats32:
    uvs = np.zeros((len(lines), 2), dtype=np.float32)
    both = words.counts[lines] > 2
    uvs[both] = words.table(lines[both], 2, skip=1)
    uvs[~both, :1] = words.table(lines[~both], 1, skip=1)
    return uvs


def _colours(words: Words, lines: Ints, faces: Ints) -> Attribute:
    """After its coordinates a vertex may have a weight of 1, or a colour with or without alpha."""
    extra = words.counts[lines] - 4
    complaint = "has numbers after its three coordinates that are neither a weight of 1 nor a colour"
    words.expect(lines, (extra != 2) & (extra <= 4), complaint)
    weighted = lines[extra == 1]
    words.expect(weighted, words.table(weighted, 1, skip=4)[:, 0] == 1, complaint)
    painted = extra >= 3
    encoded: Floats = words.table(lines[painted], 4 if (extra[painted] == 4).all() else 3, skip=4)
    rows = np.where(painted, np.cumsum(painted) - 1, -1)
    return Attribute(linear_rgba(encoded).astype(np.float32), rows[faces])


def _labels(words: Words, lines: Ints, face_lines: Ints) -> tuple[list[str], Ints]:
    """The names in use, of those that `lines` give, and each face's place among them: -1 above the first."""
    latest = np.searchsorted(lines, face_lines)
    numbers: dict[str, int] = {}
    codes = np.full(len(lines) + 1, -1)
    for at in np.flatnonzero(np.bincount(latest)[1:]):
        codes[at + 1] = numbers.setdefault(words.rest(lines[at]), len(numbers))
    return list(numbers), codes[latest]


def _groups(words: Words, statements: Mapping[str, Ints], face_lines: Ints) -> Iterator[tuple[str, Ints]]:
    """The parts are the objects. In a file with at most one object, they are the groups."""
    names, labels = _labels(words, statements.get("o", NO_LINES), face_lines)
    if labels.min() == labels.max():
        group_names, group_labels = _labels(words, statements.get("g", NO_LINES), face_lines)
        if not names or group_labels.min() < group_labels.max():
            names = group_names
            labels = group_labels
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1))[:-1])
    return ((name, rows) for name, rows in zip(["", *names], groups, strict=True) if len(rows))
