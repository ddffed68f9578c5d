"""Chooses each body's pieces and gives them their masses.

What a user states for a body comes first, then what they state for the item, then the source file, then a prior.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial, Piece
from afb_dag.model.settings.mass import Component, Configuration, Fill, MassSettings
from afb_dag.physics.mass import amounts
from afb_dag.physics.mass.checks import largest_moments
from afb_dag.physics.mass.components import (
    WHOLE,
    amount_terms,
    centre_spread,
    component_pieces,
    content_pieces,
    placed_piece,
    solid_piece,
)
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.physics.mass.link import RigidLink
from afb_dag.physics.mass.pieces import interval, nominal, require_sum, share_remainder
from afb_dag.physics.mass.source_values import SourceValues, source_values, source_warning

LEAST_SHRINK = 1e-3
"""A tensor is shrunk no further for a centre at the hull's edge, where it would vanish."""


@dataclass(frozen=True, eq=False)
class Allocation:
    """One body's pieces, the settings that shaped them, and what was wrong with the source's values."""

    link: RigidLink
    settings: MassSettings
    pieces: tuple[Piece, ...]
    findings: tuple[Finding, ...] = ()


def allocate(
    links: Sequence[RigidLink], mass: MassSettings, body_masses: Mapping[str, MassSettings]
) -> list[Allocation]:
    if len(links) == 1 and not body_masses:
        return [_body(links[0], mass, "mass")]
    if mass.centre_m is not None or mass.components:
        raise InputError(
            "mass_needs_body",
            "A centre, a tensor or components under `mass` do not say which body they belong to.",
            f"Move them to `bodies.NAME.mass`. The bodies are {', '.join(link.body.name for link in links)}.",
        )
    done = {}
    sharing = []
    for link in links:
        own = body_masses.get(link.body.name)
        if own and (_has_amount(own) or not _has_amount(mass)):
            done[link] = _body(link, own, f"bodies.{link.body.name}.mass")
        elif mass.kg is None:
            done[link] = _body(link, _with_shape(mass, own), "mass")
        else:
            sharing.append((link, _with_shape(mass, own)))
    if mass.kg is not None:
        fixed = [piece for allocation in done.values() for piece in allocation.pieces]
        done |= {allocation.link: allocation for allocation in _share(links[0], mass, fixed, sharing)}
    return [done[link] for link in links]


def add_contents(base: Allocation, name: str, configuration: Configuration) -> tuple[Piece, ...]:
    """The container's pieces, then those of one configuration's contents."""
    key = f"configurations.{name}"
    entries: list[tuple[str, Component | Fill]] = [
        (f"{key}.inserts.{label}", insert) for label, insert in configuration.inserts.items()
    ]
    entries += [(f"{key}.fill", configuration.fill)] if configuration.fill else []
    pieces = list(base.pieces)
    for piece, (place, amount) in zip(
        content_pieces(base.link, configuration, base.settings, key), entries, strict=True
    ):
        terms = amount_terms(base.link, piece, amount, place, configuration, key)
        if not terms:
            raise InputError("insert_no_mass", f"`{place}` has no mass.", "Give `kg`, `density_kg_m3` or `material`.")
        pieces.append(replace(piece, terms=terms))
    return tuple(pieces)


def _has_amount(settings: MassSettings) -> bool:
    return bool(settings.kg or settings.density_kg_m3 or settings.components or settings.from_source)


def _with_shape(mass: MassSettings, own: MassSettings | None) -> MassSettings:
    """The item's amount, with the distribution that one body gives."""
    shape_keys = ("distribution", "wall_mm", "centre_m", "uncertainty_centre_m")
    return mass.model_copy(update={key: getattr(own, key) for key in shape_keys}) if own else mass


def _body(link: RigidLink, settings: MassSettings, key: str) -> Allocation:
    if settings.components:
        return Allocation(link, settings, _composite(link, settings, key))
    consulted = settings.density_kg_m3 is None and settings.inertia_kg_m2 is None
    source = source_values(link, keep_implausible=settings.kg is None) if consulted else SourceValues()
    if settings.from_source:
        _require_sound(link, source, key)
    piece = _shape(link, settings, source, key)
    terms = amounts.stated(key, settings, piece.volume_m3, settings, key, link.rescale)
    if terms:
        return Allocation(link, settings, (replace(piece, terms=terms),))
    warnings = source_warning(link, source)
    if source.mass_kg:
        terms = amounts.from_source(link.body.name, source.mass_kg, settings, key, link.rescale)
    elif link.part_materials and settings.centre_m is None:
        return Allocation(link, settings, _by_part_materials(link, settings, key), warnings)
    if not terms:
        is_unstated = not (settings.distribution or settings.wall_mm)
        terms = amounts.proposed(link.material(), piece.volume_m3, is_unstated and link.may_be_hollow)
    return Allocation(link, settings, (replace(piece, terms=terms),), warnings)


def _require_sound(link: RigidLink, source: SourceValues, key: str) -> None:
    remedy = f"Correct the source, or state the values in place of `{key}.from_source`."
    if source.fault and source.fault.code != "inertia_missing":
        raise CheckError(source.fault.code, f"In the source file: {source.fault.message}", remedy)
    if source.mass_kg is None:
        raise InputError("source_no_mass", f"The source file states no mass for {link.place}.", remedy)


def _shape(link: RigidLink, settings: MassSettings, source: SourceValues, key: str) -> Piece:
    """The one piece of a body without components, as yet without a mass."""
    if settings.inertia_kg_m2 is not None:
        return placed_piece(link, WHOLE, settings, key)
    if source.shape and not (settings.distribution or settings.wall_mm or settings.centre_m):
        return Piece(WHOLE, "the source file's tensor", source.shape)
    piece = solid_piece(link, settings)
    if settings.centre_m is None:
        return piece
    moved = Inertial(1.0, transform_points(link.body_from_authored, settings.centre_m), piece.shape.inertia_kg_m2)
    # Matter whose centre is near one end cannot be as widely spread as the even solid.
    room = (largest_moments(moved, link.hull) / principal_axes(moved.inertia_kg_m2)[0]).min()
    shape = replace(moved, inertia_kg_m2=moved.inertia_kg_m2 * np.clip(room, LEAST_SHRINK, 1.0))
    distribution = f"{piece.distribution}, moved to the stated centre"
    spread = centre_spread(link, settings)
    return replace(piece, distribution=distribution, shape=shape, centre_spread_m=spread, placed=True)


def _share(
    any_link: RigidLink, mass: MassSettings, fixed: list[Piece], sharing: list[tuple[RigidLink, MassSettings]]
) -> list[Allocation]:
    """Share what is left of the item's mass by the source's masses if all are sound, and otherwise by volume."""
    whole = amounts.stated("mass", mass, 0.0, mass, "mass", any_link.rescale)
    if not sharing:
        require_sum(fixed, whole, "mass")
        return []
    sources = [source_values(link) for link, _ in sharing]
    if not all(source.shape for source in sources) or mass.distribution or mass.wall_mm:
        sources = [SourceValues()] * len(sharing)
    pieces = [_shape(link, settings, source, "mass") for (link, settings), source in zip(sharing, sources, strict=True)]
    shares = [source.mass_kg or piece.volume_m3 for source, piece in zip(sources, pieces, strict=True)]
    shared = share_remainder([*pieces, *fixed], whole, shares + [0.0] * len(fixed), "mass")
    return [Allocation(link, settings, (piece,)) for (link, settings), piece in zip(sharing, shared, strict=False)]


def _composite(link: RigidLink, settings: MassSettings, key: str) -> tuple[Piece, ...]:
    pieces = component_pieces(link, settings, key)
    if empty := sorted(settings.components.keys() - {piece.name for piece in pieces}):
        raise InputError(
            "component_empty",
            f"`{key}.components.{empty[0]}` holds none of the solid of {link.place}.",
            "Check its `parts` or `within` (in metres). Where components overlap, the earlier takes the overlap.",
        )
    pieces = _with_own_amounts(link, pieces, settings, key)
    if settings.kg is None:
        return _with_default_density(link, pieces, settings, key)
    whole = amounts.stated(key, settings, 0.0, settings, key, link.rescale)
    shares = [0.0 if piece.terms else piece.volume_m3 for piece in pieces]
    if not any(shares):
        # The total was weighed as one, so the pieces give way, each as far as it is uncertain.
        require_sum(pieces, whole, key)
        shares = [float(np.ptp(interval(piece.terms))) for piece in pieces]
        shares = shares if any(shares) else [nominal(piece.terms) for piece in pieces]
    return tuple(share_remainder(pieces, whole, shares, key))


def _by_part_materials(link: RigidLink, settings: MassSettings, key: str) -> tuple[Piece, ...]:
    parts = defaultdict(list)
    for part, material in link.part_materials.items():
        parts[material].append(part)
    components = {material: Component(material=material, parts=tuple(names)) for material, names in parts.items()}
    settings = settings.model_copy(update={"components": components})
    pieces = _with_own_amounts(link, component_pieces(link, settings, key), settings, key)
    return _with_default_density(link, pieces, settings, key)


def _with_own_amounts(link: RigidLink, pieces: list[Piece], settings: MassSettings, key: str) -> list[Piece]:
    return [
        replace(piece, terms=amount_terms(link, piece, own, f"{key}.components.{piece.name}", settings, key))
        if (own := settings.components.get(piece.name))
        else piece
        for piece in pieces
    ]


def _with_default_density(link: RigidLink, pieces: list[Piece], settings: MassSettings, key: str) -> tuple[Piece, ...]:
    return tuple(
        replace(
            piece,
            terms=piece.terms
            or amounts.stated(key, settings, piece.volume_m3, settings, key, link.rescale)
            or amounts.proposed(link.material(), piece.volume_m3),
        )
        for piece in pieces
    )
