"""3MF's base materials, colour groups and textures."""

import re
import zipfile
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from afb_dag.formats.faults import left_out, malformed
from afb_dag.formats.limits import check_size
from afb_dag.formats.meshes.mesh_xml import Element, columns, local_name, numbers
from afb_dag.formats.meshes.parts import at_corners
from afb_dag.model.arrays import Floats, Floats32, Ints
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, Texture, Wrap, colour, linear

WRAPS: dict[str, Wrap] = {"mirror": "mirror", "clamp": "clamp", "none": "clamp"}


def member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Names in a 3MF package ignore case and percent-encoding."""
    for entry in archive.infolist():
        if unquote(entry.filename).lower().lstrip("/") == unquote(name).lower().lstrip("/"):
            check_size(entry.file_size)
            return archive.read(entry)
    raise malformed(f"The 3MF archive lacks {name or 'a model'}.")


class PropertyGroups:
    """The surfaces of one package, gathered as its objects use them."""

    def __init__(self, archive: zipfile.ZipFile, findings: list[Finding]) -> None:
        self._archive = archive
        self._findings = findings
        self._resources: dict[Element, dict[str, Element]] = {}
        self.surfaces: dict[Element, Surface] = {}

    def paint(self, entry: Element, triangles: Element) -> tuple[Ints | None, Floats32 | None, Floats32 | None]:
        """An object's surface for each face, and its UVs and colours for each corner."""
        if entry.get("pid") is None and not triangles.xpath("*[@pid][1]"):
            return None, None, None
        owners, indices = _properties(entry, triangles)
        used = np.full(len(owners), -1)
        uvs = np.zeros((len(owners), 3, 2), dtype=np.float32)
        colours = np.ones((len(owners), 3, 4), dtype=np.float32)
        kinds = set()
        for number in filter(None, np.unique(owners).tolist()):
            group = self._resource(entry, number)
            rows = np.flatnonzero(owners == number)
            if group is None:
                self._findings.append(left_out(f"the colours of the property group {number}, which the file lacks"))
                continue
            kind = local_name(group)
            kinds.add(kind)
            if kind == "texture2dgroup":
                uvs[rows] = at_corners(columns(group, ("u", "v"), np.float64), indices[rows])
                used[rows] = self._index(group)
            elif kind in ("basematerials", "colorgroup"):
                colours[rows] = at_corners(np.array([_rgba(each) for each in group]), indices[rows])
                if kind == "basematerials":
                    used[rows] = np.array([self._index(base) for base in group])[indices[rows, 0]]
            else:
                self._findings.append(left_out(f"colours given by <{kind}>"))
        return used, uvs if "texture2dgroup" in kinds else None, colours if "colorgroup" in kinds else None

    def _resource(self, sibling: Element, number: str) -> Element | None:
        parent = sibling.getparent()
        if parent not in self._resources:
            self._resources[parent] = {each.get("id"): each for each in parent if local_name(each) != "object"}
        return self._resources[parent].get(number)

    def _index(self, element: Element) -> int:
        if element not in self.surfaces:
            if local_name(element) == "base":
                rgba = _rgba(element)
                self.surfaces[element] = Surface(element.get("name") or "material", colour(rgba), float(rgba[3]))
            else:
                self.surfaces[element] = Surface("texture", (1.0, 1.0, 1.0), maps={"base_colour": self._image(element)})
        return list(self.surfaces).index(element)

    def _image(self, group: Element) -> Texture:
        image = self._resource(group, group.get("texid", ""))
        if image is None:
            raise malformed(f"The file refers to the texture {group.get('texid')}, which it does not hold.")
        path = image.get("path", "")
        across, up = (WRAPS.get(image.get(key, ""), "repeat") for key in ("tilestyleu", "tilestylev"))
        return Texture(path.rpartition("/")[2], data=member(self._archive, path), wrap=(across, up))


def _properties(entry: Element, triangles: Element) -> tuple[NDArray[np.str_], Ints]:
    """Each triangle's property group, and its corners' places in it. The object supplies what a triangle omits."""
    group = entry.get("pid", "")
    index = entry.get("pindex", "0")
    owners = []
    places = []
    for triangle in triangles:
        first = triangle.get("p1")
        owners.append(triangle.get("pid", group) if first else group)
        places += [first, triangle.get("p2", first), triangle.get("p3", first)] if first else [index] * 3
    return np.array(owners), numbers(places, triangles, np.int64).reshape(-1, 3)


def _rgba(element: Element) -> Floats:
    text = element.get("displaycolor") or element.get("color", "")
    if not re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", text):
        raise malformed(f"The colour {text!r} on line {element.sourceline} is not #RRGGBB or #RRGGBBAA.")
    *encoded, alpha = np.frombuffer(bytes.fromhex(f"{text[1:]}FF"[:8]), dtype=np.uint8) / 255
    # Some exporters write an alpha of zero for opaque.
    return np.append(linear(encoded), alpha or 1.0)
