"""Which assets of an item are out of date, and which changed input made them so."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from afb_dag.engine.code import Code
from afb_dag.engine.graph import MATED_INPUTS, Stage
from afb_dag.engine.state import AssetState
from afb_dag.library.items import Item
from afb_dag.library.mates import partners
from afb_dag.model.digests import digest
from afb_dag.model.files import MISSING, Files

_MANIFEST_KEYS = {
    "source": "",
    "collider_settings": "collider",
    "mated_name": "mates",
    "declared_grasps": "grasps",
    "set_grippers": "grippers",
    "custom_materials": "materials",
    "mesh_limits": "acceptance.mesh",
    "collider_limits": "acceptance.collider",
    "mass_limits": "acceptance.mass",
    "joint_limits": "acceptance.joints",
    "in_physx": "engines",
    "in_bullet": "engines",
    "max_triangles": "visual",
    "max_texture_px": "visual",
    "scenario_limits": "acceptance.scenarios",
    "body_colliders": "bodies",
    "body_masses": "bodies",
    "body_materials": "bodies",
    "body_contacts": "bodies",
}
"""What users call those settings that have another name."""
_MAX_SHOWN_LETTERS = 80
"""Longer values are left out of a reason."""


def fingerprint(item: Item, graph_code: str) -> str:
    """Covers all that an item's outcome depends on, except the content of files."""
    return digest(item.checksum, graph_code)


def stage_settings(stage: Stage, item: Item) -> dict[str, Any]:
    """The settings that a stage reads, and where its files, grippers and mates are."""
    places = {
        "source_files": ("source_path", item.source),
        "item_files": ("item_folder", item.folder),
        "linked": ("gripper_items", {linked.name: linked.checksum for linked in item.linked}),
    }
    roles = [MATED_INPUTS[parameter][0] for parameter in stage.parameters if parameter in MATED_INPUTS]
    mated = {other.name: other.checksum for role in roles for other in partners(item, role)}
    places |= dict.fromkeys(MATED_INPUTS, ("mated_items", mated))
    return {name: item.settings[name] for name in stage.settings} | dict(
        places[p] for p in stage.parameters if p in places
    )


def manifest_keys(stage: Stage) -> list[str]:
    """What users call the settings that the stage reads."""
    return list(dict.fromkeys(_MANIFEST_KEYS.get(setting) or setting for setting in stage.settings))


def upstream_versions(stage: Stage, assets: Mapping[str, AssetState]) -> dict[str, str]:
    return {name: assets[name].version if stage.results else assets[name].record for name in stage.upstream}


def stale_assets(item: Item, assets: Mapping[str, AssetState], code: Code, files: Files) -> dict[str, list[str]]:
    """The reasons for each stale asset. One that only rests on a stale asset may still turn out to be unchanged."""
    stale: dict[str, list[str]] = {}
    for name, stage in code.stages.items():
        if name not in assets:
            stale[name] = ["it has not been built"]
            continue
        known = assets[name]
        reasons = list(_setting_changes(known.settings, stage_settings(stage, item)))
        reasons += file_changes(known.files, files)
        if known.code != code.of_stage(name):
            reasons.append("its code, or a library that it uses, changed")
        if not reasons:
            inherited = [reason for upstream in stage.upstream for reason in stale.get(upstream, ())]
            current = {} if inherited else upstream_versions(stage, assets)
            rebuilt = [f"{other} was rebuilt" for other in current if current[other] != known.upstream.get(other)]
            reasons = inherited or rebuilt
        if reasons:
            stale[name] = list(dict.fromkeys(reasons))
    return stale


def file_changes(known: Mapping[str, str], files: Files) -> list[str]:
    changes = []
    for name, then in known.items():
        now = files.look(name)[1]
        if now != then:
            changes.append(
                f"{name} {'was removed' if now == MISSING else 'was added' if then == MISSING else 'changed'}"
            )
    return changes


def _setting_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for setting, value in new.items():
        key = _MANIFEST_KEYS.get(setting, setting)
        if json.dumps(old.get(setting)) != json.dumps(value):
            yield from list(_differences(key, old.get(setting), value)) or [f"{key or setting} changed"]


def _differences(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        for name in {**(old or {}), **(new or {})}:
            yield from _differences(f"{key}.{name}".lstrip("."), (old or {}).get(name), (new or {}).get(name))
    elif old != new:
        before, after = ("unset" if value is None else json.dumps(value, ensure_ascii=False) for value in (old, new))
        yield (
            f"{key} changed from {before} to {after}" if len(before + after) < _MAX_SHOWN_LETTERS else f"{key} changed"
        )
