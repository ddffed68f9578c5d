"""Meshes as the bytes of mesh files. Normals and UVs are per face corner."""

from collections.abc import Mapping

import numpy as np

from afb_dag.geometry.shading import distinct_rows, face_normals, indexed
from afb_dag.model.arrays import Floats, Floats32, Ints, Mesh


def obj_bytes(mesh: Mesh, normals: Floats32, uvs: Floats32 | None) -> bytes:
    directions, normal_indices = indexed(np.round(normals, 4))
    lines = [_rows("v %.9g %.9g %.9g", mesh.vertices.astype(np.float32)), _rows("vn %.4g %.4g %.4g", directions)]
    if uvs is None:
        corner = "%d//%d"
        columns = [mesh.faces.ravel(), normal_indices]
    else:
        points, uv_indices = indexed(uvs)
        lines.append(_rows("vt %.7g %.7g", points))
        corner = "%d/%d/%d"
        columns = [mesh.faces.ravel(), uv_indices, normal_indices]
    faces = np.column_stack(columns).reshape(len(mesh.faces), -1) + 1
    return "".join([*lines, _rows(f"f {corner} {corner} {corner}", faces)]).encode()


def obj_objects_bytes(meshes: Mapping[str, Mesh]) -> bytes:
    """An OBJ with a named object for each mesh."""
    lines = []
    first = 1
    for name, mesh in meshes.items():
        lines += [f"o {name}\n", _rows("v %.9g %.9g %.9g", mesh.vertices), _rows("f %d %d %d", mesh.faces + first)]
        first += len(mesh.vertices)
    return "".join(lines).encode()


def stl_bytes(mesh: Mesh) -> bytes:
    records = np.zeros(len(mesh.faces), dtype=[("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["normal"] = face_normals(mesh)
    records["corners"] = mesh.vertices.astype(np.float32)[mesh.faces]
    return bytes(80) + len(records).to_bytes(4, "little") + records.tobytes()


def msh_bytes(mesh: Mesh, normals: Floats32, uvs: Floats32 | None) -> bytes:
    """MuJoCo's own binary format. Its attributes are per vertex, and its v runs downwards."""
    attributes = [mesh.vertices.astype(np.float32)[mesh.faces.ravel()], normals.reshape(-1, 3)]
    if uvs is not None:
        attributes.append(np.column_stack([uvs[..., 0].ravel(), 1 - uvs[..., 1].ravel()]))
    first, faces = distinct_rows(*attributes)
    counts = np.array([len(first), len(first), 0 if uvs is None else len(first), len(mesh.faces)])
    blocks = [counts.astype("<i4"), *(values[first].astype("<f4") for values in attributes), faces.astype("<i4")]
    return b"".join(block.tobytes() for block in blocks)


def _rows(line: str, values: Floats | Floats32 | Ints) -> str:
    """One formatting call for a whole array, which is several times quicker than one a row."""
    return f"{line}\n" * len(values) % tuple(values.ravel().tolist())
