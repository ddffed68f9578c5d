"""Tells a file that `afb export` wrote from a source."""

import zipfile
from pathlib import Path

_MARK = b"dictionary afb = {"
_HEADER_BYTES = 65536
"""Ample for the metadata at the top of a root layer, where the mark stands."""


def is_export(path: Path) -> bool:
    """Whether this is a USDZ whose root layer, the first file in it, is that of one of our packages."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(archive.namelist()[0]) as root_layer:
            return _MARK in root_layer.read(_HEADER_BYTES)
    except (OSError, zipfile.BadZipFile, IndexError, RuntimeError):
        return False
