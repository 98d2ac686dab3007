"""Puts tables where a dialect can read them, and runs a graph there and in a store."""

import itertools
import warnings
from urllib.parse import quote

import duckdb
import pyarrow.parquet
import sqlglot

import cutline
from tests.support import cases

numbers = itertools.count()


class Database:
    def __init__(self, folder):
        self.folder = folder

    def load(self, case):
        return case.with_sources(lambda node: self.put(node, case.tables[node]))

    def sql(self, graph, **asked):
        planned = cutline.Graph.from_dict(graph, self.folder)
        return planned.plan(format="sql", dialect=self.dialect, **asked)

    def from_store(self, graph, *requests):
        store = self.folder / f"store-{next(numbers)}"
        with warnings.catch_warnings(action="ignore", category=cutline.CutlineWarning):
            cutline.Graph.from_dict(graph, self.folder).ingest(store)
            with cutline.Session(store) as session:
                return [session.export(**asked).to_arrow() for asked in requests]

    def check(self, graph, *requests):
        """That each request gives what a store of the same sources gives, which is returned."""
        results = self.from_store(graph, *requests)
        for asked, wanted in zip(requests, results, strict=True):
            got = self.run(graph, **asked)
            assert got.column_names == wanted.column_names
            cases.assert_rows(got.to_pylist(), wanted.to_pylist(), "spine" in asked)
        return results


class DuckDb(Database):
    dialect = "duckdb"

    def __init__(self, folder, zone="America/St_Johns"):
        super().__init__(folder)
        self.connection = duckdb.connect(
            config={"threads": 1, "autoinstall_known_extensions": False}
        )
        self.connection.execute(f"set timezone = '{zone}'")

    def put(self, name, table):
        pyarrow.parquet.write_table(table, self.folder / f"{name}.parquet")
        return f"{name}.parquet"

    def run(self, graph, **asked):
        return self.connection.sql(self.sql(graph, **asked)).to_arrow_table()


class PostgreSql(Database):
    dialect = "postgres"

    def __init__(self, folder, link):
        super().__init__(folder)
        self.link, self.schema = link, f"Schema {next(numbers)}"

    def source(self, name, cursor=None):
        options = f"schema={quote(self.schema)}&table={quote(name)}"
        return f"${{WAREHOUSE}}?{options}" + (f"&cursor={quote(cursor)}" if cursor else "")

    def put(self, name, table):
        """Newest first, so that nothing comes out right by the order on disk."""
        with self.link.cursor() as cursor:
            cursor.execute(f'create schema if not exists "{self.schema}"')
            cursor.adbc_ingest(
                name, table[::-1] if len(table) else table, db_schema_name=self.schema
            )
        return self.source(name, cases.POSITION if cases.POSITION in table.column_names else None)

    def run(self, graph, **asked):
        return cutline.Graph.from_dict(graph, self.folder).pushdown(**asked).to_arrow()


class Translated(DuckDb):
    """A dialect whose service is not at hand, as sqlglot reads it and DuckDB then runs it."""

    def __init__(self, folder, dialect):
        super().__init__(folder, "UTC")
        self.dialect = dialect
        self.connection.execute(f"set integer_division = {dialect == 'redshift'}")
        self.connection.execute("create macro raise_error(text) as error(text)")
        self.connection.execute("create macro btrim(text, letters) as trim(text, letters)")
        self.connection.execute("create macro rint(number) as round_even(number, 0)")

    def put(self, name, table):
        self.connection.from_arrow(table).create(name)
        return (
            f"{self.dialect}://nowhere.invalid/db?schema=main&table={name}&cursor={cases.POSITION}"
        )

    def parse(self, graph, **asked):
        [query] = sqlglot.parse(self.sql(graph, **asked), self.dialect)
        assert isinstance(query, sqlglot.exp.Select)
        return query

    def run(self, graph, **asked):
        query = self.parse(graph, **asked).transform(self.adapt)
        return self.connection.sql(query.sql("duckdb")).to_arrow_table()

    def adapt(self, part):
        """For the names of collations and of types, which sqlglot does not translate."""
        if isinstance(part, sqlglot.exp.Collate):
            return part.this
        if isinstance(part, sqlglot.exp.Typeof):
            if not part.find(sqlglot.exp.Column):
                return sqlglot.exp.Literal.string("bigint")
            column = part.find(sqlglot.exp.Column).sql("duckdb")
            zoned = "TIMESTAMP_TZ" if self.dialect == "snowflake" else "timestamp"
            return sqlglot.parse_one(f"if(typeof({column}) like '%ZONE', '{zoned}', '')", "duckdb")
        return part
