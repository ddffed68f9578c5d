"""OBJ's material libraries, as metallic-roughness surfaces."""

import math
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from afb_dag.formats.faults import left_out
from afb_dag.formats.images import rebase_maps, texture_at
from afb_dag.formats.limits import read_bytes
from afb_dag.formats.meshes.words import uncommented
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Surface, Texture, colour
from afb_dag.model.text import decode

Statements = Mapping[str, str]
MAPS: dict[str, tuple[MapKind, str]] = {
    "map_kd": ("base_colour", "rgb"),
    "bump": ("normal", "rgb"),
    "map_bump": ("normal", "rgb"),
    "norm": ("normal", "rgb"),
    "map_pr": ("roughness", "r"),
    "map_pm": ("metallic", "r"),
    "map_ao": ("occlusion", "r"),
    "map_ke": ("emissive", "rgb"),
    "map_d": ("opacity", "a"),
}
OPTION = re.compile(
    r"-(s|o|t|mm|bm|boost|texres)((?:\s+[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?=\s)){1,3})\s+"
    r"|-(blendu|blendv|cc|clamp|imfchan|type)\s+(\S+)\s+"
)
DEFAULT_DIFFUSE = 0.8
"""The grey that the MTL format gives a material with no colour."""


def read_surfaces(
    libraries: Sequence[str], names: Sequence[str], folder: Path, files: Files, findings: list[Finding]
) -> tuple[list[Surface], list[Floats]]:
    """A surface and a UV transform for each name. With no names, a sole material is taken to cover everything."""
    defined: dict[str, tuple[Statements, Path]] = {}
    before = len(findings)
    for written in dict.fromkeys(libraries):
        try:
            for path in _locate(written, folder, files):
                defined |= {name: (lines, path.parent) for name, lines in _parse(decode(read_bytes(path))).items()}
        except InputError as error:
            message = f"The material library {written} was not read, so its colours are lost. {error.finding.message}"
            findings.append(Finding("material_missing", "warning", message, error.finding.remedy))
    if not names and len(defined) == 1:
        names = list(defined)
    if len(findings) == before and defined and (unknown := [name for name in names if name not in defined]):
        message = f"The material library does not define {', '.join(unknown[:10])}, so a plain grey is used."
        findings.append(Finding("material_missing", "warning", message, "Add it to the .mtl file."))
    read = [_surface(name, *defined.get(name, ({}, folder)), files, findings) for name in names]
    return [surface for surface, _ in read], [transform for _, transform in read]


def roughness_from_shininess(exponent: float) -> float:
    """The roughness whose highlight is as wide as Blinn-Phong's with this exponent."""
    return float((2 / (max(exponent, 0.0) + 2)) ** (1 / 4))


def _locate(written: str, folder: Path, files: Files) -> list[Path]:
    """The line is one name, which may hold spaces or be a path on its author's machine, or else several names."""
    name = written.strip('"').replace("\\", "/")
    base = files.relative(folder)
    for spelling in (posixpath.basename(name), name) if posixpath.isabs(name) else (name, posixpath.basename(name)):
        if spelling and (path := files.find(posixpath.normpath(posixpath.join(base, spelling)))):
            return [path]
    several = name.split() if name.lower().count(".mtl") > 1 else [name]
    return [files.require(posixpath.normpath(posixpath.join(base, each))) for each in several if each]


def _parse(text: str) -> dict[str, dict[str, str]]:
    materials: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for line in text.splitlines():
        keyword, rest, *_ = (*uncommented(line).split(maxsplit=1), "", "")
        if keyword.lower() == "newmtl":
            current = materials[rest] = {}
        elif rest:
            current[keyword.lower()] = rest
    return materials


def _surface(
    name: str, lines: Statements, folder: Path, files: Files, findings: list[Finding]
) -> tuple[Surface, Floats]:
    def numbers(keyword: str, default: float) -> list[float]:
        try:
            values = [float(word) for word in lines.get(keyword, "").split("#")[0].split()]
        except ValueError:
            values = [math.nan]
        if all(map(math.isfinite, values)):
            return values or [default]
        findings.append(left_out(f"`{keyword} {lines[keyword]}` in the material {name}, which is not a number"))
        return [default]

    found = {kind: _map(lines[key], channels, folder, files) for key, (kind, channels) in MAPS.items() if key in lines}
    maps, transform = rebase_maps(found, findings)
    if "normal" in maps and "norm" not in lines:
        maps["normal"] = replace(maps["normal"], may_be_heights=True)
    # Exporters write any Kd beside a map, black included, and viewers show the map alone.
    lines = {key: text for key, text in lines.items() if MAPS.get(f"map_{key}", ("",))[0] not in maps}
    # Some exporters write Tr for opacity, and nobody means a model to be invisible.
    opacity = numbers("d", 1 - numbers("tr", 0.0)[0])[0] or 1.0
    shiny = roughness_from_shininess(numbers("ns", 0.0)[0]) if "ns" in lines else 0.5
    surface = Surface(
        name,
        base_colour=colour(np.clip(numbers("kd", 1.0 if "base_colour" in maps else DEFAULT_DIFFUSE), 0, 1)),
        opacity=1.0 if "opacity" in maps else opacity,
        roughness=numbers("pr", 1.0 if "roughness" in maps else shiny)[0],
        metallic=numbers("pm", float("metallic" in maps))[0],
        emissive=colour(numbers("ke", float("emissive" in maps))),
        maps=maps,
    )
    return surface, transform


def _map(text: str, channels: str, folder: Path, files: Files) -> tuple[Texture, Floats]:
    options = {}
    while option := OPTION.match(text):
        options[option[1] or option[3]] = (option[2] or option[4]).split()
        text = text[option.end() :]
    su, sv = map(float, [*options.get("s", ["1"]), "1"][:2])
    u, v = map(float, [*options.get("o", ["0"]), "0"][:2])
    if len(channels) == 1:
        channels = {"r": "r", "g": "g", "b": "b", "m": "a"}.get(options.get("imfchan", [""])[0], channels)
    texture = texture_at(text, folder, files, channels)
    if options.get("clamp") == ["on"]:
        texture = replace(texture, wrap=("clamp", "clamp"))
    return texture, np.array([[su, 0.0, u], [0.0, sv, v], [0.0, 0.0, 1.0]])
