"""Which files belong to another source, so that discovery does not take them for items."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from afb_dag.formats.mjcf.read.files import load_document
from afb_dag.formats.multibody.documents import parse_xml, root_tag
from afb_dag.formats.sdformat.documents import listed_files, sole_model
from afb_dag.formats.suffixes import MODEL_SUFFIXES
from afb_dag.formats.urdf.read.paths import locate
from afb_dag.formats.urdf.read.templates import expand, is_template
from afb_dag.formats.urdf.read.values import tag
from afb_dag.model.errors import InputError
from afb_dag.model.files import PACKAGE, Files
from afb_dag.model.packages import Packages

_DEFINITIONS = {"xacro:macro", "xacro:property", "xacro:arg", "xacro:include"}


class LibraryFolder:
    """Opens the files beside any source of a library, without checksums, and seeks its packages once for them all."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._packages = Packages([root])

    def files_beside(self, path: Path, confined: bool = True) -> Files:
        return Files(path.parent, path.name, [self._root] if confined else None, lambda _: "", self._packages)


def is_model(path: Path, library: LibraryFolder | None = None) -> bool:
    """Whether an XML file is a whole model, and not a fragment, a set of macros, a world or anything else."""
    root = root_tag(path)
    suffix = path.suffix.lower()
    with suppress(InputError, OSError):
        if suffix == ".sdf":
            return sole_model(parse_xml(path)) is not None
        if suffix == ".xacro":
            return root == "robot" and _has_links(path, _files_beside(path, library))
    return root in ("robot", "mujoco") or suffix != ".xml"


def referenced_files(path: Path, library: LibraryFolder | None = None) -> list[Path]:
    """The existing meshes, includes and layers that a source names. A broken file names those that were reached."""
    files = _files_beside(path, library)
    suffix = path.suffix.lower()
    found: list[Path] = []
    with suppress(InputError, OSError):
        if suffix in (".usd", ".usda", ".usdc"):
            found = _usd_references(path, files)
        elif suffix in (".step", ".stp"):
            from afb_dag.formats.meshes.step.reader import external_paths

            found = external_paths(path, files)
        elif suffix in MODEL_SUFFIXES:
            readers = {"robot": _urdf_references, "mujoco": _mjcf_references, "sdf": _sdf_references}
            reader = readers.get(root_tag(path))
            found = reader(path, files) if reader else []
    return sorted(set(found) - {files.folder / path.name})


def _files_beside(path: Path, library: LibraryFolder | None) -> Files:
    """A template reads what it includes, so it is held to the library."""
    if library is None:
        return Files(path.parent, path.name, checksum=lambda _: "")
    return library.files_beside(path, confined=path.suffix.lower() == ".xacro")


def _has_links(path: Path, files: Files) -> bool:
    """A template that does not expand counts, so that its fault is reported, unless it only defines things."""
    try:
        return expand(path, files, {}).find("link") is not None
    except InputError:
        used = {tag(element) for element in parse_xml(path)}
        return any(name == "link" or name.startswith("xacro:") for name in used - _DEFINITIONS)


def _urdf_references(path: Path, files: Files) -> list[Path]:
    robot = parse_xml(path)
    # An include behind a condition is not opened, and is still no item.
    names = robot.xpath("//*[name() = 'xacro:include']/@filename")
    if is_template(robot):
        with suppress(InputError):
            robot = expand(path, files, {})
    opened = [partial(files.require, name) for name in list(files.observed) if not name.startswith(PACKAGE)]
    return _existing(opened) + _located([*names, *robot.xpath("//mesh/@filename")], files)


def _sdf_references(path: Path, files: Files) -> list[Path]:
    """The newest file of a model.config stands for the others. An included model is an item of its own too."""
    versions = listed_files(config) if (config := files.find("model.config")) else []
    older = [partial(files.require, name) for name in versions[:-1] if path.name == versions[-1]]
    return _existing(older) + _located(parse_xml(path).xpath("//mesh/uri/text()"), files)


def _located(names: Iterable[str], files: Files) -> list[Path]:
    def find(name: str) -> Path:
        return locate(name, ".", files)[0]

    return _existing(partial(find, name) for name in set(names))


def _mjcf_references(path: Path, files: Files) -> list[Path]:
    document = load_document(files.folder / path.name, files)
    assets = document.assets("mesh") + document.assets("model")
    return [*document.home.values(), *_existing(partial(document.locate, asset, files) for asset in assets)]


def _usd_references(path: Path, files: Files) -> list[Path]:
    # pxr takes longer to import than most libraries take to discover.
    from afb_dag.formats.usd.read.stage import layer_dependencies

    return _existing(partial(files.require, name) for name in layer_dependencies(path) if name)


def _existing(look_ups: Iterable[Callable[[], Path]]) -> list[Path]:
    found = []
    for look_up in look_ups:
        with suppress(InputError):
            found.append(look_up())
    return found
