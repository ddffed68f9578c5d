"""Which files belong to another source, so that discovery does not take them for items."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from afb_dag.formats.mjcf.read.files import load_document
from afb_dag.formats.multibody.documents import parse_xml, root_tag
from afb_dag.formats.urdf.read.paths import locate
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files


def is_model_xml(path: Path) -> bool:
    """Whether an XML file is a URDF or an MJCF model, and not a fragment, a package.xml or anything else."""
    return root_tag(path) in ("robot", "mujoco")


def referenced_files(path: Path) -> list[Path]:
    """The existing meshes, includes and layers that a URDF, MJCF or USD file names. A broken file names none."""
    # Discovery needs no checksums, and it only lists the files, so any folder will do.
    files = Files(path.parent, path.name, checksum=lambda _: "")
    found: list[Path] = []
    with suppress(InputError, OSError):
        if path.suffix.lower() in (".usd", ".usda", ".usdc"):
            found = _usd_references(path, files)
        elif path.suffix.lower() in (".urdf", ".xml", ".mjcf", ".xacro"):
            reader = {"robot": _urdf_references, "mujoco": _mjcf_references}.get(root_tag(path))
            found = reader(path, files) if reader else []
    return sorted(set(found) - {files.folder / path.name})


def _urdf_references(path: Path, files: Files) -> list[Path]:
    def find(name: str) -> Path:
        return locate(name, ".", files)[0]

    return _existing(partial(find, name) for name in set(parse_xml(path).xpath("//mesh/@filename")))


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
