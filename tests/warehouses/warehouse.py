"""A schema to fill, and two ways to read it: through the engine, and a piece at a time."""

import itertools
import os
from collections import defaultdict
from contextlib import closing, contextmanager
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import adbc_driver_postgresql.dbapi
import pytest

import cutline
from cutline._connectors import connect
from cutline._connectors.connector import Address, Reading

ONE_SERVER = pytest.mark.xdist_group("warehouses")


class Pool:
    """ADBC reads the server's types at each login, which would be most of these tests' time."""

    def __init__(self):
        self._connect = adbc_driver_postgresql.dbapi.connect
        self._idle = defaultdict(list)

    def connect(self, uri, autocommit):
        idle = self._idle[uri, os.environ.get("PGPASSWORD")]
        connection = idle.pop() if idle else self._connect(uri, autocommit=autocommit)

        def give_back():
            with connection.cursor() as cursor:
                cursor.executescript("rollback")
            idle.append(connection)

        return SimpleNamespace(cursor=connection.cursor, close=give_back)

    def close(self):
        for connection in itertools.chain(*self._idle.values()):
            connection.close()


class Warehouse:
    def __init__(self, server, start, schema, folder, logins):
        self.server, self.schema, self.folder, self.logins = server, schema, folder, logins
        self.scheme = start.partition(":")[0]
        self._start = start
        self.run(f"create schema {schema}")

    @contextmanager
    def _cursor(self):
        connection = adbc_driver_postgresql.dbapi.connect(self.server.uri, autocommit=True)
        with closing(connection), connection.cursor() as cursor:
            cursor.executescript(f"set search_path = {self.schema}")
            yield cursor

    def run(self, script):
        """Statements are split at each semicolon."""
        with self._cursor() as cursor:
            for statement in filter(str.strip, script.split(";")):
                cursor.executescript(statement)

    def load(self, tables):
        with self._cursor() as cursor:
            for name, table in tables.items():
                cursor.adbc_ingest(name, table, db_schema_name=self.schema)

    def uri(self, table=None, **options):
        options = {"schema": self.schema, **({"table": table} if table else {}), **options}
        return self._start + urlencode(options, quote_via=quote)

    def connector(self, table=None, **options):
        return connector_of(self.uri(table, **options))

    def reader(self, table, columns, replaces=False, conditions=(), **options):
        return Reader(self.uri(table, **options), columns, replaces, conditions)

    def snapshot(self, graph, **how):
        """Ingests, and returns each entity's other columns by its key."""
        cutline.Graph.from_dict(graph, self.folder).ingest(self.folder / "store", **how)
        with cutline.Session(self.folder / "store") as session:
            table = session.export("2030-01-01").to_arrow()
        rows = [list(row.values()) for row in table.to_pylist()]
        return {row[1]: row[2:] for row in rows}


def connector_of(uri):
    parts = urlsplit(uri)
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    return connect(Address(parts.scheme, parts.netloc, parts.path, options, None, "the source"))


class Reader:
    """Keeps marks as the engine does, and the rows by their place in the source's order."""

    def __init__(self, uri, columns, replaces, conditions):
        self.uri, self.columns, self.replaces, self.conditions = uri, columns, replaces, conditions
        self.marks, self.rows = {}, {}

    def pieces(self, most_rows=3, replays=False, memory_bytes=1 << 20):
        connector = connector_of(self.uri)
        marks = list(self.marks.values())
        return connector.read(
            Reading(
                self.columns,
                self.conditions,
                marks,
                self.replaces,
                replays,
                most_rows,
                memory_bytes,
                is_snapshot=self.replaces,
            )
        )

    def read(self, most_pieces=None, most_rows=3, **how):
        """The new rows. After `most_pieces` it stops, as a crash would."""
        new = {}
        with closing(self.pieces(most_rows, **how)) as pieces:
            for count, piece in enumerate(pieces):
                if count == most_pieces:
                    break
                rows = placed(piece)
                assert len(rows) <= most_rows and not rows.keys() & self.rows.keys()
                self.marks[piece.mark.name, piece.mark.number] = piece.mark
                self.rows |= rows
                new |= rows
        return list(new.values())

    def replay(self):
        pieces = self.pieces(replays=True)
        return {place: row for piece in pieces for place, row in placed(piece).items()}


def placed(piece):
    rows = [] if piece.rows is None else [tuple(row.values()) for row in piece.rows.to_pylist()]
    first = piece.mark.next - len(rows)
    return {(piece.mark.number, place): row for place, row in enumerate(rows, first)}
