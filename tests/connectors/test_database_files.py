"""SQLite and DuckDB files."""

import sqlite3
from contextlib import closing
from datetime import datetime, timezone

import duckdb
import pytest
import yaml

import cutline
from tests.connectors.support import features, ingest
from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.filterwarnings("ignore::cutline.CutlineWarning")

# Neither names nor values would lead to these keys.
SHOP = """
create table "People's" (badge integer primary key, height double, photo blob);
create table visits (
    seq integer primary key, who integer references "People's", seen timestamp, paid decimal(8, 2)
);
insert into "People's" values (1, 2, 'a'::blob), (2, 1.5, null), (3, null, null);
insert into visits values
    (1, 1, '2024-01-05 10:00:00', 10), (2, 1, '2024-04-05 10:00:00', 2.5),
    (10, 2, '2024-07-05 10:00:00', null), (11, 3, '2024-11-05 10:00:00', 4);
"""
COLUMNS = {"seq": "int", "k": {"type": "int", "path": "who"}, "paid": "float", "seen": "timestamp"}


def run_sqlite(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql.replace("'a'::blob", "x'61'"))


def run_duckdb(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


@pytest.fixture(params=[run_sqlite, run_duckdb])
def change(request, tmp_path):
    request.param(tmp_path / "shop.db", SHOP)
    return lambda sql: request.param(tmp_path / "shop.db", sql)


def visits(options=""):
    graph = events_graph(f"shop.db?table=visits{options}", {}, "sum(paid) as paid", date_key="seen")
    graph["nodes"]["events"]["columns"] = COLUMNS
    return graph


def test_discover_uses_the_declared_keys_and_writes_nothing(installed, change):
    before = (installed.folder / "shop.db").read_bytes()
    installed.run("discover", "shop.db", "-o", "graph.yaml")
    graph = yaml.safe_load((installed.folder / "graph.yaml").read_text())
    people = graph["nodes"][graph["parent"]]
    assert people["columns"] == {"badge": "int", "height": "float"}
    assert list(graph["nodes"]["visits"]["columns"].values()) == [
        "int",
        "int",
        "timestamp",
        "float",
    ]
    assert graph["edges"] == [{"from": f"{graph['parent']}.badge", "to": "visits.who"}]
    table = cutline.Graph.load(installed.folder / "graph.yaml").export("2025-01-01").features
    (paid,) = [name for name in table if name.endswith("paid_sum")]
    assert table[paid].droplevel(0).dropna().to_dict() == {1: 12.5, 3: 4}
    assert (installed.folder / "shop.db").read_bytes() == before
    assert {path.name for path in installed.folder.iterdir()} == {"shop.db", "graph.yaml"}


@pytest.mark.parametrize("options", ["", "&cursor=seq", "&cursor=seen"])
def test_new_events_are_read_once(tmp_path, change, options):
    assert ingest(tmp_path, visits(options)).records == 4
    assert ingest(tmp_path, visits(options)).records == 0
    change("insert into visits values (100, 2, '2024-12-01 00:00:00', 7)")
    assert ingest(tmp_path, visits(options)).records == 1
    assert features(tmp_path) == {1: [12.5], 2: [7], 3: [4]}


@pytest.mark.parametrize("options", ["", "&cursor=seq"])
@pytest.mark.parametrize(
    ("edit", "paid"),
    [("update visits set paid = 11 where seq = 1", 13.5), ("delete from visits where seq = 2", 10)],
)
def test_a_changed_event_stops_the_ingest(tmp_path, change, options, edit, paid):
    ingest(tmp_path, visits(options))
    change(edit)
    with pytest.raises(cutline.DataError, match='rebuild="events"'):
        ingest(tmp_path, visits(options))
    ingest(tmp_path, visits(options), rebuild="events")
    assert features(tmp_path)[1] == [paid]


def test_a_parent_follows_updates_and_deletes(tmp_path, change):
    change("create table t (id int, x text); insert into t values (1, 'a'), (2, 'b'), (3, 'c')")
    graph = table_graph("shop.db?table=t", {"x": "string"}, filters="x <> 'c'")
    ingest(tmp_path, graph)
    change("update t set x = 'C' where id = 3; delete from t where id = 1")
    ingest(tmp_path, graph)
    assert features(tmp_path) == {2: ["b"], 3: ["C"]}


def test_sqlites_loose_values_are_read_by_what_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_sqlite(
        "loose.sqlite",
        """
        create table t (id integer primary key, n integer, digits text, code text, flag boolean,
            price numeric(6, 2), day text, julian datetime, created_at integer, mixed);
        insert into t values
            (1, '', '10', '007', 1, 3, '31/01/2024', julianday('2024-01-31 06:00'), 1706680800, 1),
            (2, 9007199254740993, '', '8', 0, 4, '', '2024-02-01T00:00:00Z', null, 'x');
        create virtual table search using fts5(words);
        """,
    )
    assert "search_data" not in cutline.discover("loose.sqlite", parent="t").text
    graph = yaml.safe_load(cutline.discover("loose.sqlite?table=t").text)
    columns = graph["nodes"]["t"]["columns"]
    assert columns["price"] == "float" and columns["flag"] == "bool"
    ingest(tmp_path, table_graph("loose.sqlite?table=t", columns | {"n": "int"}))
    day, six, next_day = (
        datetime(2024, *parts, tzinfo=timezone.utc) for parts in ((1, 31), (1, 31, 6), (2, 1))
    )
    assert features(tmp_path) == {
        1: [None, 10, "007", True, 3, day, six, six, "1"],
        2: [9007199254740993, None, "8", False, 4, None, next_day, None, "x"],
    }


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ("'many'", "", '"many" is not'),
        ("1.5", "", '"1.5" is not'),
        ("cast(x'ff' as text)", "", "column x"),
        ("'many'", "&cursor=x", "of another type than its first value in 1 of"),
    ],
)
def test_a_value_that_does_not_fit_stops_the_ingest(tmp_path, value, options, message):
    sql = f"create table t (id int, x int); insert into t values (1, 1), (2, {value})"
    run_sqlite(tmp_path / "t.sqlite", sql)
    with pytest.raises(cutline.DataError, match=message):
        ingest(tmp_path, table_graph(f"t.sqlite?table=t{options}", {"x": "int"}))


def test_duckdbs_own_types(tmp_path):
    run_duckdb(
        tmp_path / "t.duckdb",
        "create table t as select 1::hugeint as id, '2024-01-01 09:00+09'::timestamptz as zoned, "
        "'2024-01-01 00:00:00.0000009'::timestamp_ns as fine, {'a': [1]} as nested, "
        "'x'::enum('x') as choice",
    )
    columns = {"zoned": "timestamp", "fine": "timestamp", "nested": "string", "choice": "string"}
    ingest(tmp_path, table_graph("t.duckdb?table=t&cursor=zoned", columns))
    midnight = datetime(2024, 1, 1, tzinfo=timezone.utc)
    assert features(tmp_path) == {1: [midnight, midnight, '{"a":[1]}', "x"]}


def test_a_file_that_cannot_be_read_is_named(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("notes.db", "id,name\n" * 100)
    assert "python -m cutline" in project.refusal("discover", "notes.db", status=2)
    with pytest.raises(cutline.SurroundingsError, match="not a database of SQLite"):
        cutline.discover("notes.db")
    with pytest.raises(cutline.SurroundingsError, match="there is no file"):
        cutline.discover("absent.sqlite")
    assert not (project.folder / "absent.sqlite").exists()
    with duckdb.connect("busy.duckdb"), pytest.raises(OSError, match="open for writing"):
        cutline.discover("busy.duckdb")
