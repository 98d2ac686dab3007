"""Real Debezium on real databases, whose tables are the oracle."""

import json
from datetime import datetime

import pytest

from tests.kafka.changing_tables import (
    UNCHANGED,
    Capture,
    MysqlTables,
    PostgresTables,
    compact,
    wait_until,
)
from tests.kafka.conftest import Topic
from tests.support.discovery import discover
from tests.support.program import table_graph
from tools import debezium
from tools.mysql import Mysql
from tools.postgres import Postgres

JSON_COLUMNS = ("tags", "nums", "attrs", "doc")


@pytest.fixture(scope="module")
def engine(broker):
    with debezium.Debezium(broker) as running:
        yield running


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield PostgresTables(server)


@pytest.fixture(scope="module")
def mysql():
    with Mysql() as server:
        yield MysqlTables(server)


@pytest.fixture(scope="module")
def forms(registry):
    return {
        "json": debezium.JSON,
        "bare": debezium.BARE_JSON,
        "avro": debezium.avro(registry.own_url),
        "flattened": debezium.FLATTENED,
        "rewritten": debezium.REWRITTEN,
    }


def source_of(topic, form, registry):
    return topic.source + (f"?registry={registry.url}" if form == "avro" else "")


def columns_of(database, form):
    columns = {"n": "int", **dict.fromkeys(database.LARGE, "string")}
    if form != "bare":
        return {**columns, "price": "float", "day": "timestamp", "seen": "timestamp"}
    times = {"day": "d", "seen": "us"}
    return columns | {name: {"type": "timestamp", "unit": unit} for name, unit in times.items()}


def as_in_table(row):
    values = {name.removeprefix("t_"): row[name] for name in row if name != "cut_date"}
    return values | {name: json.loads(values[name]) for name in JSON_COLUMNS if values.get(name)}


class Reader:
    """A store for each topic. The flattening transform drops truncates, so it gets only `kept`."""

    def __init__(self, project, capture, registry):
        self.project = project
        self.graphs = {
            (kind, form): table_graph(
                source_of(topic, form, registry),
                columns_of(capture.database, form),
                envelope="debezium",
                on_error="fail",
            )
            for (kind, form), topic in capture.topics.items()
            if kind == "kept" or "transform" not in capture.forms[form]
        }

    def check(self, moments):
        cuts = [word for cut, _ in moments for word in ("--cut", cut.isoformat())]
        for (kind, form), graph in self.graphs.items():
            self.project.store = f"{kind}-{form}"
            self.project.graph(graph)
            self.project.run("ingest")
            got = {cut: {} for cut, _ in moments}
            for row in self.project.rows("export", *cuts):
                got[datetime.fromisoformat(row["cut_date"])][row["t_id"]] = as_in_table(row)
            names = graph["nodes"]["things"]["columns"]
            for cut, tables in moments:
                rows = tables[kind].items()
                wanted = {key: {name: row[name] for name in names} for key, row in rows}
                assert got[cut] == wanted, (kind, form, cut)


def check_random_changes(project, capture, engine, registry, rounds, statements):
    reader = Reader(project, capture, registry)
    with capture.connector(engine):
        with capture.changing():
            capture.catch_up()
        moments = [capture.moment()]
        reader.check(moments)
        capture.ask_for_incremental_snapshot()
        with capture.changing():
            wait_until(lambda: capture.has_sent(b'"snapshot":"incremental"'), "a new snapshot")
            capture.catch_up()
        for number in range(rounds):
            moments.append(capture.moment())
            if number == 1:
                capture.truncate()
            capture.change(statements)
        moments.append(capture.moment())
        reader.check(moments)
        assert capture.has_sent(b'"snapshot":"true"')
        assert capture.has_sent(UNCHANGED) == bool(capture.database.LARGE)

        # Compaction may take away the only message that has a large value.
        for table in capture.tables.values():
            capture.database.send_whole_rows(table)
        capture.change(statements)
        moments.append(capture.moment())
    compact(*(capture.topics[each] for each in reader.graphs))
    reader.check(moments)
    print(f"{capture.statements} statements, {len(moments)} moments, {len(reader.graphs)} topics")


def test_a_store_equals_its_postgres_table(project, postgres, engine, broker, registry, forms):
    capture = Capture(postgres, broker, forms, seed=1)
    check_random_changes(project, capture, engine, registry, rounds=3, statements=100)


@pytest.mark.peers
@pytest.mark.parametrize("name", ["postgres", "mysql"])
def test_a_store_equals_its_table_through_many_changes(
    project, request, name, engine, broker, registry, forms
):
    capture = Capture(request.getfixturevalue(name), broker, forms, seed=2)
    check_random_changes(project, capture, engine, registry, rounds=10, statements=400)


def test_discover_writes_the_graph_of_a_default_connector(
    project, postgres, engine, broker, registry, forms
):
    postgres.run(
        """create table lines (basket int, line int, price numeric(10, 2), ship_date date,
            primary key (basket, line));
        insert into lines
            select i, 1, i + 0.25, date '2025-01-01' + i from generate_series(1, 30) i"""
    )
    topics = {form: Topic(broker, f"shop.public.lines.{form}").create() for form in forms}
    with engine.connector("shop", postgres.connector("shop", ["lines"]), forms):
        wait_until(lambda: all(each.end_offset() == 30 for each in topics.values()), "a snapshot")
        postgres.run("delete from lines where basket > 2; update lines set price = 7.5")
        sizes = {form: 60 if form == "flattened" else 88 for form in forms}
        wait_until(lambda: all(topics[f].end_offset() == sizes[f] for f in forms), "the changes")
    for form, topic in topics.items():
        found = discover(project, source_of(topic, form, registry))
        [node] = [node for node in found.nodes.values() if "source" in node]
        assert (node["envelope"], node["primary_key"]) == ("debezium", ["basket", "line"]), form
        assert list(node["columns"]) == ["basket", "line", "price", "ship_date"]
        assert found.has_doubt("decimal.handling.mode=string") == (form == "bare")
        kept = {name: node[name] for name in ("source", "envelope", "primary_key", "columns")}
        project.graph({"parent": "lines", "nodes": {"lines": {**kept, "prefix": "l"}}})
        project.store = form
        price = "Au4=" if form == "bare" else 7.5
        assert project.snapshot(cut="2100-01-01") == {
            basket: [1, price, f"2025-01-0{basket + 1}T00:00:00Z"] for basket in (1, 2)
        }
