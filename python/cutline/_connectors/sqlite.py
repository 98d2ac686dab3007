"""SQLite files. A column's declared type is only a hint there: each value has its own."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from cutline._connectors.connector import Piece, Reading
from cutline._connectors.database_files import DatabaseFile
from cutline._connectors.relational.database import KeyPart
from cutline._connectors.relational.dialect import Column, Dialect, Kind
from cutline._connectors.relational.session import Batches, Session, fetch_by_size

MOST_ARGUMENTS = 100  # Of one function.
MOST_FETCHED_ROWS = 20_000
SURVEYED_ROWS = 1_000_000
# The Julian days of the years 763 to 3501. As Unix times, these lie in the first weeks of 1970.
JULIAN_DAYS = "between 2000000 and 3000000"

# What the words of a declared type hint at. The first that fits counts.
HINTS = {
    "bool": Kind.BOOL,
    "date|timestamp": Kind.LOCAL_TIME,
    r"real|floa|doub|money|(dec|num).*,\s*[1-9]": Kind.FLOAT,
}
KINDS = {kind.name: kind for kind in Kind}
TYPES = {Kind.TEXT: "text"}


def _digest(*values: object) -> int:
    digest = hashlib.blake2b(ascii(values).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


class _DigestSum:
    """SQLite's own sum would overflow."""

    def __init__(self) -> None:
        self._total = 0

    def step(self, digest: int | None) -> None:
        self._total += digest or 0

    def finalize(self) -> Any:
        return str(self._total)


def _decode(text: bytes) -> str | bytes:
    """Text that is not UTF-8 goes on as bytes, so that the engine names its record."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text


def _to_array(values: Sequence[object]) -> pa.Array:
    """Mixed values go as text, which the engine reads as the graph's type, or refuses."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1:
        return pa.array(values)
    texts = [each if each is None or isinstance(each, bytes) else str(each) for each in values]
    return pa.array(texts, pa.binary() if bytes in kinds else pa.string())


class SqliteDialect(Dialect):
    kinds, types, byte_order = KINDS, TYPES, " collate binary"
    unusable_cursor = "NULL or of another type than its first value"

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def digest(self, columns: Sequence[Column]) -> str:
        # Python's driver would fail at an argument that is text but not UTF-8.
        terms = [
            f"case typeof({each}) when 'text' then cast({each} as blob) else {each} end"
            for each in map(self.reference, columns)
        ]
        while len(terms) > MOST_ARGUMENTS:
            terms[:MOST_ARGUMENTS] = [f"cutline_digest({', '.join(terms[:MOST_ARGUMENTS])})"]
        return f"cutline_digest({', '.join(terms)})"

    def sum_digests(self, test: str, digest: str) -> str:
        return f"cutline_sum(case when {test} then {digest} end)"

    def is_usable_cursor(self, column: Column) -> str:
        kind = "integer" if column.kind is Kind.INTEGER else "text"
        return f"typeof({self.reference(column)}) = '{kind}'"

    def value(self, column: Column) -> str:
        value = self.reference(column)
        if column.kind is not Kind.LOCAL_TIME:
            return value
        return (
            f"case when typeof({value}) in ('real', 'integer') and {value} {JULIAN_DAYS} "
            f"then strftime('%Y-%m-%d %H:%M:%f', {value}) else {value} end"
        )

    def ordered(self, column: Column) -> str:
        return self.reference(column) + self.byte_order


class SqliteSession(Session):
    def rows(self, sql: str) -> list[dict[str, Any]]:
        cursor = self.connection.execute(sql)
        names = [column[0] for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def batches(self, sql: str, batch_bytes: int) -> Batches:
        cursor = self.connection.execute(sql)
        names = [column[0] for column in cursor.description]

        def fetch(count: int) -> pa.Table:
            if rows := cursor.fetchmany(count):
                return pa.table(list(map(_to_array, zip(*rows, strict=True))), names)
            return pa.table([pa.array([], pa.int64())] * len(names), names)

        yield from fetch_by_size(fetch, batch_bytes // 8, MOST_FETCHED_ROWS)


class Sqlite(DatabaseFile):
    dialect = SqliteDialect()

    def connect(self) -> Session:
        connection = sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True, timeout=30)
        connection.text_factory = _decode
        connection.create_function("cutline_digest", -1, _digest, deterministic=True)
        connection.create_aggregate("cutline_sum", 1, _DigestSum)
        # One transaction serves a whole reading, whatever is written meanwhile.
        connection.execute("begin")
        return SqliteSession(connection)

    def explain(self, error: Exception) -> str:
        if "not a database" in str(error):
            return (
                f"{self.address.shown} is not a database of SQLite; add ?format= to say what it is"
            )
        return str(error)

    def read(self, reading: Reading) -> Iterator[Piece]:
        """SQLite would compare the text '10' with a number otherwise than the engine does."""
        return super().read(replace(reading, conditions=[]))

    def list_tables(self, session: Session) -> list[str]:
        """Without SQLite's own, and those in which it keeps an index of text or of shapes."""
        listed = session.rows("pragma table_list")
        internal = {row["name"] for row in listed if row["type"] == "shadow"}
        sql = "select name from sqlite_master where type in ('table', 'view')"
        names = (row["name"] for row in session.rows(sql))
        return [name for name in names if name not in internal and not name.startswith("sqlite_")]

    def _table_info(self, session: Session, table: str) -> list[dict[str, Any]]:
        rows = session.rows(f"pragma table_xinfo({self.dialect.text(table)})")
        return [row for row in rows if row["hidden"] != 1]

    def _kind_of(self, session: Session, table: str, name: str, declared: str) -> Kind:
        """A cursor is compared as it is stored, so it goes by its first value."""
        hints = (kind for words, kind in HINTS.items() if re.search(words, declared.lower()))
        if name.lower() != self.options.get("cursor", "").lower():
            return next(hints, Kind.OTHER)
        quote = self.dialect.name
        first = session.rows(
            f"select typeof(t.{quote(name)}) as type from {quote(table)} as t "
            f"where t.{quote(name)} is not null limit 1"
        )
        stored = first[0]["type"] if first else "integer"
        return {"integer": Kind.INTEGER, "text": Kind.TEXT}.get(stored, Kind.OTHER)

    def list_columns(self, session: Session, table: str) -> list[tuple[str, str]]:
        return [
            (row["name"], self._kind_of(session, table, row["name"], row["type"]).name)
            for row in self._table_info(session, table)
        ]

    def _key_names(self, session: Session, table: str) -> list[str]:
        parts = sorted((row["pk"], row["name"]) for row in self._table_info(session, table))
        return [name for place, name in parts if place]

    def _foreign_keys(self, session: Session, table: str, tables: list[str]) -> Iterator[KeyPart]:
        """A declaration may spell its target in any case, and leave out the primary key's name."""
        for row in session.rows(f"pragma foreign_key_list({self.dialect.text(table)})"):
            for target in (name for name in tables if name.lower() == row["table"].lower()):
                wanted = row["to"] or "".join(self._key_names(session, target)[row["seq"] :][:1])
                names = (each["name"] for each in self._table_info(session, target))
                column = next((name for name in names if name.lower() == wanted.lower()), None)
                yield KeyPart(table, f"foreign {row['id']}", row["from"], target, column)

    def list_keys(self, session: Session) -> list[KeyPart]:
        # Views have no keys, and one that is broken, like a virtual table, cannot be described.
        sql = "select name from sqlite_master where type = 'table' and rootpage > 0"
        tables = [row["name"] for row in session.rows(sql)]
        parts = []
        for table in tables:
            parts += [KeyPart(table, "primary", name) for name in self._key_names(session, table)]
            parts += self._foreign_keys(session, table, tables)
        return parts

    def survey(self, session: Session, table: str, columns: Sequence[Column]) -> list[pa.DataType]:
        """A declared type is believed only where the values bear it out."""
        tests = []
        for column in columns:
            value = self.dialect.reference(column)
            is_text = f"typeof({value}) = 'text' and {value} <> ''"
            is_odd = f"{value} not in (0, 1, '')" if column.kind is Kind.BOOL else is_text
            tests.append(f"max(case typeof({value}) when 'blob' then 2 else {is_odd} end)")
        sample = f"select * from {self.dialect.name(table)} limit {SURVEYED_ROWS}"
        sql = f"select {', '.join(tests)} from ({sample}) as t"
        believed = {Kind.BOOL: pa.bool_(), Kind.FLOAT: pa.float64()}
        return [
            pa.binary() if odd == 2 else pa.null() if odd else believed.get(column.kind, pa.null())
            for column, odd in zip(columns, session.connection.execute(sql).fetchone(), strict=True)
        ]
