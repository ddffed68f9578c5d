"""Records as Arrow files: JSON for the structure, and a column for each array or run of bytes."""

import dataclasses
import importlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

FORMAT = b"1"


def encode(record: object) -> bytes:
    """Equal records give equal bytes, so the checksum of the bytes is the record's version."""
    buffers: list[bytes] = []
    structure = json.dumps(_flatten(record, buffers), separators=(",", ":"))
    columns = [_column(buffer) for buffer in (structure.encode(), *buffers)]
    batch = pa.record_batch(columns, names=[str(index) for index in range(len(columns))], metadata={"format": FORMAT})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue().to_pybytes())


def decode(data: bytes) -> Any:
    batch = pa.ipc.open_stream(data).read_next_batch()
    structure, *buffers = (column[0].as_buffer() for column in batch.columns)
    return _restore(json.loads(structure.to_pybytes()), buffers)


def _column(buffer: bytes) -> pa.Array:
    # pa.array would import pandas.
    offsets = np.array([0, len(buffer)], dtype=np.int64)
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(buffer)])


def _flatten(value: Any, buffers: list[bytes]) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return [_flatten(member, buffers) for member in value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        buffers.append(value.tobytes())
        return {"array": len(buffers) - 1, "dtype": value.dtype.str, "shape": value.shape}
    if isinstance(value, bytes):
        buffers.append(value)
        return {"bytes": len(buffers) - 1}
    if isinstance(value, Mapping):
        return {"map": [[_flatten(key, buffers), _flatten(member, buffers)] for key, member in value.items()]}
    kind = f"{type(value).__module__}:{type(value).__qualname__}"
    if dataclasses.is_dataclass(value):
        fields = {f.name: _flatten(getattr(value, f.name), buffers) for f in dataclasses.fields(value) if f.init}
        return {"record": kind, "fields": fields}
    if hasattr(value, "model_dump"):
        return {"settings": kind, "fields": value.model_dump(mode="json", exclude_unset=True)}
    raise TypeError(f"a {kind} cannot be stored")


def _restore(value: Any, buffers: list[Any]) -> Any:
    if isinstance(value, list):
        return tuple(_restore(member, buffers) for member in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        # A copy is writable and aligned, as numba and the native libraries expect.
        return np.frombuffer(buffers[value["array"]], dtype=value["dtype"]).reshape(value["shape"]).copy()
    if "bytes" in value:
        return buffers[value["bytes"]].to_pybytes()
    if "map" in value:
        return {_restore(key, buffers): _restore(member, buffers) for key, member in value["map"]}
    if "settings" in value:
        return _own_class(value["settings"]).model_validate(value["fields"])
    return _own_class(value["record"])(**{name: _restore(field, buffers) for name, field in value["fields"].items()})


def _own_class(kind: str) -> Any:
    """One of our record classes. A shared store must not be able to name anything else."""
    module, _, name = kind.partition(":")
    found = getattr(importlib.import_module(module), name) if module.startswith("afb_dag.") else None
    is_record = dataclasses.is_dataclass(found) or hasattr(found, "model_validate")
    if not is_record or getattr(found, "__module__", None) != module:
        raise TypeError(f"{kind} is not a record")
    return found
