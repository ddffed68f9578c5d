"""Reports each item's state to Dagster, leaving out what it already knows."""

import base64
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from afb_dag.assets.specs import CHECK_NAME, GATES, ITEMS, code_version, parents
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import AssetState, ItemState, load_assets
from afb_dag.engine.steps import Step
from afb_dag.engine.store import DamagedCacheError, Store
from afb_dag.model.digests import digest
from afb_dag.model.findings import Finding
from afb_dag.resources.dagster_internals import plan_partition, store_values, stored_values, version_tags

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
_KEYS_PER_QUERY = 5000
"""Well below the number of variables that SQLite takes in one statement."""
_TOKEN_LETTERS = 16
_MAX_PICTURE_BYTES = 200_000
_MAX_LISTED = 30


def sync_partitions(instance: dg.DagsterInstance, plan: Plan) -> None:
    assert ITEMS.name is not None
    known = set(instance.get_dynamic_partitions(ITEMS.name))
    if added := [name for name in plan.items if name not in known]:
        instance.add_dynamic_partitions(ITEMS.name, added)
    for name in known - plan.items.keys():
        instance.delete_dynamic_partition(ITEMS.name, name)
        store_values(instance, {state_key(name): "", _assets_key(name): "{}"})


def unreported(instance: dg.DagsterInstance, states: Mapping[str, ItemState]) -> list[str]:
    """Items whose state the instance lacks: it was wiped, it is another one, or a build was killed."""
    names = sorted(states)
    reported = dict[str, str]()
    for start in range(0, len(names), _KEYS_PER_QUERY):
        reported |= stored_values(instance, set(map(state_key, names[start:][:_KEYS_PER_QUERY])))
    return [name for name in names if reported.get(state_key(name)) != states[name].version]


class Reporter:
    """What has been reported is kept in the instance itself, so that it is lost exactly when the events are."""

    def __init__(self, context: dg.AssetExecutionContext, plan: Plan, assets: Collection[str]) -> None:
        self._context = context
        self._plan = plan
        self._assets = assets
        self._outputs = Outputs(plan.layout.out)
        self._instance = context.instance
        self._backfill = context.has_partition_key or context.has_partition_key_range
        self._selected = {key.path[-1] for key in context.selected_asset_keys}

    def events(self, name: str, computed: Collection[str]) -> Iterator[Event]:
        state = self._plan.states[name]
        assets = load_assets(self._plan.layout, name)
        reported = json.loads(stored_values(self._instance, {_assets_key(name)}).get(_assets_key(name), "{}"))
        for asset in self._assets:
            sound = asset in assets and not (asset == "package" and state.status == "failed")
            token = self._token(asset, assets) if sound else ""
            # A backfill waits for an event for each of its partitions, cache hits included.
            if sound and (reported.get(asset) != token or (self._backfill and asset in self._selected)):
                yield from self._materialise(name, asset, assets, asset in computed)
            elif not sound:
                yield from self._fail(name, asset, state)
            reported[asset] = token
        store_values(self._instance, {state_key(name): state.version, _assets_key(name): json.dumps(reported)})

    def _parents(self, asset: str) -> list[str]:
        return parents(self._plan.code, self._plan.code.stages[asset])

    def _token(self, asset: str, assets: Mapping[str, AssetState]) -> str:
        own = assets[asset]
        parent_versions = [assets[parent].version for parent in self._parents(asset)]
        return digest(own.version, own.code, own.files, parent_versions)[:_TOKEN_LETTERS]

    def _materialise(self, name: str, asset: str, assets: Mapping[str, AssetState], computed: bool) -> Iterator[Event]:
        own = assets[asset]
        store = self._outputs.store
        versions = {parent: assets[parent].version for parent in self._parents(asset)}
        tags = version_tags(self._instance, own.version, code_version(own.code), versions)
        try:
            step = Step.load(store, own.version)
            metadata = partition_metadata(store, own, step, computed)
        except DamagedCacheError as error:
            yield dg.AssetMaterialization(asset, partition=name, tags=tags, description=str(error))
            return
        if asset == "package" and (state := self._plan.states[name]).area:
            metadata |= {"status": state.status, "path": dg.MetadataValue.path(self._outputs.package_dir(name))}
        yield dg.AssetMaterialization(asset, partition=name, tags=tags, metadata=metadata)
        if asset in GATES:
            yield _check(name, asset, step.findings)

    def _fail(self, name: str, asset: str, state: ItemState) -> Iterator[Event]:
        if not (self._backfill and asset in self._selected):
            plan_partition(self._context, asset, name)
        if asset in GATES and (asset == "package" or asset in state.broken):
            yield _check(name, asset, state.findings)


def _check(name: str, asset: str, findings: Sequence[Finding]) -> dg.AssetCheckEvaluation:
    errors = [finding for finding in findings if finding.severity == "error"]
    metadata = {"errors": findings_text(errors)} if errors else {}
    return dg.AssetCheckEvaluation(dg.AssetKey(asset), CHECK_NAME, not errors, metadata, partition=name)


def state_key(name: str) -> str:
    return f"afb/state/{name}"


def _assets_key(name: str) -> str:
    return f"afb/assets/{name}"


def partition_metadata(store: Store, asset: AssetState, step: Step, computed: bool) -> dict[str, Any]:
    metadata: dict[str, Any] = {**step.figures, "computed": computed, "checksum": asset.version}
    if asset.files:
        metadata["input_checksums"] = dg.MetadataValue.json(dict(list(asset.files.items())[:_MAX_LISTED]))
    if step.findings:
        metadata["findings"] = findings_text(step.findings)
    pictures = [path for path in step.files if path.startswith("evidence/") and path.endswith(".png")]
    if pictures and len(data := store.get(step.files[pictures[0]])) <= _MAX_PICTURE_BYTES:
        metadata["picture"] = dg.MetadataValue.md(
            f"![picture](data:image/png;base64,{base64.b64encode(data).decode()})"
        )
    return metadata


def findings_text(findings: Sequence[Finding]) -> dg.MetadataValue[Any]:
    lines = (f"- **{f.severity}** {_literal(f.message)} {_literal(f.remedy)}" for f in findings[:_MAX_LISTED])
    return dg.MetadataValue.md("\n".join(lines))


def _literal(text: str) -> str:
    """Messages quote users' names, which must not become links, images or markup."""
    return re.sub(
        r"([^\w\s]|_)", lambda match: f"\\{match[0]}" if match[0].isascii() else match[0], " ".join(text.split())
    )
