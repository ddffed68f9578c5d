"""A package's USD as one file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pxr import Sdf, UsdUtils

from afb_dag.model.errors import InputError


def usdz_bytes(root: Path) -> bytes:
    """The layers stay apart, so the configurations and the boundary around the proposals survive."""
    if missing := UsdUtils.ComputeAllDependencies(Sdf.AssetPath(str(root)))[2] if root.is_file() else [root]:
        raise InputError("package_incomplete", f"The package lacks {missing[0]}.", "Run `afb build` to restore it.")
    with TemporaryDirectory() as folder:
        archive = Path(folder, "package.usdz")
        UsdUtils.CreateNewUsdzPackage(Sdf.AssetPath(str(root)), str(archive))
        return archive.read_bytes()
