"""PostgreSQL, through ADBC, which streams a binary COPY as Arrow."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from cutline._connectors import extras
from cutline._connectors.relational import pg_catalog
from cutline._connectors.relational.database import Database, KeyPart
from cutline._connectors.relational.dialect import Column, Dialect, Kind
from cutline._connectors.relational.session import Batches, Session, empty_batch
from cutline._connectors.relational.snapshot import Snapshot

# One snapshot serves a whole reading. The rest fix how values are printed, and so their digests.
OPENING = (
    "begin isolation level repeatable read read only",
    "set local timezone = 'UTC'",
    "set local datestyle = 'ISO, YMD'",
    "set local intervalstyle = 'postgres'",
    "set local extra_float_digits = 3",
    "set local bytea_output = 'hex'",
)
# The planner takes a step of a pushdown for a row or two, and would join such steps pair by pair.
# Only hash joins are left. The others' new cost would make it compile the whole query first.
PUSHDOWN_SETTINGS = ("enable_nestloop", "enable_mergejoin", "jit")

RELATIONS = """
from pg_catalog.pg_class t
join pg_catalog.pg_namespace s on s.oid = t.relnamespace
join pg_catalog.pg_attribute c on c.attrelid = t.oid and c.attnum > 0 and not c.attisdropped
join pg_catalog.pg_type y on y.oid = c.atttypid
where s.nspname = {schema} and t.relkind in ('r', 'p', 'v', 'm', 'f')
    and has_column_privilege(t.oid, c.attnum, 'select')
"""
TABLES = f"select distinct t.relname as name {RELATIONS} and not t.relispartition"
COLUMNS = f"""
select c.attname as name, format_type(coalesce(nullif(y.typbasetype, 0), y.oid), null) as type
{RELATIONS} and t.relname = {{table}} order by c.attnum
"""
# A view's rows do not say who wrote them, and a grant of some columns does not show it.
SNAPSHOT = """
select txid_current_snapshot()::text as snapshot
from pg_catalog.pg_class t join pg_catalog.pg_namespace s on s.oid = t.relnamespace
where s.nspname = {schema} and t.relname = {table} and t.relkind in ('r', 'p')
    and has_table_privilege(t.oid, 'select')
"""

KINDS = {
    "boolean": Kind.BOOL,
    **dict.fromkeys(("smallint", "integer", "bigint"), Kind.INTEGER),
    **dict.fromkeys(("real", "double precision"), Kind.FLOAT),
    "numeric": Kind.DECIMAL,
    "date": Kind.DATE,
    "timestamp without time zone": Kind.LOCAL_TIME,
    "timestamp with time zone": Kind.INSTANT,
    **dict.fromkeys(("text", "character varying", "character", "uuid"), Kind.TEXT),
}
TYPES = {
    Kind.FLOAT: "double precision",
    Kind.TEXT: "text",
    Kind.DATE: "date",
    Kind.LOCAL_TIME: "timestamp",
    Kind.INSTANT: "timestamptz",
}


class PostgresDialect(Dialect):
    kinds, types, byte_order = KINDS, TYPES, ' collate "C"'

    def text(self, text: str) -> str:
        """This form means the same whatever standard_conforming_strings is."""
        return "E" + super().text(text)

    def digest(self, columns: Sequence[Column]) -> str:
        row = f"row({', '.join(map(self.value, columns))})::text"
        return f"('x' || left(md5({row}), 16))::bit(64)::bigint"


class PostgresSession(Session):
    def prepare_for_pushdown(self) -> None:
        with self.connection.cursor() as cursor:
            for setting in PUSHDOWN_SETTINGS:
                cursor.executescript(f"set local {setting} = off")

    def batches(self, sql: str, batch_bytes: int) -> Batches:
        with self.connection.cursor() as cursor:
            hint = {"adbc.postgresql.batch_size_hint_bytes": str(max(batch_bytes, 1))}
            cursor.adbc_statement.set_options(**hint)
            # The driver puts the query in brackets, which a last comment would swallow.
            cursor.execute(sql.rstrip("; \n") + "\n")
            reader = cursor.fetch_record_batch()
            yield from reader
            yield empty_batch(reader.schema)


class Postgres(Database):
    dialect = PostgresDialect()
    default_schema = "public"
    connection_options = ("sslmode",)

    def _uri(self) -> str:
        """libpq takes all that this leaves out from PG* variables, .pgpass and service files."""
        settings = {
            "user": self.user,
            "password": self.password,
            "sslmode": self.options.get("sslmode"),
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "30"),
            "client_encoding": "UTF8",
            "fallback_application_name": "cutline",
        }
        given = urlencode({name: each for name, each in settings.items() if each}, quote_via=quote)
        return f"postgresql://{self.host}/{quote(self.database)}?{given}"

    def connect(self) -> Session:
        driver = extras.require("adbc_driver_postgresql.dbapi", "postgres")
        connection = driver.connect(self._uri(), autocommit=True)
        with connection.cursor() as cursor:
            for statement in OPENING:
                cursor.executescript(statement)
        return PostgresSession(connection)

    def explain(self, error: Exception) -> str:
        """Leaves out the driver's codes, and the statement, which is not the user's."""
        message = re.sub(r"(?s)\n(LINE \d+|Query was):.*", "", str(error))
        return re.sub(r"(?s)^(.*?\[libpq\] )?(.*?ERROR: +)?", "", message)

    def list_tables(self, session: Session) -> list[str]:
        sql = TABLES.format(schema=self.dialect.text(self.schema))
        return [row["name"] for row in session.rows(sql)]

    def list_columns(self, session: Session, table: str) -> list[tuple[str, str]]:
        sql = COLUMNS.format(schema=self.dialect.text(self.schema), table=self.dialect.text(table))
        return [(row["name"], row["type"]) for row in session.rows(sql)]

    def snapshot(self, session: Session, table: str) -> Snapshot | None:
        sql = SNAPSHOT.format(schema=self.dialect.text(self.schema), table=self.dialect.text(table))
        return next((Snapshot(row["snapshot"]) for row in session.rows(sql)), None)

    def list_keys(self, session: Session) -> list[KeyPart]:
        return pg_catalog.list_keys(session, self.dialect.text(self.schema))
