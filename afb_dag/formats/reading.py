"""Chooses the reader for a source."""

from collections.abc import Mapping
from pathlib import Path

from afb_dag.formats.limits import check_file
from afb_dag.formats.meshes.mesh_files import read_mesh
from afb_dag.formats.multibody.documents import root_tag
from afb_dag.formats.suffixes import USD_SUFFIXES
from afb_dag.model.files import Files
from afb_dag.model.scene import Reading


def read_file(path: Path, files: Files, variants: Mapping[str, str] | None = None) -> Reading:
    """Read any supported source, in its own coordinates. USD and MuJoCo are imported only for their own files."""
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in USD_SUFFIXES:
        from afb_dag.formats.usd.read.reader import read_usd

        return read_usd(path, files, variants or {})
    if suffix in (".urdf", ".xacro") or (suffix == ".xml" and root_tag(path) == "robot"):
        from afb_dag.formats.urdf.read.reader import read_urdf

        return read_urdf(path, files, variants)
    if suffix == ".sdf":
        from afb_dag.formats.sdformat.reader import read_sdf

        return read_sdf(path, files)
    if suffix in (".mjcf", ".xml"):
        from afb_dag.formats.mjcf.read.reader import read_mjcf

        return read_mjcf(path, files)
    return read_mesh(path, files)
