"""Chooses the reader for a source."""

from collections.abc import Mapping
from pathlib import Path

from afb_dag.model.files import Files
from afb_dag.model.scene import Reading
from afb_dag.sources.limits import check_file
from afb_dag.sources.mesh_files import read_mesh
from afb_dag.sources.models.documents import root_tag
from afb_dag.sources.suffixes import USD_SUFFIXES


def read_file(path: Path, files: Files, variants: Mapping[str, str] | None = None) -> Reading:
    """Read any supported source, in its own coordinates. USD and MuJoCo are imported only for their own files."""
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in USD_SUFFIXES:
        from afb_dag.sources.usd.reader import read_usd

        return read_usd(path, files, variants or {})
    if suffix in (".urdf", ".xacro") or (suffix == ".xml" and root_tag(path) == "robot"):
        from afb_dag.sources.urdf.reader import read_urdf

        return read_urdf(path, files)
    if suffix in (".mjcf", ".xml"):
        from afb_dag.sources.mjcf.reader import read_mjcf

        return read_mjcf(path, files)
    return read_mesh(path, files)
