"""STEP, tessellated by Open CASCADE."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from afb_dag.formats.conversion import transform_part
from afb_dag.formats.faults import malformed, no_surface, truncated
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.gltf.reader import gltf_scene
from afb_dag.formats.meshes.parts import rigid_scene
from afb_dag.formats.meshes.words import utf8
from afb_dag.geometry.frames import frame
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Reading

CHORD_ERROR = 0.001
"""The largest gap between a face or edge and its triangles, as a share of its size."""
ANGLE_RAD = 0.5
PREFIXES = {b"": 1.0, b"KILO": 1e3, b"DECI": 0.1, b"CENTI": 0.01, b"MILLI": 1e-3, b"MICRO": 1e-6, b"NANO": 1e-9}


def read_step(path: Path, files: Files) -> Reading:
    """Coordinates come back in the file's own unit, so that `unit` overrides it as it does any other format's."""
    data = utf8(read_bytes(path))
    if b"ISO-10303-21" not in data[:1000]:
        raise malformed("The file is not STEP: it does not start with `ISO-10303-21`.")
    if b"END-ISO-10303-21" not in data:
        raise truncated("it lacks the closing `END-ISO-10303-21`")
    import cascadio

    with _captured_output() as log:
        glb = cascadio.load(data, tol_linear=CHORD_ERROR, tol_angular=ANGLE_RAD, tol_relative=True, use_parallel=False)
        log.seek(0)
        errors = re.findall(r"ERR\w*\W+(.*?)[\s*]*$", log.read().decode(errors="replace"), re.MULTILINE)
    if not glb:
        raise malformed(f"Open CASCADE cannot read the file: {errors[0]}.") if errors else no_surface()
    scene = gltf_scene(glb, path.parent, files)
    metres = _length_unit(data)
    # Open CASCADE always returns metres, and takes a file without a unit for millimetres.
    stored_from_metres = frame(np.eye(3) / (metres or 1e-3))
    parts = (transform_part(stored_from_metres, part) for part in scene.bodies[0].parts)
    # A STEP colour is paint, but glTF's default finish is rough metal.
    surfaces = (replace(surface, metallic=0.0, roughness=0.5) for surface in scene.surfaces)
    findings = [
        Finding("source_content_ignored", "warning", f"Open CASCADE skipped a damaged part of the file: {error}.")
        for error in errors[:1]
    ]
    return Reading(rigid_scene(parts, surfaces, findings), metres)


def _length_unit(data: bytes) -> float | None:
    """The length unit of the first geometric context, in metres."""

    def entity(number: bytes) -> bytes:
        found = re.search(rb"#%b\s*=([^;]*);" % number, data)
        return re.sub(rb"\s", b"", found[1]) if found else b""

    def metres(unit: bytes, depth: int = 0) -> float | None:
        if si := re.search(rb"SI_UNIT\((?:\$|\.(\w+)\.),\.METRE\.", unit):
            return PREFIXES.get(si[1] or b"")
        based = re.search(rb"CONVERSION_BASED_UNIT\('[^']*',#(\d+)", unit)
        if based is None:
            return None
        measure = re.search(rb"MEASURE\((\d+\.?\d*(?:E[-+]?\d+)?)\),#(\d+)", entity(based[1]), re.IGNORECASE)
        base = metres(entity(measure[2]), depth + 1) if measure and depth < 4 else None
        return float(measure[1]) * base if measure and base else None

    context = re.search(rb"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(\s*\(([^)]*)", data)
    units = map(entity, re.findall(rb"#(\d+)", context[1] if context else b""))
    return next((metres(unit) for unit in units if b"LENGTH_UNIT" in unit), None)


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
