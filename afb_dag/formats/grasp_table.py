"""A grasp set as a Parquet table, with a row for each grasp that was tried."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from afb_dag.model.errors import UsageError
from afb_dag.model.grasps import GRASP_SETS, GraspSet, grasp_set_path
from afb_dag.model.names import suggestion

_METADATA = b"afb"
_OF_POSES = ("world_from_item", "pose_probability")
"""These have an entry for each stable pose, so they are in the table's metadata."""
_ROW_SHAPES = {"item_from_grasp": (4, 4), "contacts_m": (2, 3), "contact_normals": (2, 3)}
_COLUMNS = [field.name for field in fields(GraspSet) if field.name not in _OF_POSES]


def table_bytes(grasps: GraspSet, bound_to: dict[str, Any]) -> bytes:
    """Matrices are flattened by rows. `bound_to` goes into the metadata, so that a copy says what it holds for."""
    columns = {}
    for name in _COLUMNS:
        values = getattr(grasps, name)
        flat = pa.array(values.ravel())
        size = int(np.prod(values.shape[1:]))
        columns[name] = flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, size)
    about = bound_to | {name: getattr(grasps, name).tolist() for name in _OF_POSES}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata={_METADATA: json.dumps(about)}), sink)
    return bytes(sink.getvalue())


def read_table(data: bytes) -> tuple[GraspSet, dict[str, Any]]:
    """The set, and what it is bound to."""
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    about = json.loads(table.schema.metadata[_METADATA])
    arrays = {name: np.array(about.pop(name)) for name in _OF_POSES}
    for name in _COLUMNS:
        column = table[name].combine_chunks()
        if pa.types.is_fixed_size_list(column.type):
            shape = _ROW_SHAPES.get(name, (column.type.list_size,))
            arrays[name] = np.array(column.flatten()).reshape(-1, *shape)
        else:
            arrays[name] = np.array(column, dtype=str if name == "failure" else None)
    return GraspSet(**arrays), about


def load_grasps(package: str | Path, gripper: str | None = None) -> GraspSet:
    """A package's grasp set as numpy arrays, with the failures. `gripper`, if given, must be the set's own."""
    found = {f"{GRASP_SETS}{path.name}": path for path in sorted(Path(package, GRASP_SETS).glob("*.parquet"))}
    if not found:
        remedy = "Name one item's folder, such as build/released/NAME, whose item.yaml has `grasp_set`."
        raise UsageError("no_grasp_set", f"{package} holds no grasp set.", remedy)
    path = found.get(next(iter(found)) if gripper is None else grasp_set_path(gripper))
    if path is None:
        known = suggestion(str(gripper), [one.stem for one in found.values()])
        raise UsageError("no_grasp_set", f"{package} holds no grasp set for the gripper `{gripper}`.", known)
    try:
        return read_table(path.read_bytes())[0]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError("no_grasp_set", f"{path} is not a readable grasp set.", "Build the item again.") from error
