"""A model's folder is one item, whatever point clouds, spare meshes and templates ship in it."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence

from afb_dag.formats.suffixes import MODEL_SUFFIXES
from afb_dag.library.naming import is_generic

_DESCRIPTION = "_description"
"""ROS names a robot's package so. Collections of robots often ship them without their package.xml."""


def without_spare_files(
    sources: Mapping[str, list[str]], package_marks: Sequence[str], is_wanted: Callable[[str], bool]
) -> dict[str, list[str]]:
    """`sources` has each file with those that it refers to. A spare file that `is_wanted` stays an item."""
    models = [path for path in sources if path.lower().endswith(MODEL_SUFFIXES)]
    packages = {posixpath.dirname(mark) for mark in package_marks}
    owned = {folder for model in models for folder in _owned_folders(model, sources[model], packages)}
    referred = {path for others in sources.values() for path in others}
    expanded = {path.lower() for path in models if path.lower().endswith(".urdf")}

    def is_spare(path: str) -> bool:
        if path.lower().endswith(".xacro"):
            return f"{path.lower().removesuffix('.xacro').removesuffix('.urdf')}.urdf" in expanded
        in_owned_folder = not owned.isdisjoint(folders_above(path))
        return in_owned_folder and not path.lower().endswith(MODEL_SUFFIXES) and not is_wanted(path)

    spare = {path for path in sources if path not in referred and is_spare(path)} if models else set()
    # What only a spare template refers to is spare too.
    inherited = {other for path in spare for other in sources[path]}
    spare |= inherited - {other for path in sources.keys() - spare - inherited for other in sources[path]}
    return {path: others for path, others in sources.items() if path not in spare}


def folders_above(path: str) -> Iterator[str]:
    while path:
        path = path.rpartition("/")[0]
        yield path


def _owned_folders(model: str, references: Sequence[str], packages: set[str]) -> list[str]:
    """The package that a model is in, or the folder that it is named after, or else the folders of its meshes.

    The library's own top folder, and one that holds a model beside unrelated files, belong to no model.
    """
    if package := [folder for folder in folders_above(model) if folder in packages]:
        return package[:1]
    if package := [folder for folder in folders_above(model) if folder.endswith(_DESCRIPTION)]:
        return package[:1]
    folder, file = posixpath.split(model)
    stem = file.partition(".")[0]
    if file.lower() == "mobility.urdf" or (folder and is_generic(stem)) or stem == posixpath.basename(folder):
        return [folder]
    home = posixpath.commonpath([folder, *references]) if not any(r.startswith("..") for r in references) else ""
    mesh_folders = {posixpath.dirname(path) for path in references} - {folder, home}
    return sorted(mesh_folders) if home else []
