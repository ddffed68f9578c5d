"""All that afb uses of Dagster's private API. Its test says what an upgrade of Dagster has changed."""

from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, cast

import dagster as dg
import sqlalchemy
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.launcher import RunLauncher
from dagster._core.scheduler.instigation import InstigatorStatus
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

AssetJob = UnresolvedAssetJobDefinition
"""What `define_asset_job` returns."""
DAEMON_MODULE = "dagster._daemon"
NO_COMPUTE_LOGS = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
HIDDEN_TAG_PREFIX = ".dagster/"
KEYS_PER_QUERY = 5000
"""Well below the number of variables that SQLite takes in one statement."""
_BUSY_TIMEOUT_S = 120
"""How long one build waits while another writes events."""


def stored_values(instance: dg.DagsterInstance, keys: Set[str]) -> Mapping[str, str]:
    """From the instance's key-value table, which lasts exactly as long as its events."""
    return instance.daemon_cursor_storage.get_cursor_values(set(keys))


def store_values(instance: dg.DagsterInstance, values: Mapping[str, str]) -> None:
    instance.daemon_cursor_storage.set_cursor_values(values)


def last_event_id(instance: dg.DagsterInstance) -> int | None:
    return instance.event_log_storage.get_maximum_record_id()


def data_version_tag(version: str) -> dict[str, str]:
    return {"dagster/data_version": version}


def version_tags(
    instance: dg.DagsterInstance, data: str, code: str, parents: Mapping[dg.AssetKey, str]
) -> dict[str, str]:
    """The tags by which Dagster calls a partition stale: its code changes, or a parent gets a version after now."""
    now = str(last_event_id(instance))
    tags = data_version_tag(data) | {"dagster/data_version_is_user_provided": "true", "dagster/code_version": code}
    for parent, version in parents.items():
        tags[f"dagster/input_data_version/{parent.to_user_string()}"] = version
        tags[f"dagster/input_event_pointer/{parent.to_user_string()}"] = now
    return tags


def plan_partition(
    instance: dg.DagsterInstance, context: dg.OpExecutionContext | None, asset: dg.AssetKey, partition: str
) -> None:
    """A partition turns red when it was planned in a run that then fails without it."""
    job, step, run_id = (context.job_name, context.op_def.name, context.run.run_id) if context else ("", "", "")
    planned = AssetMaterializationPlannedData(asset, partition=partition)
    instance.report_dagster_event(dg.DagsterEvent.build_asset_materialization_planned_event(job, step, planned), run_id)


class Attempts:
    """Which of some partitions runs have planned, as it was when each asset was first asked about."""

    def __init__(self, instance: dg.DagsterInstance, partitions: Collection[str]) -> None:
        self._instance = instance
        self._partitions = set(partitions) if len(partitions) <= KEYS_PER_QUERY else None
        self._last: dict[tuple[dg.AssetKey, dg.DagsterEventType], Mapping[str, int]] = {}

    def was_planned(self, asset: dg.AssetKey, partition: str) -> bool:
        return partition in self._ids(asset, dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED)

    def is_open(self, asset: dg.AssetKey, partition: str) -> bool:
        """Whether no materialization followed the last plan."""
        planned = self._ids(asset, dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED).get(partition)
        return bool(planned and planned > self._ids(asset, dg.DagsterEventType.ASSET_MATERIALIZATION).get(partition, 0))

    def _ids(self, asset: dg.AssetKey, kind: dg.DagsterEventType) -> Mapping[str, int]:
        if (asset, kind) not in self._last:
            self._last[asset, kind] = self._instance.get_latest_storage_id_by_partition(asset, kind, self._partitions)
        return self._last[asset, kind]


def latest_record(instance: dg.DagsterInstance, asset: dg.AssetKey, partition: str | None) -> dg.EventLogRecord | None:
    chosen = dg.AssetRecordsFilter(asset, asset_partitions=[partition] if partition else None)
    return next(iter(instance.fetch_materializations(chosen, limit=1).records), None)


def check_evaluation(
    instance: dg.DagsterInstance,
    check: dg.AssetCheckKey,
    partition: str | None,
    passed: bool,
    severity: dg.AssetCheckSeverity,
    description: str,
    metadata: Mapping[str, Any],
) -> dg.AssetCheckEvaluation:
    """Dagster calls a partition's check missing unless it names the partition's last materialization."""
    target = None
    if record := latest_record(instance, check.asset_key, partition):
        target = AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
    return dg.AssetCheckEvaluation(
        check.asset_key, check.name, passed, metadata, target, severity, description, partition=partition
    )


def report_outside_run(
    instance: dg.DagsterInstance, event: dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation
) -> None:
    """Dagster holds one verdict for each check, partition and run, and takes all events without a run for one run's.

    So the earlier verdict makes way. Where another process puts its own in first, that one stands.
    """
    if isinstance(event, dg.AssetCheckEvaluation) and event.partition is not None:
        row = {"asset_key": event.asset_key.to_string(), "check_name": event.check_name, "partition": event.partition}
        with cast(SqlEventLogStorage, instance.event_log_storage).index_connection() as connection:
            connection.execute(AssetCheckExecutionsTable.delete().filter_by(run_id="", **row))
    with suppress(sqlalchemy.exc.IntegrityError):
        instance.report_runless_asset_event(event)


def last_check_passed(instance: dg.DagsterInstance, check: dg.AssetCheckKey) -> bool | None:
    """None where the last evaluation, of any partition, is neither a pass nor an error."""
    record = instance.event_log_storage.get_latest_asset_check_execution_by_key([check]).get(check)
    evaluation = record.evaluation if record and record.status.name != "PLANNED" else None
    is_verdict = evaluation and (evaluation.passed or evaluation.severity == dg.AssetCheckSeverity.ERROR)
    return evaluation.passed if evaluation and is_verdict else None


def forget_toggles(instance: dg.DagsterInstance) -> None:
    """Each sensor and schedule runs or not as its definition says, whatever was last clicked."""
    for state in instance.all_instigator_state():
        instance.update_instigator_state(state.with_status(InstigatorStatus.DECLARED_IN_CODE))


def announce_cancellation(launcher: RunLauncher, run_id: str) -> None:
    if (run := launcher._instance.get_run_by_id(run_id)) and not run.is_finished:
        launcher._instance.report_run_canceling(run)


def instance_of(context: dg.OutputContext) -> dg.DagsterInstance:
    return context.step_context.instance


def was_launched(run: dg.DagsterRun) -> bool:
    """Whether a web server or a daemon started it."""
    return run.remote_job_origin is not None


def is_automatic(run: dg.DagsterRun) -> bool:
    return "dagster/sensor_name" in run.tags or "dagster/schedule_name" in run.tags


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """The single-file SQLite event log, over a connection that stays open.

    For each event, the stock storage makes an engine, inspects the schema, compiles its SQL and syncs the disk.
    """

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(
            self._conn_string, max_overflow=-1, connect_args={"timeout": _BUSY_TIMEOUT_S, "check_same_thread": False}
        )
        # With a write-ahead log this risks only the last events in a power cut, and those are reported again.
        sqlalchemy.event.listen(
            engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL")
        )
        return engine

    @contextmanager
    def _connect(self) -> Iterator[sqlalchemy.Connection]:
        with self._engine.begin() as connection:
            yield connection

    @cached_property
    def _tables(self) -> list[str]:
        return sqlalchemy.inspect(self._engine).get_table_names()

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    @cached_property
    def _has_index_columns(self) -> bool:
        return self.has_asset_key_index_cols()

    def _has_asset_key_index_cols_on_connection(self, conn: sqlalchemy.Connection) -> bool:
        return self._has_index_columns

    def dispose(self) -> None:
        super().dispose()
        self._engine.dispose()
