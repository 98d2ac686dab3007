"""Databricks SQL over Unity Catalog, through its own driver. Its SDK finds the credentials."""

import os
import re
from collections.abc import Sequence

from cutline._connectors import extras
from cutline._connectors.relational.database import Database, KeyPart
from cutline._connectors.relational.dialect import Column, Dialect, Kind
from cutline._connectors.relational.session import Batches, Session, fetch_by_size
from cutline.errors import RequestError

MOST_FETCHED_ROWS = 100_000
# A workspace may have other defaults. Without ANSI_MODE, a failed cast is NULL and a sum wraps.
SESSION = {"TIMEZONE": "UTC", "ANSI_MODE": "TRUE", "LEGACY_TIME_PARSER_POLICY": "CORRECTED"}

KEYS = """
select c.table_name, c.constraint_name as key_name, c.column_name,
    target.table_name as target_table, target.column_name as target_column
from information_schema.table_constraints k
join information_schema.key_column_usage c
    on c.constraint_schema = k.constraint_schema and c.constraint_name = k.constraint_name
left join information_schema.referential_constraints r
    on r.constraint_schema = k.constraint_schema and r.constraint_name = k.constraint_name
left join information_schema.key_column_usage target
    on target.constraint_catalog = r.unique_constraint_catalog
    and target.constraint_schema = r.unique_constraint_schema
    and target.constraint_name = r.unique_constraint_name
    and target.ordinal_position = c.position_in_unique_constraint
where k.table_schema = {schema}
    and (k.constraint_type = 'PRIMARY KEY' or target.table_schema = k.table_schema)
order by c.table_name, c.constraint_name, c.ordinal_position
"""

KINDS = {
    "boolean": Kind.BOOL,
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), Kind.INTEGER),
    **dict.fromkeys(("float", "double"), Kind.FLOAT),
    "decimal": Kind.DECIMAL,
    "date": Kind.DATE,
    "timestamp_ntz": Kind.LOCAL_TIME,
    "timestamp": Kind.INSTANT,
    **dict.fromkeys(("string", "varchar", "char"), Kind.TEXT),
    **dict.fromkeys(("struct", "array", "map", "variant"), Kind.NESTED),
}
TYPES = {
    Kind.FLOAT: "double",
    Kind.TEXT: "string",
    Kind.DATE: "date",
    Kind.LOCAL_TIME: "timestamp_ntz",
    Kind.INSTANT: "timestamp",
}


class DatabricksDialect(Dialect):
    kinds, types = KINDS, TYPES

    def stored(self, name: str) -> str:
        return name.lower()

    def name(self, name: str) -> str:
        if "${" in name:
            raise RequestError(f'Databricks would replace a part of the name "{name}"; use a view')
        return "`" + name.replace("`", "``") + "`"

    def text(self, text: str) -> str:
        """Two quotes would be two strings, and ${name} is replaced even within one."""
        escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
        return f"'{escaped}'"

    def digest(self, columns: Sequence[Column]) -> str:
        """The function passes over a NULL, and so would not see a value move to the next column."""
        values = (f"{value}, {value} is null" for value in map(self.value, columns))
        return f"xxhash64({', '.join(values)})"


class DatabricksSession(Session):
    def batches(self, sql: str, batch_bytes: int) -> Batches:
        with self.connection.cursor(buffer_size_bytes=batch_bytes) as cursor:
            cursor.execute(sql)
            yield from fetch_by_size(cursor.fetchmany_arrow, batch_bytes, MOST_FETCHED_ROWS)


class Databricks(Database):
    dialect = DatabricksDialect()
    default_schema = "default"
    connection_options = ("http_path",)

    def connect(self) -> Session:
        if not self.host or self.user or self.password:
            raise RequestError("write databricks://HOST/CATALOG, and set DATABRICKS_TOKEN")
        http_path = self.options.get("http_path") or os.environ.get("DATABRICKS_HTTP_PATH")
        if not http_path:
            raise RequestError(
                "name a SQL warehouse: add http_path=/sql/1.0/warehouses/ID, or set "
                "DATABRICKS_HTTP_PATH"
            )
        driver = extras.require("databricks.sql", "databricks")
        sdk = extras.require("databricks.sdk.core", "databricks")
        settings = sdk.Config(host=f"https://{self.host}")
        connection = driver.connect(
            server_hostname=self.host,
            http_path=http_path,
            credentials_provider=lambda: settings.authenticate,
            catalog=self.database,
            session_configuration=SESSION,
            max_download_threads=1,
            enable_telemetry=False,
            user_agent_entry="cutline",
        )
        return DatabricksSession(connection)

    def _catalog(self, view: str) -> str:
        schema = self.dialect.text(self.schema)
        return f"from information_schema.{view} where table_schema = {schema}"

    def list_tables(self, session: Session) -> list[str]:
        rows = session.rows(f"select table_name {self._catalog('tables')}")
        return [row["table_name"] for row in rows]

    def list_columns(self, session: Session, table: str) -> list[tuple[str, str]]:
        rows = session.rows(
            f"select column_name, full_data_type {self._catalog('columns')} "
            f"and table_name = {self.dialect.text(table)} order by ordinal_position"
        )
        return [
            (row["column_name"], re.split(r"\W", row["full_data_type"].lower())[0]) for row in rows
        ]

    def list_keys(self, session: Session) -> list[KeyPart]:
        sql = KEYS.format(schema=self.dialect.text(self.schema))
        return [KeyPart(**row) for row in session.rows(sql)]
