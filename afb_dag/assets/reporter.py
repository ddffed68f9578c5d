"""Reports each item's state to Dagster, leaving out what it already knows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dagster as dg

from afb_dag.assets.ledger import Ledger, Told
from afb_dag.assets.metadata import (
    REPAIR_PICTURE,
    checksums_value,
    errors_metadata,
    literal,
    picture_metadata,
    step_metadata,
)
from afb_dag.assets.specs import CHECK_NAME, GATES, code_version, parents
from afb_dag.engine.disk import locked
from afb_dag.engine.graph import SOURCE_FILES
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.engine.state import AssetState, ItemState, load_assets
from afb_dag.engine.steps import Step
from afb_dag.engine.store import DamagedCacheError
from afb_dag.model.digests import digest
from afb_dag.model.findings import Finding
from afb_dag.resources.dagster_internals import (
    Attempts,
    check_evaluation,
    data_version_tag,
    plan_partition,
    version_tags,
)

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation
_TOKEN_LETTERS = 16


@dataclass(frozen=True)
class _Subject:
    """One item while it is reported. `versions` are those of its assets and of its source files."""

    name: str
    state: ItemState
    assets: Mapping[str, AssetState]
    sources: Mapping[str, str]
    versions: Mapping[str, str]
    told: Told


class Reporter:
    """Reports on `items`, in the run of `context` or outside any run. The run has planned the assets `awaited`.

    Each event must be stored before the next is taken, since a materialization points at those before it.
    """

    def __init__(
        self,
        ledger: Ledger,
        plan: Plan,
        items: Collection[str],
        context: dg.OpExecutionContext | None = None,
        awaited: Collection[str] = (),
    ) -> None:
        self._ledger = ledger
        self._names = ledger.names
        self._instance = ledger.instance
        self._plan = plan
        self._context = context
        self._outputs = Outputs(plan.layout.out)
        self._attempts = Attempts(ledger.instance, items)
        self._awaited = awaited

    def built(self, name: str, assets: Collection[str], computed: Collection[str] = ()) -> Iterator[Event]:
        """After a build of the item's `assets`."""
        with locked(self._plan.layout.event_lock(name)):
            item = self._subject(name)
            stale = {asset: cause for asset, cause in self._causes(name).items() if asset not in assets}
            yield from self._inputs(item, stale)
            for asset in self._plan.code.stages:
                if asset in item.assets and asset not in stale and not _is_failed_package(item, asset):
                    yield from self._result(item, asset, asset in computed)
                elif asset in assets:
                    yield from self._failure(item, asset)
            yield from self._standing(item)
            yield from self._staleness(item, stale)
            self._ledger.save(name, item.state, item.told, digest(stale) if stale else "")

    def observed(self, name: str, token: str) -> Iterator[Event]:
        """What has changed since the item's last build. `token` stands for that in the ledger."""
        with locked(self._plan.layout.event_lock(name)):
            if self._ledger.unreported({name: self._plan.states[name]}):
                return  # A run is ahead of this plan, or has yet to report.
            item = self._subject(name)
            stale = self._causes(name)
            yield from self._inputs(item, stale)
            # A new texture is a new version of the source files, but the geometry that was read from them holds.
            for asset, stage in self._plan.code.stages.items():
                holds = asset in item.assets and asset not in stale and asset not in item.state.faulty
                if holds and SOURCE_FILES in stage.parameters:
                    yield from self._result(item, asset, computed=False)
            yield from self._staleness(item, stale)
            self._ledger.save(name, item.state, item.told, token)

    def _subject(self, name: str) -> _Subject:
        assets = load_assets(self._plan.layout, name)
        sources = self._plan.source_checksums(name, assets)
        versions = {asset: entry.version for asset, entry in assets.items()} | {SOURCE_FILES: digest(sources)}
        return _Subject(name, self._plan.states[name], assets, sources, versions, self._ledger.told(name))

    def _causes(self, name: str) -> dict[str, str]:
        reasons = {} if self._plan.is_current(name) else self._plan.reasons(name)
        return {asset: "; ".join(causes) for asset, causes in reasons.items()}

    def _inputs(self, item: _Subject, stale: Mapping[str, str]) -> Iterator[Event]:
        """Inputs that match their stage have no version, so that undoing an edit restores the one that it last saw."""
        for asset in self._plan.code.stages:
            if (cause := stale.get(asset)) != item.told.stale.get(asset):
                tags = data_version_tag(digest(cause)) if cause else {}
                metadata = {"changed": cause or "nothing"}
                yield dg.AssetObservation(self._names.inputs(asset), None, metadata, item.name, tags)
        version = item.versions[SOURCE_FILES]
        if self._is_due(item, SOURCE_FILES, version):
            tags = version_tags(self._instance, version, "", {})
            listing = {"source": self._plan.items[item.name].source, "checksums": checksums_value(item.sources)}
            yield self._materialization(item, SOURCE_FILES, tags, listing | {"computed": False})

    def _staleness(self, item: _Subject, stale: dict[str, str]) -> Iterator[Event]:
        """Dagster shows an observation on its partition until the next materialization."""
        for asset in self._plan.code.stages:
            if (cause := stale.get(asset)) != item.told.stale.get(asset):
                yield self._observation(item, asset, {"stale": cause or "no"})
        item.told.stale = stale

    def _is_due(self, item: _Subject, asset: str, token: str) -> bool:
        """Whether a materialization must be reported, which is then taken as done."""
        changed = item.told.tokens.get(asset) != token
        item.told.tokens[asset] = token
        if changed or asset in self._awaited:
            return True
        # The partition is still red from a backfill that died.
        return self._context is not None and self._attempts.is_open(self._names.key(asset), item.name)

    def _materialization(self, item: _Subject, asset: str, tags: dict[str, str], metadata: dict[str, Any]) -> Event:
        key = self._names.key(asset)
        item.told.stale.pop(asset, None)
        # The partition's page has a banner for as long as the last run that planned it is one that failed.
        if asset not in self._awaited and self._attempts.was_planned(key, item.name):
            plan_partition(self._instance, self._context, key, item.name)
        return dg.AssetMaterialization(key, partition=item.name, tags=tags, metadata=metadata)

    def _observation(self, item: _Subject, asset: str, metadata: Mapping[str, Any]) -> Event:
        return dg.AssetObservation(self._names.key(asset), partition=item.name, metadata=metadata)

    def _result(self, item: _Subject, asset: str, computed: bool) -> Iterator[Event]:
        own = item.assets[asset]
        versions = {self._names.key(name): item.versions[name] for name in parents(self._plan.code.stages[asset])}
        token = digest(own.version, own.code, own.files, list(versions.values()))[:_TOKEN_LETTERS]
        if not self._is_due(item, asset, token):
            return
        versions[self._names.inputs(asset)] = digest(own.settings)
        tags = version_tags(self._instance, own.version, code_version(own.code), versions)
        try:
            step = Step.load(self._outputs.store, own.version)
            metadata = step_metadata(self._outputs.store, step, own.files)
        except DamagedCacheError as error:
            yield self._materialization(item, asset, tags, {"computed": computed, "damaged": str(error)})
            return
        yield self._materialization(item, asset, tags, metadata | self._extras(item, asset) | {"computed": computed})
        if asset in GATES:
            yield gate_evaluation(self._ledger, item.name, asset, step.findings)
        if asset in item.state.faulty and self._context:
            plan_partition(self._instance, self._context, self._names.key(asset), item.name)

    def _extras(self, item: _Subject, asset: str) -> dict[str, Any]:
        """What a partition shows beyond its own result."""
        if asset == "package":
            item.told.standing = _standing(item.state)
            return self._package_metadata(item)
        if asset == "repaired_mesh" and (drawn := item.assets.get("mesh_validation")):
            with suppress(DamagedCacheError):
                picture = Step.load(self._outputs.store, drawn.version).files.get(REPAIR_PICTURE)
                return picture_metadata(self._outputs.store, "repair_picture", picture)
        return {}

    def _package_metadata(self, item: _Subject) -> dict[str, Any]:
        area = item.state.area
        return {
            "status": item.state.status,
            "path": dg.MetadataValue.path(self._plan.layout.out / area / item.name) if area else "withdrawn",
            "package_checksum": item.state.figures.get("package_checksum", "") if area else "withdrawn",
        }

    def _failure(self, item: _Subject, asset: str) -> Iterator[Event]:
        """The asset gave no result, or it is the package of an item that failed."""
        had_result = bool(item.told.tokens.get(asset))
        item.told.tokens[asset] = ""
        if asset not in self._awaited:
            plan_partition(self._instance, self._context, self._names.key(asset), item.name)
        at_fault = asset == "package" or asset in item.state.broken
        if at_fault or had_result:
            yield self._observation(item, asset, errors_metadata(item.state.findings))
        if asset in GATES and (at_fault or had_result or asset in self._awaited):
            yield gate_evaluation(self._ledger, item.name, asset, item.state.findings, ran=at_fault)

    def _standing(self, item: _Subject) -> Iterator[Event]:
        """Replaces the status and the path of a package that has failed or was withdrawn."""
        if item.told.standing != _standing(item.state):
            item.told.standing = _standing(item.state)
            yield self._observation(item, "package", self._package_metadata(item))


def gate_evaluation(
    ledger: Ledger, item: str, gate: str, findings: Sequence[Finding], ran: bool = True
) -> dg.AssetCheckEvaluation:
    """A gate that an earlier failure kept from running has not passed, but is only a warning."""
    errors = errors_metadata(findings)
    check = dg.AssetCheckKey(ledger.names.key(gate), CHECK_NAME)
    verdict = "passes" if not errors else "fails" if ran else "did not reach this check"
    severity = dg.AssetCheckSeverity.ERROR if ran else dg.AssetCheckSeverity.WARN
    return check_evaluation(ledger.instance, check, item, not errors, severity, f"{literal(item)} {verdict}.", errors)


def _is_failed_package(item: _Subject, asset: str) -> bool:
    """Users' sensors take a materialization of `package` for one that they can use."""
    return asset == "package" and item.state.status == "failed"


def _standing(state: ItemState) -> str:
    return f"{state.status} {state.area} {state.figures.get('package_checksum')}"
