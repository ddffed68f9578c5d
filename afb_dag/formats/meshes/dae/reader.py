"""COLLADA: the visual scene, with a part for each instance of a geometry.

pycollada is not used, since it drops polygons with holes, and whole nodes whose material is broken.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import left_out, malformed, no_surface
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.assembly import place, walk
from afb_dag.formats.meshes.dae.looks import read_material
from afb_dag.formats.meshes.dae.meshes import Ids, follow, read_pieces
from afb_dag.formats.meshes.mesh_xml import Element, local_name, numbers, parse_mesh_xml, text_numbers
from afb_dag.formats.meshes.parts import join_parts, rigid_scene
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface
from afb_dag.model.scene import Part, Reading


def read_dae(path: Path, files: Files) -> Reading:
    """Where the file is silent, the standard's defaults hold: metres, and Y up."""
    root = parse_mesh_xml(read_bytes(path))
    if local_name(root) != "COLLADA":
        raise malformed(f"The file is not COLLADA: its first element is <{local_name(root)}>.")
    ids: dict[str, list[Element]] = {}
    for element in root.xpath("//*[@id]"):
        ids.setdefault(element.get("id"), []).append(element)
    chosen = root.find("{*}scene/{*}instance_visual_scene")
    scene = root.find(".//{*}visual_scene") if chosen is None else follow(ids, chosen, "url", "visual_scene")
    if scene is None:
        raise no_surface()
    reader = _VisualScene(ids, path.parent, files)
    parts = place(reader.instances(scene))
    if not parts:
        raise no_surface()
    unit = next(iter(root.xpath("*[local-name() = 'asset']/*[local-name() = 'unit'][@meter]")), None)
    metres = 1.0 if unit is None else float(numbers([unit.get("meter").replace(",", ".")], unit)[0])
    axis = (root.findtext("{*}asset/{*}up_axis") or "").strip().upper().removesuffix("_UP")
    unstated = [key for key, is_stated in (("unit", unit is not None), ("up_axis", axis)) if not is_stated]
    scene = rigid_scene(parts, reader.surfaces.values(), reader.findings)
    return Reading(scene, metres, {"": "Y", "X": "X_UP"}.get(axis, axis), tuple(unstated))


class _VisualScene:
    def __init__(self, ids: Ids, folder: Path, files: Files) -> None:
        self.ids = ids
        self.folder = folder
        self.files = files
        self.surfaces: dict[str, Surface] = {}
        self.findings: list[Finding] = []
        self.made: dict[tuple[object, ...], Part | None] = {}

    def instances(self, scene: Element) -> Iterator[tuple[str, Part, Floats]]:
        for (node, name), matrix in walk(self._children((scene, "")), self._children):
            for instance in node.iterchildren("{*}instance_geometry", "{*}instance_controller"):
                geometry, bind_shape = self._geometry(instance)
                if part := self._part(geometry, instance):
                    yield name or geometry.get("name", ""), part, matrix @ bind_shape

    def _children(self, parent: tuple[Element, str]) -> Iterator[tuple[tuple[Element, str], Floats]]:
        """An instanced node goes by the name of the node that places it, which tells its copies apart."""
        node, inherited = parent
        for child in node.iterchildren("{*}node", "{*}instance_node"):
            if local_name(child) == "node":
                yield (child, child.get("name") or child.get("id") or inherited), _local(child)
            else:
                shared = follow(self.ids, child, "url", "node")
                yield (shared, inherited), _local(shared)

    def _geometry(self, instance: Element) -> tuple[Element, Floats]:
        if local_name(instance) == "instance_geometry":
            return follow(self.ids, instance, "url", "geometry"), np.eye(4)
        self.findings.append(left_out("skinning and morphing: such a mesh is read in its bind shape"))
        target = follow(self.ids, instance, "url", "controller")
        bind_shape = np.eye(4)
        # A skin may wrap a morph, which wraps the geometry.
        for _ in range(2):
            for deformer in target.iterchildren("{*}skin", "{*}morph"):
                for matrix in deformer.iterchildren("{*}bind_shape_matrix"):
                    bind_shape = text_numbers(matrix, count=16).reshape(4, 4)
                target = follow(self.ids, deformer, "source", "geometry", "controller")
        return target, bind_shape

    def _part(self, geometry: Element, instance: Element) -> Part | None:
        bound = {each.get("symbol"): each.get("target", "") for each in instance.iter("{*}instance_material")}
        key = (geometry, *bound.items())
        if key not in self.made:
            pieces = [
                replace(piece, face_surfaces=np.full(len(piece.mesh.faces), self._surface(bound.get(piece.name, ""))))
                for piece in read_pieces(self.ids, geometry, self.findings)
            ]
            surfaces = list(self.surfaces.values())
            self.made[key] = join_parts("", pieces, surfaces) if pieces else None
        return self.made[key]

    def _surface(self, url: str) -> int:
        if not url:
            return -1
        if url not in self.surfaces:
            try:
                self.surfaces[url] = read_material(self.ids, url, self.folder, self.files)
            except InputError as error:
                message = f"The material {url} is broken, so a plain grey is used. {error.finding.message}"
                self.findings.append(Finding("material_missing", "warning", message))
                self.surfaces[url] = Surface(url.lstrip("#"))
        return list(self.surfaces).index(url)


def _local(node: Element) -> Floats:
    matrix = np.eye(4)
    for step in node:
        match local_name(step):
            case "matrix":
                matrix = matrix @ text_numbers(step, count=16).reshape(4, 4)
            case "translate":
                matrix = matrix @ frame(position=text_numbers(step, count=3))
            case "scale":
                matrix = matrix @ frame(np.diag(text_numbers(step, count=3)))
            case "rotate":
                *axis, degrees = text_numbers(step, count=4)
                matrix = matrix @ frame(rotation_about(axis, np.radians(degrees)) if any(axis) else None)
            case "lookat" | "skew" if node.find(".//{*}instance_geometry") is not None:
                message = f"A mesh is placed with <{local_name(step)}> on line {step.sourceline}, which is not read."
                raise InputError("unsupported_format", message, "Export the file with its transforms as matrices.")
    return matrix
