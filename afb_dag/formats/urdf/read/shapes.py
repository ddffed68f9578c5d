"""The <visual> and <collision> elements of a URDF, as parts in their link's frame."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from afb_dag.formats.absent_meshes import absent_mesh
from afb_dag.formats.conversion import transform_part
from afb_dag.formats.multibody.bodies import Palette, ellipsoid_part, is_flat, primitive_part, tapered_part
from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.multibody.meshes import MeshFiles, display_surface
from afb_dag.formats.units import Z_UP_FROM
from afb_dag.formats.urdf.read.paths import candidates, locate
from afb_dag.formats.urdf.read.values import (
    Element,
    child,
    invalid,
    number,
    numbers,
    origin,
    required_numbers,
    tag,
    text,
)
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, Texture
from afb_dag.model.names import suggestion
from afb_dag.model.scene import Part
from afb_dag.model.shapes import PrimitiveKind

_SIDES = ("visual", "collision")


class LinkShapes:
    """Reads shapes, each mesh file once, and gathers their surfaces and findings."""

    def __init__(self, robot: Element, folder: str, files: Files) -> None:
        self.palette = Palette()
        self.findings: list[Finding] = []
        self._folder = folder
        self._files = files
        self._meshes = MeshFiles(files, self.findings)
        self._paths: dict[str, Path] = {}
        # A material that is defined anywhere may be named anywhere, and the robot's own definitions win.
        defined = robot.xpath("link/visual/material[@name != ''][*]") + robot.xpath("material[@name]")
        self._materials = {material.get("name"): material for material in defined}
        self._turn_gltf = False
        if any(map(_is_gltf, robot.xpath("link/*[geometry/mesh]"))):
            self._settle_gltf_axis(robot)

    def visuals(self, link: Element) -> list[Part]:
        parts = []
        for visual in link.iterfind("visual"):
            pieces, own = self._read(visual)
            # As in RViz, a mesh's own materials win over the URDF's.
            parts += [self.palette.paint(piece, own, self._surface(visual.find("material"))) for piece in pieces]
        return parts

    def colliders(self, link: Element) -> list[Part]:
        return [piece for collision in link.iterfind("collision") for piece in self.pieces(collision)]

    def pieces(self, collision: Element) -> list[Part]:
        """A file of several objects is a convex decomposition, unless they are only patches of one surface."""
        pieces = [replace(piece, face_surfaces=None) for piece in self._read(collision)[0]]
        if len(pieces) > 1 and any(is_flat(piece.mesh.vertices) for piece in pieces):
            return [Part(pieces[0].name, concatenate(piece.mesh for piece in pieces))]
        return pieces

    def _read(self, element: Element) -> tuple[list[Part], tuple[Surface, ...]]:
        link = text(element.getparent(), "name")
        name = element.get("name") or link
        placed = origin(element)
        shape = next(iter(child(element, "geometry")), None)
        if shape is None:
            raise invalid(element, f"a <geometry> of the link {link} is empty")
        kind = tag(shape).removeprefix("drake:")
        if kind == "mesh":
            return self._mesh(name, element, shape)
        if kind == "box":
            size = required_numbers(shape, "size", 3) / 2
        elif kind in ("sphere", "cylinder", "capsule", "cone"):
            size = required_numbers(shape, "radius", 1)
            size = size if kind == "sphere" else np.append(size, required_numbers(shape, "length", 1) / 2)
        elif kind == "ellipsoid":
            return [ellipsoid_part(name, np.array([number(shape, axis) for axis in "abc"]), placed)], ()
        else:
            self.findings.append(not_represented(f"a link's <{tag(shape)}> shape", link))
            return [], ()
        if size[0] == 0 or (kind != "capsule" and size.min() == 0):
            message = f"The link {link} has a {kind} of size zero, which is left out."
            self.findings.append(Finding("empty_shape", "info", message, place=link))
            return [], ()
        if kind == "cone":
            return [tapered_part(name, "cylinder", (size[0], 0.0), size[1], placed)], ()
        return [primitive_part(name, cast(PrimitiveKind, kind), size, placed)], ()

    def _mesh(self, name: str, element: Element, mesh: Element) -> tuple[list[Part], tuple[Surface, ...]]:
        filename = text(mesh, "filename")
        try:
            path = self._path(filename)
        except InputError as error:
            self.findings.append(absent_mesh(filename, error))
            return [], ()
        reading = self._meshes.read(path, looks=element.tag == "visual")
        uniform = len(mesh.get("scale", "").split()) == 1
        scale = np.full(3, number(mesh, "scale")) if uniform else numbers(mesh, "scale", [1, 1, 1])
        if not scale.all():
            raise invalid(mesh, "a mesh's scale is zero")
        # ROS applies the unit that a COLLADA file declares, and ignores its up axis.
        placed = origin(element) @ frame(np.diag(scale * (reading.metres_per_unit or 1.0)))
        if self._turn_gltf and _is_gltf(element):
            placed = placed @ frame(Z_UP_FROM["Y"])
        parts = [transform_part(placed, part) for part in _submesh(mesh, reading.scene.bodies[0].parts)]
        names = [name] if len(parts) == 1 else [f"{name}_{part.name}" for part in parts]
        return [replace(part, name=new) for part, new in zip(parts, names, strict=True)], reading.scene.surfaces

    def _path(self, filename: str) -> Path:
        if filename not in self._paths:
            self._paths[filename], as_named = locate(filename, self._folder, self._files)
            if not as_named:
                found = self._files.relative(self._paths[filename])
                message = f"There is no {filename}, so {found} is used."
                self.findings.append(
                    Finding("mesh_found_elsewhere", "info", message, "Check that it is the same mesh.")
                )
        return self._paths[filename]

    def _surface(self, material: Element | None) -> Surface | None:
        if material is not None and not len(material):
            material = self._materials.get(material.get("name"))
        if material is None or not len(material):
            return None
        filename = next(iter(material.xpath("texture/@filename[. != '']")), None)
        rgba = numbers(material.find("color"), "rgba", [1, 1, 1, 1])
        surface = display_surface(material.get("name") or "material", rgba)
        if filename is None:
            return surface
        places = tuple(dict.fromkeys(candidates(filename, self._folder, self._files)))
        return replace(surface, maps={"base_colour": Texture(posixpath.basename(filename), places)})

    def _settle_gltf_axis(self, robot: Element) -> None:
        """Drake turns glTF from Y up to Z up, and most other loaders do not. The other shapes show which was meant."""
        misfit = {}
        for turned in (False, True):
            self._turn_gltf = turned
            misfit[turned] = sum(map(self._gltf_misfit, robot.iterfind("link")))
        is_drake = "drake" in robot.nsmap or any(tag(element).startswith("drake:") for element in robot.iter("*"))
        self._turn_gltf = is_drake
        reason = "as Drake does" if is_drake else "as most URDF loaders do"
        if 2 * misfit[not is_drake] < misfit[is_drake]:
            self._turn_gltf = not is_drake
            reason = "because they then fit the links' other shapes"
        choice = "turned from Y up to Z up" if self._turn_gltf else "used without turning them to Z up"
        remedy = "If they lie on their side, add a quarter turn about X to their <origin>."
        self.findings.append(Finding("gltf_up_axis", "info", f"The glTF meshes are {choice}, {reason}.", remedy))

    def _gltf_misfit(self, link: Element) -> float:
        """How far the bounding box of a link's visuals is from that of its colliders."""
        sides = [[part for shape in link.iterfind(side) for part in self._read(shape)[0]] for side in _SIDES]
        return float(np.abs(_bounds(sides[0]) - _bounds(sides[1])).sum()) if all(sides) else 0.0


def _submesh(mesh: Element, parts: Sequence[Part]) -> Sequence[Part]:
    """SDFormat can pick one named part of a file, and move its middle to the origin."""
    if (name := mesh.get("submesh")) is None:
        return parts
    if not (chosen := [part for part in parts if part.name == name]):
        raise invalid(mesh, f"the mesh has no part {name}", suggestion(name, [part.name for part in parts]))
    shift = frame(position=-_bounds(chosen).mean(axis=0)) if mesh.get("centred") else np.eye(4)
    return [transform_part(shift, part) for part in chosen]


def _is_gltf(element: Element) -> bool:
    return any(name.strip().lower().endswith((".gltf", ".glb")) for name in element.xpath("geometry/mesh/@filename"))


def _bounds(parts: Iterable[Part]) -> Floats:
    points = np.vstack([part.mesh.vertices for part in parts])
    return np.array([points.min(axis=0), points.max(axis=0)])
