"""STEP, tessellated by Open CASCADE."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from afb_dag.formats.conversion import transform_part
from afb_dag.formats.faults import hidden, malformed, no_surface, perhaps_incomplete, truncated
from afb_dag.formats.limits import check_depth, read_bytes
from afb_dag.formats.meshes.assembly import place
from afb_dag.formats.meshes.gltf.data import Gltf
from afb_dag.formats.meshes.gltf.reader import gltf_scene, walk_nodes
from afb_dag.formats.meshes.parts import rigid_scene
from afb_dag.formats.meshes.step.entities import StepFile
from afb_dag.formats.meshes.words import utf8
from afb_dag.geometry.frames import frame
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface
from afb_dag.model.scene import Part, Reading
from afb_dag.model.text import decode

CHORD_ERROR = 0.001
"""The largest gap between a face or edge and its triangles, as a share of its size."""
ANGLE_RAD = 0.5
HEADER_LENGTH = 1000
PAINT_ROUGHNESS = 0.5
"""A STEP colour is paint, but glTF's default finish is rough metal."""
_MARKER = "external-"


def read_step(path: Path, files: Files) -> Reading:
    """Coordinates come back in the file's own unit, so that `unit` overrides it as it does any other format's."""
    assembly = _Assembly(files)
    parts, metres = assembly.read(path)
    if not parts:
        raise no_surface()
    # Open CASCADE always returns metres, and takes a file without a unit for millimetres.
    stored_from_metres = frame(np.eye(3) / (metres or 1e-3))
    stored = (transform_part(stored_from_metres, part) for part in parts)
    surfaces = (replace(surface, metallic=0.0, roughness=PAINT_ROUGHNESS) for surface in assembly.surfaces)
    return Reading(rigid_scene(stored, surfaces, dict.fromkeys(assembly.findings)), metres)


def external_paths(path: Path, files: Files) -> list[Path]:
    """The files that an assembly refers to, as far as they exist."""
    text = decode(read_bytes(path))
    names = StepFile(text).external_files().values() if "DOCUMENT" in text else ()
    return [found for name in names if (found := _find(name, path, files))]


class _Assembly:
    """Reads a file and those that it refers to, each once."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._parts: dict[Path, list[Part]] = {}
        self.surfaces: list[Surface] = []
        self.findings: list[Finding] = []

    def read(self, path: Path, depth: int = 0) -> tuple[list[Part], float | None]:
        """The parts in metres, and the file's unit."""
        check_depth(depth)
        step = _open(path)
        externals = step.external_files()
        invisible = step.hidden_items()
        glb, errors = _tessellate(step.prepared(invisible, {number: f"{_MARKER}{number}" for number in externals}))
        gltf = Gltf(glb, path.parent, self._files)
        meshes = gltf.root.get("meshes", [])
        self._note_losses(step.face_count(invisible), sum(len(mesh["primitives"]) for mesh in meshes), errors)
        self.findings += [hidden("solids")] if invisible else []
        instances = [(part.name, part, np.eye(4)) for part in (self._own_parts(glb, path) if meshes else ())]
        for index, pose in walk_nodes(gltf, gltf.entry("scenes", 0).get("nodes", [])):
            node = gltf.entry("nodes", index)
            if node.get("name", "").startswith(_MARKER) and not {"mesh", "children"} & node.keys():
                name = externals[int(node["name"].removeprefix(_MARKER))]
                instances += [(part.name, part, pose) for part in self._external(name, path, depth)]
        return place(instances), step.length_unit()

    def _own_parts(self, glb: bytes, path: Path) -> list[Part]:
        scene = gltf_scene(glb, path.parent, self._files)
        first = len(self.surfaces)
        self.surfaces += scene.surfaces
        return [_with_surfaces_from(first, part) for part in scene.bodies[0].parts]

    def _external(self, name: str, owner: Path, depth: int) -> list[Part]:
        path = _find(name, owner, self._files) or self._files.require(name)
        if path not in self._parts:
            self._parts[path] = self.read(path, depth + 1)[0]
        return self._parts[path]

    def _note_losses(self, listed: int, meshed: int, errors: list[str]) -> None:
        """Open CASCADE skips a face that it cannot build, mostly without a word."""
        if meshed < listed:
            self.findings.append(perhaps_incomplete(f"Only {meshed:,} of the file's {listed:,} faces can be read."))
        elif errors:
            self.findings.append(perhaps_incomplete(f"Open CASCADE skipped a damaged part of the file: {errors[0]}."))


def _with_surfaces_from(first: int, part: Part) -> Part:
    if part.face_surfaces is None:
        return part
    return replace(part, face_surfaces=np.where(part.face_surfaces < 0, -1, part.face_surfaces + first))


def _find(name: str, owner: Path, files: Files) -> Path | None:
    """Some writers give a path on their own machine, and the file then lies beside the assembly."""
    folder = files.relative(owner.parent)
    name = name.replace("\\", "/")
    spellings = [posixpath.basename(name)] if posixpath.isabs(name) else [name, posixpath.basename(name)]
    return next((found for each in spellings if (found := files.find(posixpath.join(folder, each)))), None)


def _open(path: Path) -> StepFile:
    text = utf8(read_bytes(path)).decode()
    if "ISO-10303-21" not in text[:HEADER_LENGTH]:
        raise malformed("The file is not STEP: it does not start with `ISO-10303-21`.")
    if "END-ISO-10303-21" not in text:
        raise truncated("it lacks the closing `END-ISO-10303-21`")
    return StepFile(text)


def _tessellate(data: bytes) -> tuple[bytes, list[str]]:
    """A GLB with a primitive for each face, and Open CASCADE's complaints."""
    import cascadio

    with _captured_output() as log:
        glb = cascadio.load(
            data,
            tol_linear=CHORD_ERROR,
            tol_angular=ANGLE_RAD,
            tol_relative=True,
            merge_primitives=False,
            use_parallel=False,
        )
        log.seek(0)
        errors = re.findall(r"ERR\w*\W+(.*?)[\s*]*$", log.read().decode(errors="replace"), re.MULTILINE)
    if not glb:
        raise malformed(f"Open CASCADE cannot read the file: {errors[0]}.") if errors else no_surface()
    return glb, errors


@contextmanager
def _captured_output() -> Iterator[IO[bytes]]:
    """Open CASCADE prints its complaints from C++, where they would spoil `--json`."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with TemporaryFile() as log:
        try:
            for stream in saved:
                os.dup2(log.fileno(), stream)
            yield log
        finally:
            for stream, copy in saved.items():
                os.dup2(copy, stream)
                os.close(copy)
