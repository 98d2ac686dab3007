"""The connector of a SQL database: its address, its tables, and the start of each reading."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import unquote

import pyarrow as pa

from cutline._connectors.connector import (
    Address,
    Connector,
    ForeignKey,
    Piece,
    Reading,
    Table,
)
from cutline._connectors.options import keeps_removed
from cutline._connectors.relational.dialect import Column, Dialect, Kind
from cutline._connectors.relational.session import Batches, Session
from cutline._connectors.relational.snapshot import Snapshot
from cutline._connectors.relational.table_source import TableSource
from cutline.errors import CutlineError, RequestError, SurroundingsError

QUERY_BATCH_BYTES = 2 << 20


@dataclass(frozen=True)
class KeyPart:
    """A column of a primary key or, with a target, of a foreign key within the schema."""

    table_name: str
    key_name: str
    column_name: str
    target_table: str | None = None
    target_column: str | None = None


class Database(Connector, ABC):
    """Its catalog methods take and give names as the catalog has them."""

    dialect: Dialect
    default_schema: str
    connection_options: Sequence[str]

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.options = address.options
        allowed = ("schema", "table", "cursor", "on_removal", "format", *self.connection_options)
        for name, value in self.options.items():
            if name not in allowed:
                raise RequestError(f'"{name}" is no option here; there are {", ".join(allowed)}')
            if not value:
                raise RequestError(f'the option "{name}" is empty; give it a value or leave it out')
        self.database = self.read_address(address)
        self.schema = self.dialect.stored(self.options.get("schema", self.default_schema))

    def read_address(self, address: Address) -> str:
        """Takes a server's host and login, and returns the database's name."""
        if self.options.get("format", "relational") != "relational":
            raise RequestError("a database's format is relational; write that, or leave it out")
        login, _, self.host = address.host.rpartition("@")
        user, _, password = login.partition(":")
        self.user, self.password = unquote(user), unquote(password)
        # They would pass for a part of the database's name, which errors print.
        if "?" in address.path:
            raise RequestError("the variable has options of its own; write ${NAME}&table=NAME")
        database = self.dialect.stored(address.path.strip("/"))
        if not database or "/" in database:
            raise RequestError(f"write {address.scheme}://HOST/DATABASE?schema=NAME&table=NAME")
        return database

    @abstractmethod
    def connect(self) -> Session: ...

    @abstractmethod
    def list_tables(self, session: Session) -> list[str]:
        """Views too."""

    @abstractmethod
    def list_columns(self, session: Session, table: str) -> list[tuple[str, str]]:
        """Names and types, in the table's order. There are none if there is no such table."""

    @abstractmethod
    def list_keys(self, session: Session) -> list[KeyPart]:
        """Each key's parts come in order."""

    def snapshot(self, session: Session, table: str) -> Snapshot | None:
        """None unless the table's rows say which transaction wrote them."""
        return None

    def explain(self, error: Exception) -> str:
        return str(error)

    @contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with closing(self.connect()) as session:
                yield session
        except CutlineError:
            raise
        except Exception as error:
            # Drivers share no type of error. Their tracebacks hold the credentials.
            raise SurroundingsError(" ".join(self.explain(error).split())) from None

    def tables(self) -> list[Table] | None:
        if "table" in self.options:
            return None
        with self._session() as session:
            names, parts = sorted(self.list_tables(session)), self.list_keys(session)
        if not names:
            raise SurroundingsError(f'the schema "{self.schema}" has no tables that can be read')
        return [self._describe(name, parts) for name in names]

    def _describe(self, name: str, parts: Sequence[KeyPart]) -> Table:
        spoken = self.dialect.spoken
        own = [part for part in parts if part.table_name == name]
        foreign_keys = [
            ForeignKey(*map(spoken, (part.column_name, part.target_table, part.target_column)))
            for part in own
            if part.target_table
            and part.target_column
            and sum(other.key_name == part.key_name for other in own) == 1
        ]
        primary_key = [spoken(part.column_name) for part in own if not part.target_table]
        return Table(spoken(name), {"table": spoken(name)}, primary_key, foreign_keys)

    def query(self, sql: str) -> pa.RecordBatchReader:
        def stream() -> Batches:
            with self._session() as session:
                session.prepare_for_pushdown()
                yield from session.batches(sql, QUERY_BATCH_BYTES)

        batches = stream()
        first = next(batches)
        alike = (batch.cast(first.schema) for batch in itertools.chain([first], batches))
        return pa.RecordBatchReader.from_batches(first.schema, alike)

    def read(self, reading: Reading) -> Iterator[Piece]:
        if "table" not in self.options:
            raise RequestError("this is a whole schema; add table=NAME")
        table = self.dialect.stored(self.options["table"])
        # The host is left out, so that a replica or a restored copy goes on from the same place.
        name = f"{self.database}.{self.schema}.{table}"
        keeps = keeps_removed(self.address)
        with self._session() as session:
            source = TableSource(
                session,
                self.dialect,
                name,
                f"{self.dialect.name(self.schema)}.{self.dialect.name(table)}",
                self._columns(session, table),
                self.options.get("cursor"),
                lambda: self._primary_key(session, table),
                reading,
                self.snapshot(session, table) if "cursor" in self.options else None,
            )
            yield from source.old_rows() if reading.replays else source.new_rows(keeps)

    def _columns(self, session: Session, table: str) -> list[Column]:
        listed = self.list_columns(session, table)
        if not listed:
            names = ", ".join(sorted(map(self.dialect.spoken, self.list_tables(session)))[:30])
            raise SurroundingsError(
                f'the schema "{self.schema}" has no table "{table}" that can be read; '
                f"it has {names or 'none'}"
            )
        return [Column(name, self.dialect.kinds.get(kind, Kind.OTHER)) for name, kind in listed]

    def _primary_key(self, session: Session, table: str) -> list[str]:
        parts = [part for part in self.list_keys(session) if not part.target_table]
        return [part.column_name for part in parts if part.table_name == table]
