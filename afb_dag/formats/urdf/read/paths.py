"""Where the files that a URDF names may lie, without a ROS installation to ask."""

import posixpath
import re
from pathlib import Path

from afb_dag.model.errors import InputError
from afb_dag.model.files import Files

_PACKAGE = re.compile(r"(?:package|model)://|(?:file://)?\$\(find\s+([^)\s]+)\s*\)")
_FOLDERS_UP = 6


def candidates(filename: str, folder: str) -> tuple[list[str], list[str]]:
    """The places that `filename` means, then the places where it lands when a package is renamed or flattened.

    `folder` is the URDF's own, and it and the results are names for `Files.find`.
    """
    name = filename.strip().replace("\\", "/")
    above = [posixpath.join(folder, *[".."] * steps) for steps in range(_FOLDERS_UP)]
    if match := _PACKAGE.match(name):
        name = (match[1] or "") + name[match.end() :]
        meant = [posixpath.join(base, name.lstrip("/")) for base in above]
    else:
        name = name.removeprefix("file://")
        meant = [posixpath.join(folder, name)]
    steps = [step for step in name.split("/") if step not in ("", ".", "..")]
    tails = [posixpath.join(base, *steps[start:]) for start in range(len(steps) - 1) for base in above[:3]]
    tails += [posixpath.join(folder, near, *steps[-1:]) for near in ("", "meshes", "../meshes")]
    meant = [posixpath.normpath(place) for place in meant]
    return meant, [place for place in dict.fromkeys(map(posixpath.normpath, tails)) if place not in meant]


def locate(filename: str, folder: str, files: Files, exactly: bool = False) -> tuple[Path, bool]:
    """The file, and whether it lies where its name says. With `exactly`, it is sought nowhere else."""
    meant, guessed = candidates(filename, folder)
    refusal = None
    for place in meant if exactly else meant + guessed:
        try:
            if path := files.find(place):
                return path, place in meant
        except InputError as error:
            # A copy inside the library may still follow.
            refusal = refusal or error
    raise refusal or InputError(
        "missing_file",
        f"The file {filename} was not found. We looked at {meant[0]} and in the folders above it.",
        "Put the package's folder beside or above the URDF, or correct the name.",
    )
