"""STL, binary and ASCII. Triangles stay unwelded, as the file has them; its normals are ignored.

trimesh is not used, since it gives an empty mesh, and no error, for a file that is damaged or cut short.
"""

import re
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import left_out, malformed, no_surface, perhaps_incomplete, truncated
from afb_dag.formats.limits import check_triangles, read_bytes
from afb_dag.formats.meshes.parts import rigid_scene
from afb_dag.formats.meshes.polygons import triangulate
from afb_dag.formats.meshes.words import NO_LINES, Words, utf8
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Part, Reading
from afb_dag.model.text import decode

TITLE_BYTES = 80
HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
ASCII_FACET = re.compile(r"outer\s+loop\s+vertex", re.IGNORECASE)
UNFINISHED = perhaps_incomplete("The file ends without `endsolid`, so it may be cut short.")


def read_stl(path: Path, files: Files) -> Reading:
    """Many binary files begin with `solid` too, so the length decides, and then the content."""
    data = read_bytes(path)
    if len(data) == TITLE_BYTES and not ASCII_FACET.search(decode(data)):
        raise no_surface()  # SolidWorks writes only the title for a link that has no solid.
    stated = int.from_bytes(data[TITLE_BYTES:HEADER_BYTES], "little")
    held, spare = divmod(len(data) - HEADER_BYTES, FACET.itemsize)
    if held == stated and not spare:
        return _binary(data, held)
    if b"\0" not in data or ASCII_FACET.search(decode(data[:4096])):
        data = utf8(data)  # The original bytes are freed before the words take their memory.
        return _ascii(Words(data))
    if stated == 0 and held > 0 and not spare:
        # A writer that streams its output cannot go back to fill in the count.
        return _binary(data, held)
    if held < stated:
        raise truncated(
            f"as binary STL it promises {stated:,} triangles and holds {max(held, 0):,}, if it is STL at all"
        )
    surplus = data[HEADER_BYTES + stated * FACET.itemsize :].strip(b"\0 \r\n\x1a")
    if surplus and not spare:
        raise malformed(f"The STL header counts {stated:,} triangles, but the file holds {held:,}.")
    return _binary(data, stated, *([left_out(f"{len(surplus):,} bytes after the last triangle")] if surplus else []))


def _binary(data: bytes, count: int, *findings: Finding) -> Reading:
    if not count:
        raise no_surface()
    check_triangles(count)
    facets = np.frombuffer(data, dtype=FACET, count=count, offset=HEADER_BYTES)
    with np.errstate(invalid="ignore"):
        return Reading(rigid_scene([_soup("", facets["corners"].astype(np.float64))], findings=findings))


def _ascii(words: Words) -> Reading:
    """A facet is a run of `vertex` lines, since exporters vary in how they spell the lines around it."""
    statements = words.keywords()
    solids, facets, corners = (statements.get(key, NO_LINES) for key in ("solid", "facet", "vertex"))
    if not len(facets) and not len(corners):
        raise no_surface()
    final = max(facets.max(initial=0), corners.max(initial=0))
    endings = [keyword for keyword, lines in statements.items() if keyword.startswith("end") and lines[-1] > final]
    if not endings:
        raise truncated("it ends inside a facet")
    starts = np.flatnonzero(np.diff(corners, prepend=-2) > 1)
    counts = np.diff(starts, append=len(corners))
    first_lines = corners[starts]
    words.expect(first_lines, counts >= 3, "starts a facet with fewer than three `vertex` lines")
    loops = np.bincount(np.searchsorted(facets, first_lines), minlength=len(facets) + 1)[1:]
    words.expect(facets, loops > 0, "is not followed by `vertex` lines")
    vertices = words.table(corners, 3, skip=1)
    words.expect(corners, words.counts[corners] == 4, "has more than three numbers")
    triangles, polygons = triangulate(vertices, counts, np.arange(len(vertices)))
    groups = np.split(vertices.take(triangles, axis=0), np.searchsorted(first_lines[polygons], solids))
    names = ["", *(words.rest(line) for line in solids)]
    parts = [_soup(name, group) for name, group in zip(names, groups, strict=True) if len(group)]
    finished = any(keyword == "end" or keyword.startswith("endsolid") for keyword in endings)
    return Reading(rigid_scene(parts, findings=[] if finished else [UNFINISHED]))


def _soup(name: str, triangles: Floats) -> Part:
    return Part(name, Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)))
