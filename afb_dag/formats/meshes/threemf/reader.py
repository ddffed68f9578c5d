"""3MF: the items of the build, with a part for each instance of a mesh object.

trimesh is not used, since it drops materials and textures, and takes a slicer's supports for parts of the object.
"""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import left_out, malformed, no_surface
from afb_dag.formats.limits import check_file, check_triangles
from afb_dag.formats.meshes.assembly import place, walk
from afb_dag.formats.meshes.mesh_xml import Element, columns, integer, numbers, parse_mesh_xml
from afb_dag.formats.meshes.parts import compact, rigid_scene
from afb_dag.formats.meshes.threemf.looks import PropertyGroups, member
from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Bools, Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Part, Reading

UNITS = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048, "meter": 1.0}
UNDERSTOOD = ("/core/", "/production/", "/material/", "/trianglesets/")
"""Parts of the names of the extensions that a file may require."""
PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
PRUSA_VOLUMES = "Metadata/Slic3r_PE_model.config"
Node = tuple[Element, str]
"""An object, and the nearest name at or above it."""


def read_3mf(path: Path, files: Files) -> Reading:
    check_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _Package(archive).read()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError) as error:
        raise malformed(f"The file is not a whole, unencrypted 3MF (zip) archive: {error}.") from error


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.findings: list[Finding] = []
        self.palette = PropertyGroups(archive, self.findings)
        self.objects = cache(self._objects)
        self.part = cache(self._part)

    def read(self) -> Reading:
        links = parse_mesh_xml(member(self.archive, "_rels/.rels"))
        start = next((link.get("Target") for link in links if link.get("Type", "").endswith("/3dmodel")), "")
        if not self.objects(start):
            raise no_surface()
        model = next(iter(self.objects(start).values())).getroottree().getroot()
        parts = place(
            (name, part, matrix)
            for (entry, name), matrix in walk(self._placed(model, "{*}build/{*}item", ""), self._components)
            if (part := self.part(entry))
        )
        if not parts:
            raise no_surface()
        scene = rigid_scene(parts, self.palette.surfaces.values(), self.findings)
        return Reading(scene, _unit(model), "Z", () if "unit" in model.attrib else ("unit",))

    def _objects(self, name: str) -> dict[str, Element]:
        model = parse_mesh_xml(member(self.archive, name))
        model.base = name
        for prefix in model.get("requiredextensions", "").split():
            space = model.nsmap.get(prefix, prefix)
            if not any(known in space for known in UNDERSTOOD):
                message = f"The file requires the 3MF extension {space}, which is not read."
                raise InputError("unsupported_format", message, "Export it as plain meshes.")
        return {entry.get("id"): entry for entry in model.iterfind("{*}resources/{*}object")}

    def _components(self, node: Node) -> Iterator[tuple[Node, Floats]]:
        return self._placed(node[0], "{*}components/{*}component", node[1])

    def _placed(self, parent: Element, query: str, inherited: str) -> Iterator[tuple[Node, Floats]]:
        for link in parent.iterfind(query):
            entry = self.objects(link.get(PATH) or link.base).get(link.get("objectid"))
            if entry is None:
                raise malformed(f"The file refers to the object {link.get('objectid')}, which it does not hold.")
            # A 3MF matrix multiplies row vectors, and has its translation in the last of four rows.
            rows = numbers(link.get("transform", "1 0 0 0 1 0 0 0 1 0 0 0").split(), link, count=12).reshape(4, 3)
            ratio = _unit(entry.getroottree().getroot()) / _unit(link.getroottree().getroot())
            yield (entry, entry.get("name") or inherited), frame(rows[:3].T * ratio, rows[3])

    def _part(self, entry: Element) -> Part | None:
        vertices = entry.find("{*}mesh/{*}vertices")
        triangles = entry.find("{*}mesh/{*}triangles")
        if vertices is None or triangles is None or not len(triangles):
            return None
        if entry.get("type", "model") not in ("model", "surface"):
            self.findings.append(left_out(f"the object {entry.get('id')}, a printing aid of type {entry.get('type')}"))
            return None
        check_triangles(len(triangles))
        faces = columns(triangles, ("v1", "v2", "v3"), np.int64)
        kept = self._printed(entry, len(triangles))
        part = Part("", compact(columns(vertices, ("x", "y", "z"), np.float64), faces[kept]))
        used, uvs, colours = self.palette.paint(entry, triangles)
        return replace(
            part,
            face_surfaces=None if used is None else used[kept],
            uvs=None if uvs is None else uvs[kept],
            colours=None if colours is None else colours[kept],
        )

    def _printed(self, entry: Element, count: int) -> Bools:
        """PrusaSlicer stores modifiers and support blockers in the object's own mesh, and marks them elsewhere."""
        kept = np.ones(count, dtype=bool)
        if PRUSA_VOLUMES in self.archive.namelist():
            query = "object[@id=$id]/volume[metadata[@key='volume_type' and @value!='ModelPart']]"
            for volume in parse_mesh_xml(member(self.archive, PRUSA_VOLUMES)).xpath(query, id=entry.get("id", "")):
                kept[integer(volume, "firstid") : integer(volume, "lastid") + 1] = False
                self.findings.append(left_out("PrusaSlicer's modifiers, blockers and negative volumes"))
        return kept


def _unit(model: Element) -> float:
    name = model.get("unit", "millimeter")
    if name not in UNITS:
        raise malformed(f"The file's unit, {name!r}, is none of 3MF's: {', '.join(UNITS)}.")
    return UNITS[name]
