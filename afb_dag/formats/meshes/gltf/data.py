"""glTF's containers and arrays: GLB, buffers, meshopt and Draco compression, and accessors."""

import base64
import json
import posixpath
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import DracoPy
import meshoptimizer
import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed, truncated
from afb_dag.formats.limits import MAX_FILE_BYTES, check_size, read_bytes
from afb_dag.formats.units import FLOAT32_NOISE
from afb_dag.geometry.meshes import bounding_box
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.text import decode

Json = dict[str, Any]
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
DRACO = "KHR_draco_mesh_compression"
LARGEST_FRACTION = 1.5
"""Normalised values lie within 1, and lossy compression rounds a little past that."""
BOUNDS_SLACK = 0.05
"""Exporters round an accessor's bounds, and quantisation moves its points, by less than this share of its size."""
MISDECODED = 0.5
"""Decoded points that miss their bounds by this share were decoded at the wrong scale."""
FILTERS = {
    "OCTAHEDRAL": meshoptimizer.decode_filter_oct,
    "QUATERNION": meshoptimizer.decode_filter_quat,
    "EXPONENTIAL": meshoptimizer.decode_filter_exp,
}


def extension(entry: Json, *names: str) -> Json:
    """The first of these extensions that the entry has, or nothing."""
    return next((entry["extensions"][name] for name in names if name in entry.get("extensions", {})), {})


def embedded(uri: str) -> bytes | None:
    return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else None


class Gltf:
    """One glTF or GLB file. Buffers are opened only when an array in them is needed."""

    def __init__(self, data: bytes, folder: Path, files: Files) -> None:
        self.folder = folder
        self.files = files
        text, self._chunk = _chunks(data) if data.startswith(b"glTF") else (data, memoryview(b""))
        try:
            self.root: Json = json.loads(decode(text), parse_float=_number)
        except (ValueError, RecursionError) as error:
            raise malformed(f"The file is neither GLB nor valid glTF JSON: {error}.") from error
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}

    def entry(self, kind: str, index: int) -> Json:
        entries = self.root.get(kind, [])
        if not 0 <= index < len(entries):
            raise malformed(f"The file refers to {kind}[{index}], but has {len(entries)} of them.")
        return entries[index]

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = self.entry("bufferViews", index)
            packed = extension(view, *MESHOPT)
            self._views[index] = _unpack_meshopt(self._slice(packed), packed) if packed else self._slice(view)
        return self._views[index]

    def array(self, index: int, decoded: NDArray[Any] | None = None) -> NDArray[Any]:
        """An accessor's rows. Draco supplies them already `decoded`, but not yet normalised."""
        accessor = self.entry("accessors", index)
        kind = np.dtype(COMPONENTS[accessor["componentType"]])
        width = WIDTHS[accessor["type"]]
        check_size(accessor["count"] * width * kind.itemsize)
        rows = self._rows(accessor, accessor["count"], kind, width) if decoded is None else decoded
        if sparse := accessor.get("sparse"):
            places = self._rows(sparse["indices"], sparse["count"], COMPONENTS[sparse["indices"]["componentType"]], 1)
            rows = rows.copy()
            rows[places[:, 0]] = self._rows(sparse["values"], sparse["count"], kind, width)
        # A Draco stream may hold the integers as floats, or hold the fractions that they stand for.
        are_integers = rows.dtype.kind != "f" or (kind.kind != "f" and np.abs(rows).max(initial=0) > LARGEST_FRACTION)
        return _normalised(accessor, rows) if are_integers else rows

    def check_bounds(self, primitive: Json, positions: NDArray[Any]) -> list[Finding]:
        """Compares the positions that were read with the bounds that their accessor states."""
        accessor = self.entry("accessors", primitive["attributes"]["POSITION"])
        if not (len(positions) and "min" in accessor and "max" in accessor):
            return []
        stated = np.array([accessor["min"], accessor["max"]], dtype=np.float64)
        found = bounding_box(positions).astype(np.float64)
        bounds = _normalised(accessor, stated)
        # The bounds of a normalised accessor should be integers, but some exporters normalise them too.
        if np.abs(stated).max() <= 1 and np.abs(stated - found).max() < np.abs(bounds - found).max():
            bounds = stated
        size = (bounds[1] - bounds[0]).max()
        error = np.abs(bounds - found).max()
        if not error > BOUNDS_SLACK * size + FLOAT32_NOISE * np.abs(bounds).max():
            return []
        message = (
            f"A mesh that is {(found[1] - found[0]).max():.4g} units wide lies {error:.4g} units off the bounds "
            f"of its accessor, which are {size:.4g} units wide."
        )
        view = self.entry("bufferViews", accessor["bufferView"]) if "bufferView" in accessor else {}
        if (extension(view, *MESHOPT) or extension(primitive, DRACO)) and error > MISDECODED * size > 0:
            raise malformed(f"{message} Its compressed data cannot be trusted.", "Export it without compression.")
        return [Finding("bounds_differ", "warning", message, "Check the item's size, or export it again.")]

    def primitive(self, primitive: Json) -> tuple[dict[str, NDArray[Any]], NDArray[Any] | None]:
        """A primitive's attributes by name, and its indices if it has any."""
        decoded = {}
        indices = None
        if packed := extension(primitive, DRACO):
            try:
                mesh = DracoPy.decode(bytes(self.view(packed["bufferView"])))
            except DracoPy.FileTypeException as error:
                raise malformed(f"A Draco-compressed mesh cannot be decoded: {error}") from error
            decoded = {name: mesh.get_attribute_by_unique_id(at)["data"] for name, at in packed["attributes"].items()}
            indices = np.ravel(mesh.faces)
        elif "indices" in primitive:
            indices = self.array(primitive["indices"])[:, 0]
        return {name: self.array(at, decoded.get(name)) for name, at in primitive["attributes"].items()}, indices

    def _rows(self, place: Json, count: int, kind: Any, width: int) -> NDArray[Any]:
        if "bufferView" not in place or not count:
            return np.zeros((count, width), dtype=kind)
        size = np.dtype(kind).itemsize
        offset = place.get("byteOffset", 0)
        stride = self.entry("bufferViews", place["bufferView"]).get("byteStride") or size * width
        view = self.view(place["bufferView"])
        if offset + stride * (count - 1) + size * width > len(view):
            raise malformed(f"An accessor of {count:,} rows runs past the end of bufferViews[{place['bufferView']}].")
        return np.ndarray((count, width), kind, view, offset, (stride, size))

    def _slice(self, place: Json) -> memoryview:
        index = place["buffer"]
        start = place.get("byteOffset", 0)
        if index not in self._buffers:
            uri = self.entry("buffers", index).get("uri")
            self._buffers[index] = self._chunk if uri is None else memoryview(embedded(uri) or self._side_file(uri))
        end = start + place["byteLength"]
        held = len(self._buffers[index])
        if end > held:
            raise truncated(f"buffers[{index}] holds {held:,} bytes, and {end:,} are needed")
        return self._buffers[index][start:end]

    def _side_file(self, uri: str) -> bytes:
        base = self.files.relative(self.folder)
        written, decoded = (posixpath.normpath(posixpath.join(base, name)) for name in (uri, unquote(uri)))
        path = self.files.find(written) or self.files.require(decoded)
        return read_bytes(path, decoded)


def _number(written: str) -> float:
    """The specification lets an index or a count be written as `2.0`."""
    value = float(written)
    return int(value) if value.is_integer() and 0 <= value <= MAX_FILE_BYTES else value


def _normalised(accessor: Json, integers: NDArray[Any]) -> NDArray[Any]:
    kind = np.dtype(COMPONENTS[accessor["componentType"]])
    if accessor.get("normalized") and kind.kind != "f":
        return np.asarray(np.maximum(integers / np.iinfo(kind).max, -1.0))
    return integers


def _chunks(data: bytes) -> tuple[bytes, memoryview]:
    if len(data) < 20:
        raise truncated("it ends inside the GLB header")
    version, length, text_length = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise malformed(f"The file is glTF {version}; only glTF 2 is read.", "Export it as glTF 2.0.")
    if len(data) < length:
        raise truncated(f"it promises {length:,} bytes and holds {len(data):,}")
    return data[20 : 20 + text_length].rstrip(b"\0"), memoryview(data)[28 + text_length : length]


def _unpack_meshopt(data: memoryview, packed: Json) -> memoryview:
    count = packed["count"]
    stride = packed["byteStride"]
    mode = packed["mode"]
    check_size(count * stride)
    try:
        if mode == "ATTRIBUTES":
            rows = meshoptimizer.decode_vertex_buffer(count, stride, data)
        else:
            unpack = meshoptimizer.decode_index_buffer if mode == "TRIANGLES" else meshoptimizer.decode_index_sequence
            # The binding always returns 32-bit words, whatever size of index it has packed into them.
            rows = unpack(count, 4, data).astype(f"<u{stride}")
    except RuntimeError as error:
        raise malformed(f"A meshopt-compressed array cannot be decoded: {error}.") from error
    name = packed.get("filter", "NONE")
    if name != "NONE":
        if stride not in {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,)}.get(name, (stride,)) or name not in FILTERS:
            raise malformed(f"The meshopt filter {name} on {stride}-byte rows is not read.", "Export it uncompressed.")
        rows = FILTERS[name](rows, count, stride)
    return memoryview(rows.tobytes())
