"""COLLADA's geometry: sources of numbers, and primitives that index them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from urllib.parse import unquote

import numpy as np

from afb_dag.formats.faults import left_out, malformed
from afb_dag.formats.meshes.mesh_xml import Element, integer, local_name, text_numbers
from afb_dag.formats.meshes.parts import at_corners, linear_rgba
from afb_dag.formats.meshes.polygons import (
    check_indices,
    fan_triangles,
    strip_triangles,
    triangulate,
    triangulate_rings,
)
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Part

Ids = Mapping[str, Sequence[Element]]
"""Ids should be unique, but exporters reuse one for a node, its geometry and its material."""
WIDTHS = {"POSITION": 3, "NORMAL": 3, "TEXCOORD": 2, "COLOR": 3}
PRIMITIVES = ("{*}triangles", "{*}polylist", "{*}polygons", "{*}tristrips", "{*}trifans")


def lookup(ids: Ids, url: str, *kinds: str) -> Element:
    name = url.strip().removeprefix("#")
    for element in ids.get(name) or ids.get(unquote(name), ()):
        if local_name(element) in kinds:
            return element
    raise malformed(f"The file refers to the {kinds[0]} {url!r}, which it does not hold.")


def follow(ids: Ids, element: Element, attribute: str, *kinds: str) -> Element:
    """The element that an attribute points at. One in the same mesh wins, where the id is not unique."""
    url = element.get(attribute, "")
    meshes = list(element.iterancestors("{*}mesh"))
    near = [each for each in ids.get(url.removeprefix("#"), ()) if each.getparent() in meshes]
    return near[0] if near and local_name(near[0]) in kinds else lookup(ids, url, *kinds)


def read_pieces(ids: Ids, geometry: Element, findings: list[Finding]) -> Iterator[Part]:
    """A piece for each primitive, named by its material symbol. All of them index the mesh's whole vertex list."""
    mesh = geometry.find("{*}mesh")
    if mesh is None:
        findings.append(left_out(f"the geometry {geometry.get('id')}, which is not a polygon mesh"))
        return
    values_of = cache(_source)
    for primitive in mesh.iterchildren(*PRIMITIVES):
        inputs = {}
        for semantic, offset, source in _inputs(ids, primitive):
            if semantic in WIDTHS and semantic not in inputs:
                inputs[semantic] = (values_of(source, semantic), offset)
        if "POSITION" not in inputs:
            raise malformed(f"<{local_name(primitive)}> on line {primitive.sourceline} has no positions.")
        vertices, position = inputs.pop("POSITION")
        rows = _triangles(primitive, vertices, position)
        if len(rows):
            found = {name: at_corners(values, rows[..., at]) for name, (values, at) in inputs.items() if len(values)}
            yield Part(
                primitive.get("material", ""),
                Mesh(vertices, rows[..., position]),
                uvs=found.get("TEXCOORD"),
                normals=found.get("NORMAL"),
                colours=found.get("COLOR"),
            )


def _inputs(ids: Ids, primitive: Element) -> Iterator[tuple[str, int, Element]]:
    for entry in primitive.iterchildren("{*}input"):
        shared = (
            follow(ids, entry, "source", "vertices").findall("{*}input")
            if entry.get("semantic") == "VERTEX"
            else [entry]
        )
        for each in shared:
            if each.get("semantic") in WIDTHS:
                yield each.get("semantic"), abs(integer(entry, "offset")), follow(ids, each, "source", "source")


def _source(source: Element, semantic: str) -> Floats:
    width = WIDTHS[semantic]
    array = source.find("{*}float_array")
    accessor = source.find("{*}technique_common/{*}accessor")
    if array is None or accessor is None:
        raise malformed(f"<source> on line {source.sourceline} lacks its numbers or its accessor.")
    values = text_numbers(array)[integer(accessor, "offset") :]
    stride = integer(accessor, "stride", 1)
    if not len(values):
        return np.empty((0, width))
    if stride < width or len(values) % stride:
        raise malformed(f"<source> on line {source.sourceline} has {len(values):,} numbers, in rows of {stride}.")
    rows = values.reshape(-1, stride)
    # A <param> without a name marks a number that is skipped.
    named = [place for place, param in enumerate(accessor.iterchildren("{*}param")) if param.get("name")]
    if len(named) >= width and named[-1] < stride:
        rows = rows[:, named]
    return linear_rgba(rows) if semantic == "COLOR" else rows[:, :width]


def _triangles(primitive: Element, vertices: Floats, position: int) -> Ints:
    """(m, 3, inputs): for each corner of each triangle, its index into every input."""
    width = 1 + max(abs(integer(entry, "offset")) for entry in primitive.iterchildren("{*}input"))

    def rows(element: Element, group: int = 1) -> Ints:
        indices = text_numbers(element, np.int64)
        if len(indices) % (width * group):
            raise malformed(f"The {len(indices):,} indices on line {element.sourceline} do not make whole faces.")
        check_indices(indices[position::width], len(vertices), "vertices")
        return indices.reshape(-1, width)

    kind = local_name(primitive)
    runs = [rows(each, 3 if kind == "triangles" else 1) for each in primitive.iterchildren("{*}p")]
    flat = np.concatenate([np.empty((0, width), dtype=np.int64), *runs])
    counts = np.array([len(run) for run in runs], dtype=np.int64)
    found = [np.empty((0, 3), dtype=np.int64)]
    if kind == "triangles":
        found.append(np.arange(len(flat)).reshape(-1, 3))
    elif kind in ("tristrips", "trifans"):
        unroll = strip_triangles if kind == "tristrips" else fan_triangles
        found += [unroll(run) for run in np.split(np.arange(len(flat)), np.cumsum(counts)[:-1])]
    else:
        listed = primitive.find("{*}vcount")
        found.append(
            triangulate(vertices, counts if listed is None else text_numbers(listed, np.int64), flat[:, position])[0]
        )
    triangles = [flat[np.concatenate(found)]]
    for holed in primitive.iterchildren("{*}ph"):
        rings = [ring for each in holed if len(ring := rows(each)) >= 3]
        if rings:
            triangles.append(np.concatenate(rings)[triangulate_rings([vertices[ring[:, position]] for ring in rings])])
    return np.concatenate(triangles)
