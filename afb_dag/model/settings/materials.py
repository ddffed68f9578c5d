"""Settings for the contact and nonvisual branches of materials, and for additions to the material library."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from afb_dag.model.settings.base import AnyCase, MaterialName, NonNegative, Positive, Settings
from afb_dag.model.settings.review import AnyWords, Names

Method = Annotated[Literal["measured", "manufacturer_specification", "literature", "estimated"], AnyWords]
Incidence = Annotated[Literal["normal", "random"], AnyCase]
Fraction = Annotated[float, Field(ge=0, le=1)]


def _three(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return (value,) * 3
    if len(value) not in (2, 3) or not all(isinstance(entry, int | float) for entry in value):
        raise ValueError("give a number, [low, high] or [low, nominal, high]")
    return value if len(value) == 3 else (value[0], float(f"{(value[0] + value[1]) / 2:.12g}"), value[1])


def _ordered(span: tuple[float, float, float]) -> tuple[float, float, float]:
    if sorted(span) != list(span):
        raise ValueError("a range goes from low to high")
    return span


Span = Annotated[tuple[NonNegative, NonNegative, NonNegative], BeforeValidator(_three), AfterValidator(_ordered)]
"""(low, nominal, high). Users may give one number, or only the ends, whose middle is then nominal."""
PositiveSpan = Annotated[tuple[Positive, Positive, Positive], BeforeValidator(_three), AfterValidator(_ordered)]
FractionSpan = Annotated[tuple[Fraction, Fraction, Fraction], BeforeValidator(_three), AfterValidator(_ordered)]


class ContactSettings(Settings):
    """Coefficients for one pairing. Each is a number, [low, high] or [low, nominal, high]."""

    static_friction: Span | None = None
    """The ratio of tangential to normal force at which sliding starts."""
    dynamic_friction: Span | None = None
    """The same ratio while sliding."""
    restitution: FractionSpan | None = None
    """The ratio of rebound speed to impact speed."""
    against: str = "a smooth, rigid worktop"
    """The other surface of the pairing."""
    condition: str = "dry, clean, room temperature"
    """The state of the two surfaces."""
    model: str = "Coulomb friction, Newton restitution"
    """The contact model that the coefficients belong to."""
    method: Method | None = None
    """How the stated values were obtained."""
    evidence: Names = ()
    """Files that record it, relative to the item's folder."""


class Property(Settings):
    """One nonvisual property, in the unit that its key names. A bare number or range is `value`."""

    value: Span
    """A number, [low, high] or [low, nominal, high]."""
    distribution: Annotated[Literal["triangular", "uniform"], AnyCase] = "triangular"
    """How the value is spread over its range."""
    conditions: str = ""
    """The temperature, moisture, coating and so on at which it holds."""
    method: Method = "estimated"
    """How it was obtained. An estimate cannot be approved."""
    confidence: Annotated[Literal["low", "medium", "high"], AnyCase] = "low"
    """How far it can be trusted for this object."""
    evidence: Names = ()
    """Files that record it, relative to the item's folder."""

    @model_validator(mode="before")
    @classmethod
    def _from_value(cls, value: Any) -> Any:
        return {"value": value} if isinstance(value, int | float | list | tuple) else value


class Band(Property):
    """A property at one frequency."""

    frequency_hz: NonNegative
    """The centre of the band; 0 is direct current."""


class AbsorptionBand(Band):
    """The share of sound energy that is absorbed."""

    incidence: Incidence
    """Whether the sound arrives along the normal or from all sides."""


class ThermalState(Settings):
    """The initial state and the boundary conditions of heat conduction."""

    temperature_k: Positive
    """The item's initial temperature."""
    heat_source_w_m3: float = 0.0
    """The heat made inside it."""
    ambient_temperature_k: Positive
    """The temperature of the surroundings."""
    convection_w_m2_k: NonNegative
    """The heat transfer coefficient at the surface; 0 is insulated."""


class AcousticState(Settings):
    """What the acoustic model assumes."""

    frequencies_hz: Annotated[tuple[Positive, ...], Field(min_length=1)]
    """The bands that the sensor uses."""
    incidence: Incidence
    """How the sound arrives."""
    medium: str
    """What carries the sound, and its state."""
    backing: str
    """What lies behind the surface."""


class ElectricalState(Settings):
    """The excitation and the boundary conditions of the electrical model."""

    frequencies_hz: Annotated[tuple[NonNegative, ...], Field(min_length=1)]
    """The frequencies that the sensor uses; 0 is direct current."""
    excitation_v: float
    """The amplitude of the applied voltage."""
    boundary: Annotated[Literal["grounded", "floating"], AnyCase]
    """Whether the item is connected to ground."""


class NonvisualProperties(Settings):
    """What thermal, acoustic and electrical sensor models need to know of a material."""

    thermal_conductivity_w_m_k: Property | None = None
    heat_capacity_j_kg_k: Property | None = None
    density_kg_m3: Property | None = None
    """The material's own density, which for a hollow item is not its mass over its volume."""
    emissivity: Property | None = None
    acoustic_absorption: tuple[AbsorptionBand, ...] = ()
    electrical_conductivity_s_m: tuple[Band, ...] = ()
    relative_permittivity: tuple[Band, ...] = ()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if any(entry and entry.value[2] > 1 for entry in (self.emissivity, *self.acoustic_absorption)):
            raise ValueError("`emissivity` and `acoustic_absorption` lie between 0 and 1")
        for name in ("thermal_conductivity_w_m_k", "heat_capacity_j_kg_k", "density_kg_m3"):
            if getattr(self, name) and getattr(self, name).value[0] == 0:
                raise ValueError(f"`{name}` must be above 0")
        for name in ("acoustic_absorption", "electrical_conductivity_s_m", "relative_permittivity"):
            bands = [(band.frequency_hz, getattr(band, "incidence", "")) for band in getattr(self, name)]
            if len(set(bands)) < len(bands):
                raise ValueError(f"`{name}` gives one band twice")
        return self


class NonvisualSettings(NonvisualProperties):
    """An item's nonvisual properties, and the state in which its sensors meet it."""

    thermal_state: ThermalState | None = None
    acoustic_state: AcousticState | None = None
    electrical_state: ElectricalState | None = None


class PartSettings(Settings):
    """The material of one named part."""

    material: MaterialName | None = None
    """Replaces the material of the part's body."""
    contact: ContactSettings | None = None
    """Replaces the contact values of the part's body."""
    nonvisual: NonvisualProperties | None = None
    """Replaces the item's nonvisual properties."""


class MaterialDefinition(Settings):
    """Priors for one material. Each is a number, [low, high] or [low, nominal, high]."""

    like: MaterialName | None = None
    """A built-in material that supplies what is not given here. By default, the one of the same name."""
    source: str = "library.yaml, which names no source"
    """Where the values come from."""
    density_kg_m3: PositiveSpan | None = None
    static_friction: Span | None = None
    dynamic_friction: Span | None = None
    restitution: FractionSpan | None = None
    thermal_conductivity_w_m_k: PositiveSpan | None = None
    heat_capacity_j_kg_k: PositiveSpan | None = None
    emissivity: FractionSpan | None = None
