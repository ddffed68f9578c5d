"""Where the files that a URDF or an SDFormat model names may lie, without a ROS installation to ask."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from afb_dag.model.errors import InputError
from afb_dag.model.files import Files

_PACKAGE = re.compile(r"(?:package|model)://|(?:file://)?\$\(find\s+([^)\s]+)\s*\)")
_FOLDERS_UP = 6


def candidates(filename: str, folder: str, files: Files) -> list[str]:
    """Every place of a file that is opened later, the likeliest first."""
    return [*_beside_or_above(filename, folder), *_in_packages(filename, folder, files), *_guesses(filename, folder)]


def locate(filename: str, folder: str, files: Files, exactly: bool = False) -> tuple[Path, bool]:
    """The file, and whether it lies where its name says. With `exactly`, it is sought nowhere else.

    `folder` is that of the file that names it, as a name for `Files.find`.
    """

    def places() -> Iterator[tuple[str, bool]]:
        yield from ((place, True) for place in _beside_or_above(filename, folder))
        elsewhere = _in_packages(filename, folder, files)
        if len(elsewhere) > 1:
            message = f"{filename} could be {' or '.join(elsewhere)}, since the library holds its package twice."
            raise InputError(
                "ambiguous_package", message, "Put an empty file COLCON_IGNORE in the copy that is not meant."
            )
        yield from ((place, True) for place in elsewhere)
        yield from ((place, False) for place in ([] if exactly else _guesses(filename, folder)))

    refusal = None
    for place, as_named in places():
        try:
            if path := files.find(place):
                return path, as_named
        except InputError as error:
            # A copy inside the library may still follow.
            refusal = refusal or error
    package = _split(filename)[0]
    remedy = f"Copy the package {package} into the library" if package else "Restore it"
    raise refusal or InputError(
        "missing_file", f"The file {filename} was not found.", f"{remedy}, or correct the name."
    )


def folders_up(folder: str) -> list[str]:
    return [posixpath.normpath(posixpath.join(folder, *[".."] * steps)) for steps in range(_FOLDERS_UP)]


def _split(filename: str) -> tuple[str, str]:
    """The package, if the name has one, and the rest."""
    name = filename.strip().replace("\\", "/")
    if match := _PACKAGE.match(name):
        package, _, rest = ((match[1] or "") + name[match.end() :]).lstrip("/").partition("/")
        return package, rest.lstrip("/")
    return "", name.removeprefix("file://")


def _beside_or_above(filename: str, folder: str) -> list[str]:
    package, rest = _split(filename)
    bases = folders_up(folder) if package else [folder]
    return [posixpath.normpath(posixpath.join(base, package, rest)) for base in bases]


def _in_packages(filename: str, folder: str, files: Files) -> list[str]:
    """Of several copies of a package, a file means the one that it is in."""
    package, rest = _split(filename)
    homes = files.package_folders(package) if package else []
    own = [home for home in homes if home in folders_up(folder)]
    return [posixpath.normpath(posixpath.join(home, rest)) for home in own or homes]


def _guesses(filename: str, folder: str) -> list[str]:
    """Where the file lands when its package is renamed or flattened."""
    steps = [step for step in "/".join(_split(filename)).split("/") if step not in ("", ".", "..")]
    above = folders_up(folder)[:3]
    tails = [posixpath.join(base, *steps[start:]) for start in range(len(steps) - 1) for base in above]
    tails += [posixpath.join(folder, near, *steps[-1:]) for near in ("", "meshes", "../meshes")]
    meant = _beside_or_above(filename, folder)
    return [place for place in dict.fromkeys(map(posixpath.normpath, tails)) if place not in meant]
