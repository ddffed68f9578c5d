"""The material library: ranges that serve as priors, each with an account of where it comes from."""

import csv
import functools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from importlib import resources

from afb_dag.model.errors import InputError
from afb_dag.model.names import suggestion
from afb_dag.model.settings.materials import MaterialDefinition

UNKNOWN = "unknown"
"""The material of an item that names none."""
PROPERTIES = tuple(name for name in MaterialDefinition.model_fields if name not in ("like", "source"))
_TABULATED = ("density_kg_m3", "thermal_conductivity_w_m_k", "heat_capacity_j_kg_k")
MODEL_ESTIMATE = "model-estimated from general engineering knowledge, not measured or checked against a publication"
_TABLE = (
    "nominal value from the row '{row}' of the building-material tables in ht/insulation.py "
    "(github.com/CalebBell/ht, commit 0c9af07), a transcription of DIN EN 12524 and ASHRAE data; range model-estimated"
)


@dataclass(frozen=True)
class Prior:
    """(low, nominal, high), and where they come from."""

    span: tuple[float, float, float]
    source: str
    is_built_in: bool = False


@dataclass(frozen=True)
class Material:
    """A material identity with its priors, by the keys of `MaterialDefinition`.

    `synonyms` are its name and the other words for it. A kind of it, as `oak` is of `hardwood`, is not among them.
    """

    name: str
    priors: Mapping[str, Prior]
    synonyms: tuple[str, ...] = ()

    def prior(self, key: str) -> Prior:
        """A density or a contact coefficient. Where this material has none, that of the unknown material."""
        return self.priors.get(key) or built_in()[UNKNOWN].priors[key]


def material_key(name: str) -> str:
    """A name as the library spells it: `Stainless steel` is `stainless_steel`."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


@functools.cache
def built_in() -> Mapping[str, Material]:
    """The built-in materials, by name, by alias and by kind."""
    materials: dict[str, Material] = {}
    table = resources.files("afb_dag.physics.materials").joinpath("library.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(table.splitlines()):
        priors = {}
        for key in filter(row.get, PROPERTIES):
            low, nominal, high = map(float, row[key].split())
            cited = row["table_row"] and key in _TABULATED
            priors[key] = Prior(
                (low, nominal, high), _TABLE.format(row=row["table_row"]) if cited else MODEL_ESTIMATE, True
            )
        synonyms = (row["name"], *row["aliases"].split())
        materials |= dict.fromkeys([*synonyms, *row["kinds"].split()], Material(row["name"], priors, synonyms))
    return materials


def definition_name(name: str, defined: Collection[str]) -> str | None:
    """Which of a library's own materials a name means: one of that name, or else one that redefines its built-in."""
    by_key = {material_key(own): own for own in defined}
    key = material_key(name)
    synonyms = built_in()[key].synonyms if key in built_in() else ()
    return next((by_key[each] for each in (key, *synonyms) if each in by_key), None)


def definitions_used(names: Iterable[str], custom: Mapping[str, MaterialDefinition]) -> dict[str, MaterialDefinition]:
    """Those of a library's own materials that these names rest on, through `like` too."""
    used = {own for name in (UNKNOWN, *names) for own in _lineage(name, custom)}
    return {own: definition for own, definition in custom.items() if own in used}


def find_material(name: str | None, custom: Mapping[str, MaterialDefinition]) -> Material:
    """The library's own definition of `name`, or else the built-in one."""
    lineage = _lineage(name or UNKNOWN, custom)
    if not lineage:
        return _built_in(material_key(name or UNKNOWN), [material_key(own) for own in custom])
    like = custom[lineage[-1]].like
    base = _built_in(material_key(like), []) if like else built_in().get(material_key(lineage[-1]))
    priors = dict(base.priors) if base else {}
    for definition in (custom[own] for own in reversed(lineage)):
        priors |= {key: Prior(span, definition.source) for key in PROPERTIES if (span := getattr(definition, key))}
    return Material(material_key(lineage[0]), priors)


def _lineage(name: str, custom: Mapping[str, MaterialDefinition]) -> list[str]:
    """The definition that a name means, then each one that the last is `like`."""
    lineage: list[str] = []
    while own := definition_name(name, custom.keys() - lineage):
        lineage.append(own)
        name = custom[own].like or own
    return lineage


def _built_in(key: str, other_names: list[str]) -> Material:
    if key in built_in():
        return built_in()[key]
    names = sorted({material.name for material in built_in().values()}.union(other_names))
    hint = suggestion(key, names)
    raise InputError(
        "unknown_material",
        f"There is no material `{key}`.",
        f"{hint} You can define your own under `materials` in library.yaml.",
    )
