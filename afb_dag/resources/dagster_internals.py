"""All that afb uses of Dagster's private API. Its test says what an upgrade of Dagster has changed."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from functools import cached_property

import dagster as dg
import sqlalchemy
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage

AssetJob = UnresolvedAssetJobDefinition
"""What `define_asset_job` returns."""
DAEMON_MODULE = "dagster._daemon"
NO_COMPUTE_LOGS = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
HIDDEN_TAG_PREFIX = ".dagster/"
_BUSY_TIMEOUT_S = 120
"""How long one build waits while another writes events."""


def stored_values(instance: dg.DagsterInstance, keys: Set[str]) -> Mapping[str, str]:
    """From the instance's key-value table, which lasts exactly as long as its events."""
    return instance.daemon_cursor_storage.get_cursor_values(set(keys))


def store_values(instance: dg.DagsterInstance, values: Mapping[str, str]) -> None:
    instance.daemon_cursor_storage.set_cursor_values(values)


def last_event_id(instance: dg.DagsterInstance) -> int | None:
    return instance.event_log_storage.get_maximum_record_id()


def version_tags(instance: dg.DagsterInstance, data: str, code: str, parents: Mapping[str, str]) -> dict[str, str]:
    """The tags by which Dagster calls a partition stale: its code changes, or a parent gets a version after now."""
    now = str(last_event_id(instance))
    tags = {"dagster/data_version": data, "dagster/data_version_is_user_provided": "true", "dagster/code_version": code}
    for parent, version in parents.items():
        tags[f"dagster/input_data_version/{parent}"] = version
        tags[f"dagster/input_event_pointer/{parent}"] = now
    return tags


def plan_partition(context: dg.AssetExecutionContext, asset: str, partition: str) -> None:
    """A partition turns red when it was planned in a run that fails without it."""
    planned = AssetMaterializationPlannedData(dg.AssetKey(asset), partition=partition)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(context.job_name, context.op_def.name, planned)
    context.instance.report_dagster_event(event, context.run.run_id)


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
