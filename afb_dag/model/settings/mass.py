"""Settings for mass properties. Points and tensors are in the item's frame, before `scale` and `origin`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from afb_dag.model.settings.base import AnyCase, MaterialName, NonNegative, Positive, Settings, Vector
from afb_dag.model.settings.review import AnyWords, Names

MassMethod = Annotated[
    Literal["measured", "manufacturer_specification", "computed_from_measured_density", "estimated"], AnyWords
]
Sides = tuple[Positive, Positive, Positive]


def _matrix(value: Any) -> Any:
    if not isinstance(value, list | tuple) or any(isinstance(entry, list | tuple) for entry in value):
        return value
    if len(value) not in (3, 6):
        raise ValueError("give three rows, or [xx, yy, zz], or [xx, yy, zz, xy, xz, yz]")
    xx, yy, zz, xy, xz, yz = (*value, 0.0, 0.0, 0.0)[:6]
    return ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz))


Tensor = Annotated[tuple[Vector, Vector, Vector], BeforeValidator(_matrix)]


class Amount(Settings):
    """How much matter there is. An uncertainty is the half width of the interval that holds the true value."""

    kg: Positive | None = None
    """The mass."""
    uncertainty_kg: NonNegative | None = None
    """The mass lies within this of `kg`."""
    density_kg_m3: Positive | None = None
    """The density, in place of `kg`."""
    uncertainty_kg_m3: NonNegative | None = None
    """The density lies within this of `density_kg_m3`."""

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        self._at_most_one("kg", "density_kg_m3")
        for name, spread_name in (("kg", "uncertainty_kg"), ("density_kg_m3", "uncertainty_kg_m3")):
            if (getattr(self, spread_name) or 0.0) >= (getattr(self, name) or float("inf")):
                raise ValueError(f"`{spread_name}` must be smaller than `{name}`; both have the same unit")
        return self

    def _at_most_one(self, *names: str) -> None:
        given = [f"`{name}`" for name in names if getattr(self, name) not in (None, (), {}, False)]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")

    def _needs(self, name: str, other: str) -> None:
        if getattr(self, name) is not None and getattr(self, other) is None:
            raise ValueError(f"`{name}` needs `{other}`")


class Placed(Amount):
    """An amount whose centre, and perhaps inertia, is known."""

    centre_m: Vector | None = None
    """The centre of mass."""
    uncertainty_centre_m: NonNegative | None = None
    """Each coordinate of the centre lies within this of `centre_m`."""
    inertia_kg_m2: Tensor | None = None
    """The tensor about `centre_m`: three rows, [xx, yy, zz] or [xx, yy, zz, xy, xz, yz], with xy = -∫xy dm."""
    uncertainty_inertia_kg_m2: NonNegative | None = None
    """The largest moment lies within this of the stated one."""
    rpy_deg: Vector | None = None
    """The axes of the tensor or shape, as turns about the item's fixed X, then Y, then Z."""

    @model_validator(mode="after")
    def _complete_tensor(self) -> Self:
        self._needs("uncertainty_centre_m", "centre_m")
        self._needs("uncertainty_inertia_kg_m2", "inertia_kg_m2")
        self._needs("inertia_kg_m2", "centre_m")
        self._needs("inertia_kg_m2", "kg")
        return self


class Bounds(Settings):
    """A box along the item's axes."""

    min_m: Vector
    max_m: Vector

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(low >= high for low, high in zip(self.min_m, self.max_m, strict=True)):
            raise ValueError("each coordinate of `min_m` must be below that of `max_m`")
        return self


class Component(Placed):
    """A share of the solid (`parts`, `within`, or else the rest of it), or an unrendered insert at `centre_m`."""

    material: MaterialName | None = None
    """Proposes the density, where neither `kg` nor `density_kg_m3` is known."""
    parts: Names = ()
    """The named parts of the source that it fills; `*` matches any text. By default, the part of its own name."""
    within: Bounds | None = None
    """It fills the solid inside this box."""
    box_m: Sides | None = None
    """The sides of an insert that is a box."""
    radius_m: Positive | None = None
    """The radius of an insert that is a ball, or with `length_m` a cylinder along its Z."""
    length_m: Positive | None = None
    """The length of an insert that is a cylinder."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        self._at_most_one("parts", "within", "centre_m")
        self._at_most_one("box_m", "radius_m", "inertia_kg_m2")
        self._needs("length_m", "radius_m")
        for name in ("box_m", "radius_m", "rpy_deg"):
            self._needs(name, "centre_m")
        if self.centre_m is not None and self.box_m is None and self.radius_m is None and self.kg is None:
            raise ValueError("an insert needs `kg`, or a shape (`box_m` or `radius_m`) for its density to fill")
        return self


class MassSettings(Placed):
    """The mass of an item or a body. A bare number is `kg`."""

    method: MassMethod | None = None
    """How the values were obtained. Only the first three can be approved."""
    evidence: Names = ()
    """Files that record it, relative to the item's folder."""
    distribution: Annotated[Literal["uniform", "shell"], AnyCase] | None = None
    """How the matter fills the solid. By default `shell` where `wall_mm` is given, and otherwise `uniform`."""
    wall_mm: Positive | None = None
    """The thickness of the shell."""
    components: dict[str, Component] = {}
    """Pieces of different density, by name. `kg` is then the total, and `density_kg_m3` that of the rest."""
    from_source: bool = False
    """Vouch for the source file's own values, with this `method` and `evidence`."""
    uncertainty_percent: Annotated[float, Field(ge=0, lt=100)] | None = None
    """The uncertainty of the source's masses, with `from_source`."""

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, value: Any) -> Any:
        return {"kg": value} if isinstance(value, int | float | str) and not isinstance(value, bool) else value

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        self._at_most_one("centre_m", "components")
        self._at_most_one("inertia_kg_m2", "wall_mm")
        self._needs("rpy_deg", "inertia_kg_m2")
        for name in ("kg", "density_kg_m3", "centre_m", "wall_mm", "components"):
            self._at_most_one("from_source", name)
        if self.distribution is not None and (self.distribution == "shell") != (self.wall_mm is not None):
            raise ValueError("`distribution: shell` and `wall_mm` go together")
        if self.uncertainty_percent is not None and not self.from_source:
            raise ValueError("`uncertainty_percent` goes with `from_source: true`; otherwise use `uncertainty_kg`")
        return self


class Fill(Amount):
    """Contents that fill the upright item's cavity to a level."""

    level_m: float
    """The Z coordinate of the contents' surface."""
    state: Annotated[Literal["liquid", "loose", "fixed"], AnyCase] = "liquid"
    """Contents that can move exclude the claim about dynamics."""
    material: MaterialName | None = None
    """Proposes the density, where neither `kg` nor `density_kg_m3` is known."""

    @model_validator(mode="after")
    def _some_amount(self) -> Self:
        if self.kg is None and self.density_kg_m3 is None and self.material is None:
            raise ValueError("a fill needs `kg`, `density_kg_m3` or `material`")
        return self


class Configuration(Settings):
    """What is added to the item as `mass` states it. With nothing added, it is the empty item."""

    body: str | None = None
    """The body that holds the contents. Needed where there is more than one."""
    inserts: dict[str, Component] = {}
    """Fixed contents, by name."""
    fill: Fill | None = None
    """Contents up to a level."""
    method: MassMethod | None = None
    """How the contents' values were obtained."""
    evidence: Names = ()
    """Files that record it, relative to the item's folder."""

    @model_validator(mode="before")
    @classmethod
    def _from_nothing(cls, value: Any) -> Any:
        return {} if value is None else value

    @model_validator(mode="after")
    def _placed_inserts(self) -> Self:
        for name, insert in self.inserts.items():
            if insert.centre_m is None:
                raise ValueError(f"the insert `{name}` needs `centre_m`")
        return self


class MassLimits(Settings):
    """When mass properties are implausible for their geometry."""

    max_density_kg_m3: Positive = 23000.0
    """A higher mean density fails. No element is denser than the default."""
    warn_density_kg_m3: Positive = 12000.0
    """A higher mean density gives a warning. The default is just above lead."""
    min_density_kg_m3: Positive = 1.0
    """A lower mean density fails. The default is just below air."""
    centre_margin: NonNegative = 0.01
    """How far the centre may lie outside the convex hull, as a share of the longest side."""
    inertia_margin: NonNegative = 0.1
    """The share by which a moment may exceed the largest that fits the geometry."""
