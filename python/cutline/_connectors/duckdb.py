"""DuckDB files. While one is open for reading, DuckDB lets nobody write to it."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from cutline._connectors import extras
from cutline._connectors.database_files import DatabaseFile
from cutline._connectors.relational.database import KeyPart
from cutline._connectors.relational.dialect import TIMES, Column, Dialect, Kind
from cutline._connectors.relational.session import Batches, Session, empty_batch

ROW_BYTES = 256  # DuckDB sizes its batches in rows, so this is a guess.

COLUMNS = """
select column_name as name, data_type as type from duckdb_columns()
where database_name = current_database() and schema_name = {schema} and table_name = {table}
order by column_index
"""
TABLES = """
select table_name as name from information_schema.tables
where table_catalog = current_database() and table_schema = {schema}
"""
KEYS = """
select table_name, constraint_index::text as key_name,
    unnest(constraint_column_names) as column_name,
    referenced_table as target_table, unnest(referenced_column_names) as target_column
from duckdb_constraints()
where database_name = current_database() and schema_name = {schema}
    and constraint_type in ('PRIMARY KEY', 'FOREIGN KEY')
"""

KINDS = {
    "BOOLEAN": Kind.BOOL,
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "BIGINT"), Kind.INTEGER),
    **dict.fromkeys(("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"), Kind.INTEGER),
    **dict.fromkeys(("FLOAT", "DOUBLE"), Kind.FLOAT),
    **dict.fromkeys(("DECIMAL", "HUGEINT", "UHUGEINT"), Kind.DECIMAL),
    "DATE": Kind.DATE,
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), Kind.LOCAL_TIME),
    "TIMESTAMP WITH TIME ZONE": Kind.INSTANT,
    **dict.fromkeys(("VARCHAR", "UUID"), Kind.TEXT),
    **dict.fromkeys(("LIST", "STRUCT", "MAP"), Kind.NESTED),
}
TYPES = {
    Kind.FLOAT: "double",
    Kind.TEXT: "varchar",
    Kind.DATE: "date",
    Kind.LOCAL_TIME: "timestamp",
    Kind.INSTANT: "timestamptz",
}
SURVEYED_TYPES = {
    Kind.BOOL: pa.bool_(),
    Kind.INTEGER: pa.int64(),
    Kind.FLOAT: pa.float64(),
    Kind.DECIMAL: pa.null(),
    Kind.NESTED: pa.list_(pa.null()),
    **dict.fromkeys(TIMES, pa.timestamp("us")),
}


class DuckDbDialect(Dialect):
    kinds, types, byte_order = KINDS, TYPES, ' collate "binary"'

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def digest(self, columns: Sequence[Column]) -> str:
        texts = ", ".join(self.cast(self.value(column), Kind.TEXT) for column in columns)
        return f"('0x' || left(md5(to_json([{texts}])::varchar), 15))::bigint"

    def value(self, column: Column) -> str:
        value = super().value(column)
        if column.kind is Kind.NESTED:
            return self.cast(value, Kind.TEXT)
        if column.kind is Kind.LOCAL_TIME:  # A cast would round nanoseconds, perhaps past a cut.
            return f"make_timestamp(epoch_us({value}))"
        return value


class DuckDbSession(Session):
    """A cursor would be a second connection, with another time zone."""

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return [row for batch in self.batches(sql, 1 << 20) for row in batch.to_pylist()]

    def batches(self, sql: str, batch_bytes: int) -> Batches:
        result = self.connection.sql(sql)
        with result.to_arrow_reader(max(batch_bytes // ROW_BYTES, 1)) as reader:
            yield from reader
            yield empty_batch(reader.schema)


class DuckDb(DatabaseFile):
    dialect = DuckDbDialect()

    def connect(self) -> Session:
        connection = extras.require("duckdb", "duckdb").connect(str(self.path), read_only=True)
        connection.execute("set session timezone = 'UTC'; set enable_progress_bar = false")
        return DuckDbSession(connection)

    def explain(self, error: Exception) -> str:
        if re.search("Could not set lock|different configuration", str(error)):
            return f"{self.address.shown} is open for writing; close it there, and try again"
        return re.sub(r"(?s)\n+LINE \d+:.*", "", str(error))

    def list_tables(self, session: Session) -> list[str]:
        sql = TABLES.format(schema=self.dialect.text(self.schema))
        return [row["name"] for row in session.rows(sql)]

    def list_columns(self, session: Session, table: str) -> list[tuple[str, str]]:
        sql = COLUMNS.format(schema=self.dialect.text(self.schema), table=self.dialect.text(table))
        return [
            (row["name"], "LIST" if row["type"].endswith("]") else row["type"].partition("(")[0])
            for row in session.rows(sql)
        ]

    def list_keys(self, session: Session) -> list[KeyPart]:
        sql = KEYS.format(schema=self.dialect.text(self.schema))
        return [KeyPart(**row) for row in session.rows(sql)]

    def survey(self, session: Session, table: str, columns: Sequence[Column]) -> list[pa.DataType]:
        blobs = {name for name, kind in self.list_columns(session, table) if kind == "BLOB"}
        return [
            pa.binary() if column.name in blobs else SURVEYED_TYPES.get(column.kind, pa.string())
            for column in columns
        ]
