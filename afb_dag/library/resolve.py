"""Merges an item's layers, and splits the result into the settings that stages read."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from afb_dag.library.items import ItemEntry, Layer
from afb_dag.library.manifests import place_of, validate
from afb_dag.model.errors import InputError
from afb_dag.model.names import suggestion
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.library import LibraryManifest
from afb_dag.model.settings.mass import MassSettings
from afb_dag.model.settings.resolved import ResolvedSettings
from afb_dag.model.settings.source import SourceSettings
from afb_dag.physics.materials.library import definitions_used

_DEFAULT_ONLY = ("unit", "up_axis")
_MASS_AMOUNTS = {"kg", "density_kg_m3", "components", "from_source"}


def resolve(
    entry: ItemEntry, library: LibraryManifest, defaults: Sequence[Layer], own: Sequence[Layer]
) -> dict[str, Any]:
    """The fields of `ResolvedSettings` as JSON. In `defaults` and in `own`, a later layer wins."""
    fallback = validate(ItemManifest, _merged([_only_frame(layer) for layer in defaults]), defaults)
    shared = [{key: value for key, value in layer.values.items() if key not in _DEFAULT_ONLY} for layer in defaults]
    layers = [*defaults, *own]
    values = _merged([{"acceptance": _plain(library.acceptance)}, *shared, *(layer.values for layer in own)])
    values.pop("name", None)
    item = validate(ItemManifest, values, layers)
    return {name: _plain(value) for name, value in vars(_resolved(entry, item, fallback, library, layers)).items()}


def readable_tags(layers: Sequence[Layer]) -> dict[str, Any]:
    """The one setting that an item with a wrong value still has, unless its tags are what is wrong."""
    stated = [{"tags": layer.values["tags"]} for layer in layers if "tags" in layer.values]
    try:
        return {"tags": list(validate(ItemManifest, _merged(stated), layers).tags)}
    except InputError:
        return {}


def _only_frame(layer: Layer) -> dict[str, Any]:
    return {key: value for key, value in layer.values.items() if key in _DEFAULT_ONLY}


def _merged(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            nested = isinstance(value, dict) and isinstance(below, dict)
            # The method and the evidence of one mass say nothing about another.
            replaces = nested and key == "mass" and _MASS_AMOUNTS & value.keys() and _MASS_AMOUNTS & merged[key].keys()
            merged[key] = _merged([merged[key], value]) if nested and not replaces else value
    return merged


def _resolved(
    entry: ItemEntry, item: ItemManifest, fallback: ItemManifest, library: LibraryManifest, layers: Sequence[Layer]
) -> ResolvedSettings:
    declared = () if isinstance(item.grasps, str) else item.grasps
    grippers = {item.gripper, *(task.gripper for task in item.tasks.values()), *(grasp.gripper for grasp in declared)}
    stated_set = item.grasp_set
    grasp_set = stated_set.model_copy(update={"gripper": stated_set.gripper or item.gripper}) if stated_set else None
    runtimes = {item.runtime, *(task.runtime for task in item.tasks.values())}
    source_name = posixpath.basename(entry.source)

    def by_body(key: str) -> dict[str, Any]:
        return {name: getattr(body, key) for name, body in item.bodies.items() if getattr(body, key)}

    same_name = (
        "profile repairs mass on_rescale configurations material contact nonvisual parts joints latches base grasps "
        "mates drives planning "
        "gripper runtime tasks observations tuning publish_evidence about tags notes"
    )
    return ResolvedSettings(
        name=entry.name,
        source_name=source_name,
        source=_source_settings(source_name, item, fallback, layers),
        in_physx="physx" in item.engines,
        in_bullet="bullet" in item.engines,
        max_triangles=item.visual.max_triangles,
        max_texture_px=item.visual.max_texture_px,
        needs_solids=_needs_solids(item),
        solid_bodies=tuple(name for name, body in item.bodies.items() if _needs_solid(body.mass, body.collider)),
        names_materials=any(_material_names(_plain(item))),
        collider_settings=item.collider,
        body_colliders=by_body("collider"),
        body_masses=by_body("mass"),
        body_materials=by_body("material"),
        body_contacts=by_body("contact"),
        custom_materials=definitions_used(_material_names(_plain(item)), library.materials),
        declared_grasps=declared,
        grippers=_chosen("gripper", grippers, library.grippers, layers),
        grasp_set=grasp_set,
        set_grippers=_chosen("gripper", {grasp_set.gripper if grasp_set else None}, library.grippers, layers),
        runtimes=_chosen("runtime", runtimes, library.runtimes, layers),
        mesh_limits=item.acceptance.mesh,
        collider_limits=item.acceptance.collider,
        mass_limits=item.acceptance.mass,
        joint_limits=item.acceptance.joints,
        scenario_limits=item.acceptance.scenarios,
        reviewers=library.reviewers,
        approvals_file=entry.approvals,
        **{key: getattr(item, key) for key in same_name.split()},
    )


def _needs_solids(item: ItemManifest) -> bool:
    compares_volumes = item.acceptance.collider.max_volume_ratio is not None
    steers_repairs = item.repairs.model_dump(exclude_defaults=True)
    return bool(compares_volumes or steers_repairs or item.configurations) or _needs_solid(item.mass, item.collider)


def _needs_solid(mass: MassSettings | None, collider: ColliderSettings | None) -> bool:
    keeps_inertial = mass is None or (mass.from_source and not mass.distribution)
    return not keeps_inertial or (collider is not None and collider.method == "coacd")


def _source_settings(
    source_name: str, item: ItemManifest, fallback: ItemManifest, layers: Sequence[Layer]
) -> SourceSettings:
    if item.longest_side_mm and item.scale != 1:
        message = f"{place_of(['scale'], layers)}: `scale` and `longest_side_mm` both set the size."
        raise InputError("bad_value", message, "Keep one of them.")
    arguments = {
        name: value if isinstance(value, str) else str(value).lower() for name, value in item.xacro_args.items()
    }
    same_name = ("unit", "up_axis", "scale", "longest_side_mm", "origin", "origin_m", "absent_meshes")
    return SourceSettings(
        suffix=posixpath.splitext(source_name)[1].lower(),
        default_unit=None if item.unit else fallback.unit,
        default_up_axis=None if item.up_axis else fallback.up_axis,
        keep_density=bool(item.longest_side_mm) and item.on_rescale == "keep_density",
        variants=item.variants | arguments,
        fill_voids=bool(item.repairs.fill_voids),
        body_parts={name: body.parts for name, body in item.bodies.items() if body.parts},
        **{key: getattr(item, key) for key in same_name},
    )


def _chosen(kind: str, names: set[str | None], defined: Mapping[str, Any], layers: Sequence[Layer]) -> dict[str, Any]:
    if unknown := sorted(filter(None, names - defined.keys() - {"default"})):
        name = unknown[0]
        raise InputError(
            f"unknown_{kind}",
            f"{place_of([kind], layers)}: there is no {kind} `{name}`.",
            f"{suggestion(name, sorted({'default', *defined}))} Or define it under `{kind}s` in library.yaml.",
        )
    return {name: value for name, value in defined.items() if name in names}


def _material_names(values: Any) -> Iterator[str]:
    for key, value in values.items() if isinstance(values, dict) else ():
        yield from [value] if key == "material" and isinstance(value, str) else _material_names(value)


def _plain(value: Any) -> Any:
    """Only the keys that were given, so that a model rebuilt from this knows which those were."""
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, tuple):
        return [_plain(member) for member in value]
    return value.model_dump(mode="json", exclude_unset=True) if hasattr(value, "model_dump") else value
