"""Tells Dagster what each item's state is, leaving out what it already knows."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData

from afb_dag.assets.metadata import findings_text, partition_metadata
from afb_dag.assets.specs import CHECK_NAME, GATES, ITEMS, code_version, parents
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import AssetState, ItemState, load_assets
from afb_dag.engine.steps import Step
from afb_dag.engine.store import DamagedCacheError
from afb_dag.model.digests import digest
from afb_dag.model.findings import Finding

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
_KEYS_PER_QUERY = 5000


def sync_partitions(instance: dg.DagsterInstance, plan: Plan) -> None:
    assert ITEMS.name is not None
    known = set(instance.get_dynamic_partitions(ITEMS.name))
    if added := [name for name in plan.items if name not in known]:
        instance.add_dynamic_partitions(ITEMS.name, added)
    for name in known - plan.items.keys():
        instance.delete_dynamic_partition(ITEMS.name, name)
        instance.daemon_cursor_storage.set_cursor_values({state_key(name): "", _assets_key(name): "{}"})


def unreported(instance: dg.DagsterInstance, states: Mapping[str, ItemState]) -> list[str]:
    """Items whose state the instance lacks: it was wiped, it is another one, or a build was killed."""
    names = sorted(states)
    told = dict[str, str]()
    for start in range(0, len(names), _KEYS_PER_QUERY):
        told |= instance.daemon_cursor_storage.get_cursor_values(set(map(state_key, names[start:][:_KEYS_PER_QUERY])))
    return [name for name in names if told.get(state_key(name)) != states[name].version]


class Reporter:
    """What has been told is kept in the instance itself, so that it is lost exactly when the events are."""

    def __init__(self, context: dg.AssetExecutionContext, plan: Plan, assets: Collection[str]) -> None:
        self._context = context
        self._plan = plan
        self._assets = assets
        self._outputs = Outputs(plan.layout.out)
        self._memory = context.instance.daemon_cursor_storage
        self._backfill = context.has_partition_key or context.has_partition_key_range
        self._selected = {key.path[-1] for key in context.selected_asset_keys}

    def events(self, name: str, computed: Collection[str]) -> Iterator[Event]:
        state = self._plan.states[name]
        assets = load_assets(self._plan.layout, name)
        told = json.loads(self._memory.get_cursor_values({_assets_key(name)}).get(_assets_key(name), "{}"))
        for asset in self._assets:
            sound = asset in assets and not (asset == "package" and state.status == "failed")
            token = self._token(asset, assets) if sound else ""
            # A backfill waits for an event for each of its partitions, cache hits included.
            if sound and (told.get(asset) != token or (self._backfill and asset in self._selected)):
                yield from self._materialise(name, asset, assets, asset in computed)
            elif not sound:
                yield from self._fail(name, asset, state)
            told[asset] = token
        self._memory.set_cursor_values({state_key(name): state.version, _assets_key(name): json.dumps(told)})

    def _parents(self, asset: str) -> list[str]:
        return parents(self._plan.code, self._plan.code.stages[asset])

    def _token(self, asset: str, assets: Mapping[str, AssetState]) -> str:
        own = assets[asset]
        return digest(own.version, own.code, own.files, [assets[parent].version for parent in self._parents(asset)])[
            :16
        ]

    def _materialise(self, name: str, asset: str, assets: Mapping[str, AssetState], computed: bool) -> Iterator[Event]:
        own = assets[asset]
        store = self._outputs.store
        # Dagster calls a partition stale if a parent has a new version after this cursor.
        cursor = str(self._context.instance.event_log_storage.get_maximum_record_id())
        tags = {
            "dagster/data_version": own.version,
            "dagster/data_version_is_user_provided": "true",
            "dagster/code_version": code_version(own.code),
        }
        for parent in self._parents(asset):
            tags[f"dagster/input_data_version/{parent}"] = assets[parent].version
            tags[f"dagster/input_event_pointer/{parent}"] = cursor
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
            _announce(self._context, name, asset)
        if asset in GATES and (asset == "package" or asset in state.broken):
            yield _check(name, asset, state.findings)


def _check(name: str, asset: str, findings: Sequence[Finding]) -> dg.AssetCheckEvaluation:
    errors = [finding for finding in findings if finding.severity == "error"]
    metadata = {"errors": findings_text(errors)} if errors else {}
    return dg.AssetCheckEvaluation(dg.AssetKey(asset), CHECK_NAME, not errors, metadata, partition=name)


def _announce(context: dg.AssetExecutionContext, name: str, asset: str) -> None:
    """A partition turns red when it was planned in a run that fails without it. Dagster has no public call for this."""
    planned = AssetMaterializationPlannedData(dg.AssetKey(asset), partition=name)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(context.job_name, context.op_def.name, planned)
    context.instance.report_dagster_event(event, context.run.run_id)


def state_key(name: str) -> str:
    return f"afb/state/{name}"


def _assets_key(name: str) -> str:
    return f"afb/assets/{name}"
