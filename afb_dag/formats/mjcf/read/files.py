"""An MJCF file with its includes put in place and its assets located, all through `Files`."""

import math
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from afb_dag.formats.limits import check_copies, check_nodes
from afb_dag.formats.multibody.documents import parse_xml
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files

_FOLDER_ATTRIBUTES = {"mesh": ("meshdir", "assetdir"), "texture": ("texturedir", "assetdir"), "model": ()}


@dataclass(frozen=True, eq=False)
class Document:
    """`home` gives the file that each element came from."""

    path: Path
    root: etree._Element
    home: dict[etree._Element, Path]

    def place(self, element: etree._Element) -> str:
        """For messages, which never name the source itself, so that its copies can share them."""
        home = self.home[element]
        return f"line {element.sourceline}" + (f" of {home.name}" if home != self.path else "")

    def assets(self, tag: str) -> list[etree._Element]:
        return list(self.root.iterfind(f"asset/{tag}[@file]"))

    def candidates(self, asset: etree._Element, files: Files) -> list[str]:
        """Where MuJoCo looks for a mesh, texture or model: from the main file, then from the file that names it."""
        folder = ""
        strip = False
        for compiler in self.root.iterfind("compiler"):
            stated = [compiler.get(key) for key in _FOLDER_ATTRIBUTES[asset.tag] if key in compiler.attrib]
            folder = stated[0] if stated else folder
            strip = compiler.get("strippath", str(strip).lower()) == "true"
        name = asset.get("file").replace("\\", "/")
        folder = folder.replace("\\", "/")
        name = posixpath.basename(name) if strip else name
        main = files.relative(self.path.parent)
        own = files.relative(self.home[asset].parent)
        places = [posixpath.join(main, folder, name), *([posixpath.join(own, name)] if own != main else [])]
        return [posixpath.normpath(place) for place in places]

    def locate(self, asset: etree._Element, files: Files) -> Path:
        return _first_found(asset, self.place(asset), self.candidates(asset, files), files)


def load_document(path: Path, files: Files) -> Document:
    root = parse_xml(path)
    home = dict.fromkeys(root.iter(), path)
    document = Document(path, root, home)
    included = {path}
    while includes := list(root.iter("include")):
        for include in includes:
            name = include.get("file", "").replace("\\", "/")
            folders = dict.fromkeys(files.relative(owner.parent) for owner in (path, home[include]))
            places = [posixpath.normpath(posixpath.join(folder, name)) for folder in folders]
            found = _first_found(include, document.place(include), places, files)
            if found in included:
                raise InputError(
                    "invalid_mjcf", f"{name} is included twice, which MuJoCo refuses.", "Remove one of the includes."
                )
            included.add(found)
            content = parse_xml(found, name)
            home |= dict.fromkeys(content.iter(), found)
            parent = include.getparent()
            position = parent.index(include)
            parent[position : position + 1] = list(content)
    return document


def expanded_size(element: etree._Element, submodel_sizes: Mapping[str, int]) -> int:
    """The number of elements once MuJoCo has made its copies, which is refused before they can fill the memory."""
    size = 1 + sum(expanded_size(child, submodel_sizes) for child in element)
    if element.tag == "attach":
        size += submodel_sizes.get(element.get("model"), 0)
    if element.tag in ("replicate", "composite"):
        copies = math.prod(int(count) for count in re.findall(r"\d{1,12}", element.get("count", "")))
        check_copies(copies * size)
        size *= max(copies, 1)
    check_nodes(size)
    return size


def _first_found(element: etree._Element, where: str, places: list[str], files: Files) -> Path:
    for place in places:
        if path := files.find(place):
            return path
    raise InputError(
        "missing_file",
        f"The <{element.tag}> on {where} names {element.get('file')}, which was not found at {' or '.join(places)}.",
        "Restore the file, or correct its name or the folder in <compiler>.",
    )
