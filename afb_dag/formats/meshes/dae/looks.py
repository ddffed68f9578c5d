"""COLLADA's common-profile materials."""

from dataclasses import replace
from pathlib import Path

from afb_dag.formats.images import texture_at
from afb_dag.formats.meshes.dae.meshes import Ids, follow, lookup
from afb_dag.formats.meshes.mesh_xml import Element, text_numbers
from afb_dag.formats.meshes.mtl import DEFAULT_DIFFUSE, roughness_from_shininess
from afb_dag.model.files import Files
from afb_dag.model.look import MapKind, Surface, Texture, colour

SLOTS: dict[str, MapKind] = {"diffuse": "base_colour", "emission": "emissive", "bump": "normal"}


def read_material(ids: Ids, url: str, folder: Path, files: Files) -> Surface:
    material = lookup(ids, url, "material")
    name = material.get("name") or material.get("id", "")
    instance = material.find("{*}instance_effect")
    if instance is None:
        return Surface(name)
    effect = follow(ids, instance, "url", "effect")
    maps = {
        kind: _texture(ids, effect, slot.get("texture", ""), folder, files)
        for tag, kind in SLOTS.items()
        if (slot := effect.find(f".//{{*}}{tag}/{{*}}texture")) is not None
    }
    if "normal" in maps:
        maps["normal"] = replace(maps["normal"], may_be_heights=True)
    shininess = _values(effect, "shininess")
    return Surface(
        name,
        base_colour=colour(_values(effect, "diffuse") or [1.0 if "base_colour" in maps else DEFAULT_DIFFUSE]),
        opacity=_opacity(effect),
        roughness=roughness_from_shininess(shininess[0]) if shininess else 0.5,
        emissive=colour(_values(effect, "emission") or [float("emissive" in maps)]),
        maps=maps,
    )


def _values(effect: Element, tag: str) -> list[float]:
    found = [each for kind in ("color", "float") for each in effect.iterfind(f".//{{*}}{tag}/{{*}}{kind}")]
    return text_numbers(found[0]).tolist() if found else []


def _opacity(effect: Element) -> float:
    transparent = effect.find(".//{*}transparent")
    factor = [*_values(effect, "transparency"), 1.0][0]
    rgba = _values(effect, "transparent")
    if transparent is None or len(rgba) < 4:
        return 1.0
    mode = transparent.get("opaque", "A_ONE")
    amount = factor * (rgba[3] if mode.startswith("A") else sum(rgba[:3]) / 3)
    # Old exporters invert the factor, and nobody means a model to be invisible.
    return (amount if mode.endswith("ONE") else 1 - amount) or 1.0


def _texture(ids: Ids, effect: Element, name: str, folder: Path, files: Files) -> Texture:
    """A slot names a sampler, which names a surface, which names the image. Exporters skip any of these steps."""
    parameters = {each.get("sid"): each for each in effect.iter("{*}newparam")}
    while name in parameters:
        links = parameters.pop(name).iter("{*}source", "{*}init_from", "{*}instance_image")
        name = next((link.get("url") or (link.text or "").strip() for link in links), "")
    written = "".join(text for each in lookup(ids, name, "image").iter("{*}init_from") for text in each.itertext())
    return texture_at(written, folder, files)
