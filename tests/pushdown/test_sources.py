"""How a source's names and values reach the SQL."""

import gzip
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest
import sqlglot

import cutline
from tests.pushdown.databases import Translated
from tests.support import cases
from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.xdist_group("pushdown")
LATER = {"cut": "2030-01-01"}
TEXTS = [
    "it's",
    "back\\slash\\",
    "\\'; select 1 --",
    'a"b`c',
    "two\nlines\r",
    "${x} $1 @y %s ?",
    "é",
]


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe"])
def test_times_are_read_as_ingest_reads_them(database, zone):
    changes = [
        datetime(2025, 3, 9),
        datetime(2025, 11, 2),
        datetime(2025, 4, 6),
        datetime(2025, 10, 5),
    ]
    times = [day + timedelta(minutes=15 * step) for day in changes for step in (*range(16), 105)]
    counts = [-1_500_000_001 + 77_777_777 * row for row in range(len(times))]
    table = pa.table(
        {
            "id": range(len(times)),
            "naive": times,
            "zoned": [time.replace(tzinfo=UTC) for time in times],
            "day": [date(2025, 3, 8) + timedelta(row % 3) for row in range(len(times))],
            "iso": [
                f"{time.isoformat()}{['', 'Z', '-05:30'][time.minute % 4 % 3]}" for time in times
            ],
            "spelled": [time.strftime("%d.%m.%Y %H:%M:%S") for time in times],
            **dict.fromkeys(("s", "ms", "us", "ns"), counts),
        }
    )
    columns = {
        **dict.fromkeys(("naive", "zoned", "day", "iso"), "timestamp"),
        "spelled": {"type": "timestamp", "format": "%d.%m.%Y %H:%M:%S"},
        **{unit: {"type": "timestamp", "unit": unit} for unit in ("s", "ms", "us", "ns")},
    }
    more = {"timezone": zone} if zone else {}
    [rows] = database.check(table_graph(database.put("times", table), columns, **more), LATER)
    assert len(rows) == len(times)


def test_other_types_convert_as_at_ingest(database):
    table = pa.table(
        {
            "id": pa.array([1, 2], pa.int16()),
            "price": [Decimal("0.10"), Decimal("12345678.99")],
            "small": pa.array([0.1, float("nan")], pa.float32()),
            "code": [-1, 7],
            "word": ["-1", "NA"],
            "flag": pa.array([1, 0], pa.int16()),
            "epoch": [1700000000.123456, 1700000000.9999996],
        }
    )
    columns = {"price": "float", "small": "float", "code": "int", "word": "string"}
    columns |= {"flag": "bool", "epoch": {"type": "timestamp", "unit": "s"}}
    graph = table_graph(database.put("things", table), columns)
    database.check(graph, LATER)
    graph = table_graph(
        graph["nodes"]["things"]["source"], {"code": "int", "word": "string"}, null_values=["-1"]
    )
    [rows] = database.check(graph, LATER)
    assert rows["t_code"].null_count == rows["t_word"].null_count == 1


def test_text_stays_text(database):
    name = "we'ird \"\\ name"
    table = pa.table({"id": TEXTS, name: TEXTS})
    quoted = ", ".join("'" + text.replace("'", "''") + "'" for text in TEXTS[1:])
    graph = table_graph(
        database.put("odd' table", table),
        {"id": "string", "text": {"type": "string", "path": name}},
        filters=f"text in ({quoted})".replace("${", "$${"),
    )
    spine = pa.table({"id": TEXTS, "cut_date": ["2030-01-01"] * len(TEXTS), name: TEXTS})
    some = {**LATER, "slice": cutline.EntityFilter(TEXTS[:-1])}
    sliced, along = database.check(graph, some, {"spine": spine})
    assert sorted(sliced["t_text"].to_pylist()) == sorted(TEXTS[1:-1])
    assert along[name].to_pylist() == TEXTS


@pytest.mark.parametrize("dialect", ["redshift", "snowflake", "databricks"])
def test_text_stays_text_in_the_other_dialects(dialect, tmp_path):
    name = 'a"b`c'
    graph = table_graph("a.csv", {"id": "string", "text": {"type": "string", "path": name}})
    warehouse = Translated(tmp_path, dialect)
    query = warehouse.parse(graph, slice=cutline.EntityFilter(TEXTS))
    literals = {each.this.replace("\\u007B", "{") for each in query.find_all(sqlglot.exp.Literal)}
    assert set(TEXTS) <= literals
    assert name in {each.name for each in query.find_all(sqlglot.exp.Column)}


def test_long_names_stay_apart_in_postgresql(postgres):
    stem = "é" * 40
    source = postgres.put("events", pa.table({"k": [1, 1], "x": [2, 5]}))
    graph = events_graph(source, {"x": "int"}, [f"min(x) as {stem}a", f"max(x) as {stem}b"])
    [rows] = postgres.check(graph, LATER)
    assert (rows[f"e_{stem}a"].to_pylist(), rows[f"e_{stem}b"].to_pylist()) == ([2], [5])


@pytest.mark.parametrize("cursor", [None, "batch"])
def test_ties_in_a_table_are_settled_as_its_connector_reads(postgres, cursor):
    table = pa.table(
        {
            "batch": ["a", "B", "a", "B", "a", "a"],
            "k": [1] * 6,
            "x": [5, 9, None, 4, 5, None],
            "s": ["a", "c", "Z", "d", "B", "b"],
        }
    )
    postgres.put("events", table)
    source = postgres.source("events", cursor)
    postgres.check(
        events_graph(source, {"x": "int", "s": "string"}, "last_k(s, 9) as order"), LATER
    )
    postgres.check(
        table_graph(source, {"id": {"type": "int", "path": "k"}, "x": "int", "s": "string"}), LATER
    )


def test_the_copies_of_an_expanded_row_keep_their_order(database):
    rows = [(1, 2), (1, 1), (1, 3)]
    events = pa.table({"k": [k for k, _ in rows], "id": [id for _, id in rows]})
    parts = pa.table({"event": [1, 2, 3, 2, 1, 3], "x": [5, 8, 1, 4, 9, 0]})
    graph = events_graph(
        database.put("events", cases.numbered(events)), {"id": "int"}, "last_k(p_x, 9) as order"
    )
    source = database.put("parts", cases.numbered(parts))
    graph["nodes"]["parts"] = {
        "source": source,
        "prefix": "p",
        "columns": {"event": "int", "x": "int"},
    }
    graph["edges"].append({"from": "events.id", "to": "parts.event", "reduce": False})
    [result] = database.check(graph, LATER)
    assert result["e_order"].to_pylist() == [[0, 1, 9, 5, 4, 8]]


def test_duckdb_reads_a_folder_of_csv_files_in_order(duck):
    files = {
        "b/2.csv": 'k,x,s\n1, 4.0e1 ,""\n',
        "a.csv": "s,K,x\nNA,1,NA\n,1,3\n",
        "_temporary/c.csv": "k,x,s\n1,99,hidden\n",
        "_day=1/c.csv": "k,x,s\n1,9,partition\n",
    }
    for name, text in files.items():
        (duck.folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (duck.folder / "in" / name).write_text(text)
    (duck.folder / "in/c.csv.gz").write_bytes(gzip.compress(b"k;x;s\n1;7; z\n"))
    reduce = ["last_k(x, 9) as xs", "last_k(s, 9) as texts"]
    [rows] = duck.check(events_graph("in?format=csv", {"x": "int", "s": "string"}, reduce), LATER)
    assert rows.select(["e_xs", "e_texts"]).to_pylist() == [
        {"e_xs": [7, 40, 3, 9], "e_texts": [" z", "", "NA", "partition"]}
    ]


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        ("*.csv", [0, 2]),
        ("*.parquet", [0]),
        ("[1]/a.csv", [3]),
        ("[1]", [3]),
        ("[1]/*.csv", [4]),
        ("1/.././*.csv", [0, 2]),
    ],
)
def test_duckdb_reads_the_files_that_ingest_does(duck, source, ids):
    duck.folder /= "[a]*"
    for id, name in enumerate(["a", ".b", "_c", "[1]/a", "1/a"]):
        (duck.folder / name).parent.mkdir(exist_ok=True)
        if source != "[1]":
            (duck.folder / f"{name}.csv").write_text(f"id\n{id}\n")
        if "csv" not in source:
            duck.put(name, pa.table({"id": [id]}))
    [rows] = duck.check(table_graph(source, {}), LATER)
    assert sorted(rows["t_id"].to_pylist()) == ids


def test_duckdb_reads_partitions_structs_and_nanoseconds(duck):
    table = pa.table(
        {
            "k": [1, 1, 1, 1],
            "_part": ["10", "007", "10", None],
            "at": pa.array([1_999, 2_500, 999, 0], pa.timestamp("ns")),
            "inner": [{"x": 1}, {"x": 2}, {"x": 3}, {"x": 4}],
        }
    )
    pyarrow.parquet.write_to_dataset(table, duck.folder / "in", ["_part"], use_threads=False)
    columns = {"_part": "string", "at": "timestamp", "x": {"type": "int", "path": "inner.x"}}
    reduce = [f'last_k("{name}", 9) as {name}s' for name in columns]
    [rows] = duck.check(events_graph("in?format=parquet", columns, reduce, static=True), LATER)
    assert rows["e_xs"].to_pylist() == [[4, 3, 1, 2]]


def test_a_table_with_the_node_s_name_stands_for_a_source_that_cannot_be_read(duck):
    duck.connection.execute("create table events as from (values (1, 8), (1, 3)) as listed (k, x)")
    graph = events_graph("kafka://nowhere.invalid:9092/topic", {"x": "int"}, "last(x) as x")
    assert duck.run(graph, **LATER)["e_x"].to_pylist() == [3]
