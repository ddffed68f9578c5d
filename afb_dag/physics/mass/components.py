"""The pieces of a body: shares of its solid, unrendered inserts, and contents."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import numpy as np

from afb_dag.geometry.frames import frame, rotation_from_rpy
from afb_dag.geometry.meshes import concatenate, extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.mass import Inertial, Piece, Terms
from afb_dag.model.names import identifier
from afb_dag.model.settings.mass import Component, Configuration, Fill, MassSettings, Placed
from afb_dag.physics.mass import amounts, volumes
from afb_dag.physics.mass.checks import BALL_MOMENT, outside_distance, require_admissible
from afb_dag.physics.mass.inertia import tensor_from_spread, transform_inertial, with_mass
from afb_dag.physics.mass.link import RigidLink

WHOLE = "solid"
REST = "rest of the solid"


def volume_piece(name: str, distribution: str, volume: Inertial, terms: Terms = ()) -> Piece:
    """A piece from its integral at 1 kg/m³."""
    return Piece(name, distribution, with_mass(volume, 1.0), terms, volume.mass_kg)


def solid_piece(link: RigidLink, settings: MassSettings) -> Piece:
    """The whole solid or its shell, as yet without a mass."""
    wall_m = _wall_m(settings)
    volume = link.memo(volumes.shell, link.solid, link.body_from_authored, wall_m) if wall_m else link.filled
    return volume_piece(WHOLE, _distribution(settings), volume)


def placed_piece(link: RigidLink, name: str, placed: Placed, key: str, terms: Terms = ()) -> Piece:
    """Matter at a stated centre: a measured tensor, a box, a ball, a cylinder or a point."""
    distribution, volume, tensor = _local_shape(placed, key)
    rotation = rotation_from_rpy(np.radians(placed.rpy_deg or (0, 0, 0)))
    body_from_piece = link.body_from_authored @ frame(rotation, placed.centre_m or (0, 0, 0))
    spread = (placed.uncertainty_inertia_kg_m2 or 0.0) / (placed.kg or 1.0) / (np.linalg.eigvalsh(tensor)[2] or 1.0)
    if spread >= 1:
        raise InputError(
            "inertia_uncertainty",
            f"`{key}.uncertainty_inertia_kg_m2` is as large as the tensor's largest moment.",
            "Correct it. Both are in kg m².",
        )
    shape = transform_inertial(body_from_piece, Inertial(1.0, np.zeros(3), tensor))
    volume *= link.rescale.volume_ratio
    return Piece(name, distribution, shape, terms, volume, centre_spread(link, placed), float(spread), placed=True)


def centre_spread(link: RigidLink, placed: Placed) -> float:
    return (placed.uncertainty_centre_m or 0.0) * float(np.linalg.norm(link.body_from_authored[:3, :3], 2))


def component_pieces(link: RigidLink, settings: MassSettings, key: str) -> list[Piece]:
    """A piece per component, and one for the rest of the solid. Those that state no amount have no terms yet."""
    cutters = _cutters(link, settings.components, key)
    rest_names = [name for name, each in settings.components.items() if name not in cutters and each.centre_m is None]
    if len(rest_names) > 1:
        raise InputError(
            "component_place",
            f"The components {' and '.join(rest_names)} of `{key}` do not say where they are.",
            f"Give all but one of them `parts`, `within` or `centre_m`. The parts are {_part_names(link)}.",
        )
    rest_name = rest_names[0] if rest_names else REST
    *shares, rest = link.memo(
        volumes.partition, link.solid, link.body_from_authored, tuple(cutters.values()), _wall_m(settings)
    )
    pieces = [volume_piece(rest_name, _distribution(settings), rest)] if rest else []
    pieces += [volume_piece(name, "uniform", share) for name, share in zip(cutters, shares, strict=True) if share]
    for name, component in settings.components.items():
        if component.centre_m is not None:
            pieces.append(_insert(link, name, component, f"{key}.components.{name}"))
    return pieces


def content_pieces(link: RigidLink, configuration: Configuration, settings: MassSettings, key: str) -> list[Piece]:
    """The inserts and the fill of a configuration, as yet without terms. `settings` are the container's."""
    pieces = [_insert(link, name, each, f"{key}.inserts.{name}") for name, each in configuration.inserts.items()]
    if configuration.fill:
        level_m = configuration.fill.level_m
        held = link.memo(volumes.contents, link.solid, link.body_from_authored, level_m, _wall_m(settings))
        if held is None:
            raise InputError(
                "fill_holds_nothing",
                f"No cavity of {link.place} holds contents at `{key}.fill.level_m` = {level_m:g} m.",
                "The level is a Z coordinate in metres, above the cavity's floor and below its rim. "
                "For a closed scan with no inside, give `wall_mm` under `mass`.",
            )
        pieces.append(volume_piece("fill", f"{configuration.fill.state} contents up to z = {level_m:g} m", held))
    return pieces


def amount_terms(
    link: RigidLink, piece: Piece, amount: Component | Fill, key: str, provenance: amounts.Provenance, origin: str
) -> Terms:
    """The stated mass of a piece, or else that of its material; none where it names neither."""
    terms = amounts.stated(key, amount, piece.volume_m3, provenance, origin, link.rescale)
    return terms or (amounts.proposed(link.material(amount.material), piece.volume_m3) if amount.material else ())


def _insert(link: RigidLink, name: str, component: Component, key: str) -> Piece:
    piece = placed_piece(link, name, component, key)
    distance = outside_distance(piece.shape.centre_m, link.hull)
    if distance > link.limits.centre_margin * extent(link.hull.vertices).max():
        raise CheckError(
            "insert_outside_hull",
            f"`{key}.centre_m` lies at least {distance * 1e3:.4g} mm outside the convex hull of {link.place}.",
            "Give it in metres, in the item's frame with Z up.",
        )
    return piece


def _local_shape(placed: Placed, key: str) -> tuple[str, float, Floats]:
    """A description, the volume, and the tensor of one kilogram along the piece's own axes."""
    if placed.inertia_kg_m2 is not None and placed.kg is not None:
        tensor = np.array(placed.inertia_kg_m2)
        require_admissible(Inertial(placed.kg, np.zeros(3), tensor), f"`{key}`")
        return "stated tensor", 0.0, tensor / placed.kg
    if isinstance(placed, Component) and placed.box_m:
        return "box", float(np.prod(placed.box_m)), tensor_from_spread(np.diag(np.square(placed.box_m) / 12))
    if isinstance(placed, Component) and (radius := placed.radius_m):
        if length := placed.length_m:
            spread = np.diag([radius**2 / 4, radius**2 / 4, length**2 / 12])
            return "cylinder", np.pi * radius**2 * length, tensor_from_spread(spread)
        return "ball", 4 / 3 * np.pi * radius**3, BALL_MOMENT * radius**2 * np.eye(3)
    return "point", 0.0, np.zeros((3, 3))


def _cutters(link: RigidLink, components: Mapping[str, Component], key: str) -> dict[str, Mesh | Floats]:
    cutters: dict[str, Mesh | Floats] = {}
    for name, component in components.items():
        if component.within:
            cutters[name] = np.array([component.within.min_m, component.within.max_m])
        elif component.centre_m is None:
            matches = {pattern: _matching(link, pattern) for pattern in component.parts or (name,)}
            if component.parts and (unmatched := [pattern for pattern, parts in matches.items() if not parts]):
                raise InputError(
                    "unknown_part",
                    f"`{key}.components.{name}.parts` names {unmatched[0]}, which is no part of {link.place}.",
                    f"The parts are {_part_names(link)}.",
                )
            if chosen := set().union(*matches.values()):
                cutters[name] = concatenate(part.mesh for part in link.body.parts if part.name in chosen)
    return cutters


def _matching(link: RigidLink, pattern: str) -> set[str]:
    # A leading digit gains an underscore in an identifier, which only the start of a name should have.
    first, *others = pattern.split("*")
    spelt = "*".join([first and identifier(first), *(identifier(f"_{text}")[1:] for text in others)])
    return {part.name for part in link.body.parts if fnmatchcase(part.name, spelt)}


def _part_names(link: RigidLink) -> str:
    return ", ".join(part.name for part in link.body.parts)


def _wall_m(settings: MassSettings) -> float | None:
    return settings.wall_mm / 1000 if settings.wall_mm else None


def _distribution(settings: MassSettings) -> str:
    return f"shell with a {settings.wall_mm:g} mm wall" if settings.wall_mm else "uniform"
