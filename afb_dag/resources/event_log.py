"""Dagster's single-file SQLite event log, over a connection that stays open."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import sqlalchemy
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage

_BUSY_TIMEOUT_S = 120


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """For each event, the stock storage makes an engine, inspects the schema, compiles its SQL and syncs the disk."""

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
