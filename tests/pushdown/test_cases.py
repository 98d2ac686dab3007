"""The result cases, as SQL."""

import csv
import dataclasses
import io
import itertools
import json
import os
import re

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import sqlglot

import cutline
from tests.pushdown.databases import Translated
from tests.support import cases
from tests.support.program import table_graph

pytestmark = pytest.mark.xdist_group("pushdown")
each_case = pytest.mark.parametrize("name", cases.NAMES)
OTHERS = ["redshift", "snowflake", "databricks"]
# Translation is slow, so all of it is left to the longer run.
TRANSLATED = list(itertools.product(OTHERS, cases.NAMES))[:: 1 if "SEEDS" in os.environ else 19]


def request_of(case):
    """A percent slice is refused, so its entities are asked for by their keys."""
    asked = case.export_keywords()
    if isinstance(asked["slice"], cutline.EntityPercentFilter):
        _, *rows = csv.reader(io.StringIO(case.expected.decode()))
        asked["slice"] = cutline.EntityFilter(row[1] for row in rows)
    return asked


@each_case
def test_duckdb_gives_the_values_from_csv(name, duck):
    case = cases.load(name)
    case.check(duck.run(case.from_csv(duck.folder), **request_of(case)))


@each_case
def test_a_pushdown_to_postgresql_gives_the_values(name, postgres):
    case = cases.load(name)
    case.check(postgres.run(postgres.load(case), **request_of(case)))


def without_refused(graph):
    """JSON gives way to a constant, and a list to one of its items."""
    text = re.sub(r"\w+( ->>? '\w+')+", "'1'", json.dumps(graph["nodes"]))
    text = re.sub(r"(top|last)_k\((\w+), \d+\)", r"max(\2)", text)
    return {**graph, "nodes": json.loads(text)}


def without_last_spaces(case):
    """Redshift's SQL refuses a string that ends in a space."""

    def trimmed(column):
        return pc.utf8_rtrim(column, " ") if column.type == pa.string() else column

    tables = {
        name: pa.table([trimmed(column) for column in table.columns], schema=table.schema)
        for name, table in case.tables.items()
    }
    return dataclasses.replace(case, tables=tables)


@each_case
def test_the_other_dialects_parse(name):
    case = cases.load(name)
    graph = case.with_sources(lambda node: f"{node}.parquet")
    planned = cutline.Graph.from_dict(without_refused(graph))
    outputs = [each["name"] for each in json.loads(planned.plan(format="json"))["outputs"]]
    for dialect in OTHERS:
        if without_refused(graph) != graph:
            with pytest.raises(cutline.RequestError, match=f"{dialect} cannot express"):
                cutline.Graph.from_dict(graph).plan(format="sql", dialect=dialect)
        sql = planned.plan(format="sql", dialect=dialect, **request_of(case))
        assert sqlglot.parse_one(sql, dialect).named_selects[: len(outputs)] == outputs


@pytest.mark.parametrize(("dialect", "name"), TRANSLATED)
def test_the_other_dialects_give_the_values_in_translation(dialect, name, tmp_path):
    given, warehouse = cases.load(name), Translated(tmp_path, dialect)
    case = without_last_spaces(given) if dialect == "redshift" else given
    graph = warehouse.load(case)
    if without_refused(graph) == graph and case == given:
        case.check(warehouse.run(graph, **request_of(case)))
        return
    wanted = case.run(without_refused(case.from_csv(tmp_path)), tmp_path)
    got = warehouse.run(without_refused(graph), **request_of(case))
    cases.assert_rows(got.to_pylist(), wanted.to_pylist())


@pytest.mark.parametrize("dialect", ["redshift", "databricks"])
def test_a_session_with_other_settings_is_refused(dialect, tmp_path):
    warehouse = Translated(tmp_path, dialect)
    graph = table_graph(warehouse.put("things", cases.numbered(pa.table({"id": [1]}))), {})
    assert len(warehouse.run(graph, cut="2025-01-01")) == 1
    warehouse.connection.execute("set timezone = 'Europe/London'")
    with pytest.raises(duckdb.Error, match="time zone must be UTC"):
        warehouse.run(graph, cut="2025-01-01")


def test_redshift_refuses_a_string_whose_last_space_it_would_ignore(tmp_path):
    warehouse = Translated(tmp_path, "redshift")
    source = warehouse.put("things", cases.numbered(pa.table({"id": [1], "s": ["a "]})))
    with pytest.raises(duckdb.Error, match="ends in a space"):
        warehouse.run(table_graph(source, {"s": "string"}), cut="2025-01-01")
