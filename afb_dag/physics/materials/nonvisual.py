"""The nonvisual branch: a claim per thermal, acoustic or electrical property, and what each sensor model needs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from afb_dag.model.bindings import bind_evidence
from afb_dag.model.claims import Claim
from afb_dag.model.files import Files
from afb_dag.model.plain import to_plain
from afb_dag.model.settings.materials import NonvisualProperties, NonvisualSettings, Property
from afb_dag.physics.materials.library import Material

UNITS = {
    "thermal_conductivity_w_m_k": "W/(m K)",
    "heat_capacity_j_kg_k": "J/(kg K)",
    "density_kg_m3": "kg/m³",
    "emissivity": "1",
    "acoustic_absorption": "1",
    "electrical_conductivity_s_m": "S/m",
    "relative_permittivity": "1",
}
_THERMAL = ("thermal_conductivity_w_m_k", "heat_capacity_j_kg_k", "density_kg_m3", "emissivity")
_ELECTRICAL = ("electrical_conductivity_s_m", "relative_permittivity")
SENSORS = ("thermal", "acoustic", "electrical")
MISSING = "missing"


@dataclass(frozen=True)
class Scope:
    """The item, a body or a part, with the properties stated for it. `key` is their place in item.yaml."""

    subject: str
    key: str
    material: Material
    properties: NonvisualProperties
    geometry_checksum: str


def state_claims(settings: NonvisualSettings, sensors: Collection[str], geometry_checksum: str) -> Iterator[Claim]:
    """The state and boundary conditions of each sensor model. They are declared, so review alone accepts them."""
    for sensor in SENSORS:
        key = f"{sensor}_state"
        if state := getattr(settings, key):
            values = to_plain(state)
            summary = ", ".join(f"{name} {value}" for name, value in values.items())
            yield Claim(
                "nonvisual", key, summary, "declared", values, geometry_checksum, optional=sensor not in sensors
            )
        elif sensor in sensors:
            yield _missing(key, f"`nonvisual.{key}`", geometry_checksum)


def property_claims(
    scope: Scope, settings: NonvisualSettings, sensors: Collection[str], item_files: Files
) -> Iterator[Claim]:
    """A claim for each stated property, and for each that a sensor needs: its prior, or else its absence."""
    needed = list(_needed(settings, sensors))
    given = dict(_given(scope.properties))
    for name in dict.fromkeys([*given, *needed]):
        key = name.partition("@")[0]
        subject = f"{scope.subject}/{name}"
        place = f"`{scope.key}.{key}`" + (f" at {name.partition('@')[2].replace('@', ', ')}" if "@" in name else "")
        if name in given:
            entry = given[name]
            source = "item.yaml"
        elif prior := scope.material.priors.get(name):
            entry = Property(value=prior.span, conditions="room temperature")
            source = prior.source
        else:
            yield _missing(subject, place, scope.geometry_checksum)
            continue
        low, value, high = entry.value
        values = to_plain(entry) | {"value": value, "range": [low, high], "unit": UNITS[key], "source": source}
        del values["evidence"], values["method"]
        unit = "" if UNITS[key] == "1" else f" {UNITS[key]}"
        yield Claim(
            "nonvisual",
            subject,
            f"{value:g} ({low:g} to {high:g}){unit}, {entry.confidence} confidence",
            entry.method if name in given else "material_prior",
            values,
            scope.geometry_checksum,
            bind_evidence(entry.evidence, item_files),
            _refusal(entry, place),
            optional=name not in needed,
        )


def _band(key: str, frequency_hz: float, incidence: str = "") -> str:
    return f"{key}@{frequency_hz:.12g}Hz" + (f"@{incidence}" if incidence else "")


def _given(properties: NonvisualProperties) -> Iterator[tuple[str, Property]]:
    for key in UNITS:
        stated = getattr(properties, key)
        if isinstance(stated, Property):
            yield key, stated
        elif stated:
            yield from ((_band(key, band.frequency_hz, getattr(band, "incidence", "")), band) for band in stated)


def _needed(settings: NonvisualSettings, sensors: Collection[str]) -> Iterator[str]:
    """The bands follow from the state, so none is asked for until the state is there."""
    if "thermal" in sensors:
        yield from _THERMAL
    if "acoustic" in sensors and (sound := settings.acoustic_state):
        yield from (_band("acoustic_absorption", hertz, sound.incidence) for hertz in sound.frequencies_hz)
    if "electrical" in sensors and (field := settings.electrical_state):
        yield from (_band(key, hertz) for key in _ELECTRICAL for hertz in field.frequencies_hz)


def _missing(subject: str, place: str, geometry_checksum: str) -> Claim:
    refusal = f"A task's sensor needs {place} in item.yaml."
    return Claim("nonvisual", subject, "not stated", MISSING, {}, geometry_checksum, refusal=refusal)


def _refusal(entry: Property, place: str) -> str:
    present = {
        "a `value` that is a range": entry.value[0] < entry.value[2],
        "`conditions`": entry.conditions,
        "a `method` other than estimated": entry.method != "estimated",
        "`evidence`": entry.evidence,
    }
    lacks = [name for name, there in present.items() if not there]
    return f"Give {place} {', '.join(lacks)}." if lacks else ""
