"""STL, binary and ASCII. Triangles stay unwelded, as the file has them; its normals are ignored."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Part, Reading
from afb_dag.sources.faults import left_out, malformed, no_surface, truncated
from afb_dag.sources.limits import check_triangles, read_bytes
from afb_dag.sources.parts import rigid_scene
from afb_dag.sources.polygons import triangulate
from afb_dag.sources.words import NO_LINES, Words, utf8

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
UNFINISHED = Finding("truncated_source", "warning", "The file ends without `endsolid`, so it may be cut short.")


def read_stl(path: Path, files: Files) -> Reading:
    """Many binary files begin with `solid` too, so the length decides, and then the content."""
    data = read_bytes(path)
    stated = int.from_bytes(data[80:HEADER_BYTES], "little")
    held, spare = divmod(len(data) - HEADER_BYTES, FACET.itemsize)
    if held == stated and not spare:
        return Reading(rigid_scene([_binary(data, held)]))
    words = Words(utf8(data))
    statements = words.keywords()
    if "vertex" in statements or b"\0" not in data:
        return _ascii(words, statements)
    if stated == 0 and held > 0 and not spare:
        # A writer that streams its output cannot go back to fill in the count.
        return Reading(rigid_scene([_binary(data, held)]))
    if held < stated or held < 0:
        raise truncated(
            f"as binary STL it promises {stated:,} triangles and holds {max(held, 0):,}, unless it is not STL"
        )
    surplus = data[HEADER_BYTES + stated * FACET.itemsize :].strip(b"\0 \r\n\x1a")
    if len(surplus) >= FACET.itemsize and not spare:
        raise malformed(f"The STL header counts {stated:,} triangles, but the file holds {held:,}.")
    findings = [left_out(f"{len(surplus):,} bytes after the last triangle")] if surplus else []
    return Reading(rigid_scene([_binary(data, stated)], findings=findings))


def _binary(data: bytes, count: int) -> Part:
    check_triangles(count)
    facets = np.frombuffer(data, dtype=FACET, count=count, offset=HEADER_BYTES)
    with np.errstate(invalid="ignore"):
        return _soup("", facets["corners"].astype(np.float64))


def _soup(name: str, triangles: Floats) -> Part:
    return Part(name, Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)))


def _ascii(words: Words, statements: Mapping[str, Ints]) -> Reading:
    solids, facets, corners, ends = (statements.get(key, NO_LINES) for key in ("solid", "facet", "vertex", "endfacet"))
    if not len(facets):
        raise no_surface()
    if not len(ends) or max(facets[-1], corners.max(initial=0)) > ends[-1]:
        raise truncated("its last facet has no `endfacet` on a line of its own")
    owners = np.searchsorted(facets, corners) - 1
    words.expect(corners, owners >= 0, "is outside any facet")
    counts = np.bincount(owners, minlength=len(facets))
    words.expect(facets, counts >= 3, "starts a facet with fewer than three `vertex` lines")
    words.expect(
        facets, np.bincount(np.searchsorted(facets, ends), minlength=len(facets) + 1)[1:] == 1, "needs one `endfacet`"
    )
    vertices = words.table(corners, 3, skip=1)
    words.expect(corners, words.counts[corners] == 4, "has more than three numbers")
    triangles, polygons = triangulate(vertices, counts, np.arange(len(vertices)))
    groups = np.split(vertices[triangles], np.searchsorted(facets[polygons], solids))
    names = ["", *(words.rest(line) for line in solids)]
    parts = [_soup(name, group) for name, group in zip(names, groups, strict=True) if len(group)]
    return Reading(
        rigid_scene(parts, findings=[] if statements.get("endsolid", ends[:1])[-1] > ends[-1] else [UNFINISHED])
    )
