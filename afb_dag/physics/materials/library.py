"""The material library: ranges that serve as priors, each with an account of where it comes from."""

import csv
import difflib
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources

from afb_dag.model.errors import InputError
from afb_dag.model.settings.materials import MaterialDefinition

UNKNOWN = "unknown"
"""The material of an item that names none."""
PROPERTIES = tuple(name for name in MaterialDefinition.model_fields if name not in ("like", "source"))
_TABULATED = ("density_kg_m3", "thermal_conductivity_w_m_k", "heat_capacity_j_kg_k")
_ESTIMATE = "model-estimated from general engineering knowledge, not measured or checked against a publication"
_TABLE = (
    "nominal value from the row '{row}' of the building-material tables in ht/insulation.py "
    "(github.com/CalebBell/ht, commit 0c9af07), a transcription of DIN EN 12524 and ASHRAE data; range model-estimated"
)


@dataclass(frozen=True)
class Prior:
    """(low, nominal, high), and where they come from."""

    span: tuple[float, float, float]
    source: str


@dataclass(frozen=True)
class Material:
    """A material identity with its priors, by the keys of `MaterialDefinition`."""

    name: str
    priors: Mapping[str, Prior]

    def prior(self, key: str) -> Prior:
        """A density or a contact coefficient. Where this material has none, that of the unknown material."""
        return self.priors.get(key) or built_in()[UNKNOWN].priors[key]


def material_key(name: str) -> str:
    """A name as the library spells it: `Stainless steel` is `stainless_steel`."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


@functools.cache
def built_in() -> Mapping[str, Material]:
    """The built-in materials, by name and by alias."""
    materials: dict[str, Material] = {}
    table = resources.files("afb_dag.physics.materials").joinpath("library.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(table.splitlines()):
        priors = {}
        for key in filter(row.get, PROPERTIES):
            low, nominal, high = map(float, row[key].split())
            cited = row["table_row"] and key in _TABULATED
            priors[key] = Prior((low, nominal, high), _TABLE.format(row=row["table_row"]) if cited else _ESTIMATE)
        materials |= dict.fromkeys([row["name"], *row["aliases"].split()], Material(row["name"], priors))
    return materials


def find_material(name: str | None, custom: Mapping[str, MaterialDefinition]) -> Material:
    """The library's own definition of `name`, or else the built-in one."""
    key = material_key(name or UNKNOWN)
    definitions = {material_key(own): definition for own, definition in custom.items()}
    if key not in definitions:
        return _built_in(key, list(definitions))
    definition = definitions[key]
    base = _built_in(material_key(definition.like), []) if definition.like else built_in().get(key)
    given = {each: Prior(span, definition.source) for each in PROPERTIES if (span := getattr(definition, each))}
    return Material(key, {**(base.priors if base else {}), **given})


def _built_in(key: str, other_names: list[str]) -> Material:
    if key in built_in():
        return built_in()[key]
    names = sorted({material.name for material in built_in().values()}.union(other_names))
    nearest = difflib.get_close_matches(key, [*built_in(), *other_names], n=1)
    hint = f"Did you mean `{nearest[0]}`?" if nearest else f"The materials are {', '.join(names)}."
    raise InputError(
        "unknown_material",
        f"There is no material `{key}`.",
        f"{hint} You can define your own under `materials` in library.yaml.",
    )
