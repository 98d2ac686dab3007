"""A query meets a bad or a repeated record as ingest does."""

from datetime import datetime

import duckdb
import pyarrow as pa
import pytest

import cutline
from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.xdist_group("pushdown")
LATER = {"cut": "2030-01-01"}
SPINE = {"spine": pa.table({"id": [1], "cut_date": ["2030-01-01"]})}
DAY = datetime(2025, 1, 1)
FAILURES = (cutline.DataError, cutline.SurroundingsError, duckdb.Error)

# A type, a good value and a bad one, and whether SQL can tell that it is bad without failing.
BAD_VALUES = [
    ("int", [2.0, 2.5], True),
    ("int", [2.0, 2.0**53], True),
    ("int", ["2", "two"], True),
    ("int", ["2", "0x10"], False),
    ("float", ["2.5", "much"], True),
    ("bool", ["yes", "on"], True),
    ("bool", [1, 2], True),
    ("timestamp", ["2025-01-01", "epoch"], True),
    ("timestamp", ["2025-01-01", "01/02/2025"], False),
    ("timestamp", ["2025-01-01", "2025-02-30"], False),
    ({"type": "timestamp", "format": "%d/%m/%Y"}, ["01/02/2025", "01/02/25"], False),
]


def counting(database, columns, types, **more):
    """Over two records, of which the second is another entity's, and from after every cut."""
    table = pa.table({"k": [1, 2], "ts": [DAY, datetime(2031, 1, 1)], **columns})
    types = {"ts": "timestamp", **types}
    source = database.put("events", table)
    return events_graph(source, types, "count(*) as n", date_key="ts", **more)


def assert_both_refuse(database, graph, reason=None):
    with pytest.raises(cutline.DataError, match=reason):
        database.from_store(graph)
    for asked in (LATER, SPINE):
        with pytest.raises(FAILURES, match=reason):
            database.run(graph, **asked)


def quarantining(graph):
    node = list(graph["nodes"].values())[-1]
    node["on_error"] = "quarantine"
    return graph


@pytest.mark.parametrize(("kind", "values", "is_sure"), BAD_VALUES)
def test_a_value_that_does_not_convert_even_in_an_unused_column(database, kind, values, is_sure):
    graph = counting(database, {"x": values}, {"x": kind})
    assert_both_refuse(database, graph, "column x: " if is_sure else None)
    asked = {"cut": "2032-01-01"}
    if is_sure:
        [rows] = database.check(quarantining(graph), asked)
        assert rows["t_id"].to_pylist() == [1]
    else:
        with pytest.raises(FAILURES):
            database.run(quarantining(graph), **asked)


def test_a_float_of_32_bits_is_too_large_for_an_int_sooner(database):
    graph = counting(database, {"x": pa.array([2.0, 2.0**24], pa.float32())}, {"x": "int"})
    with pytest.raises(FAILURES, match="column x"):
        database.run(graph, **LATER)


def test_a_null_date_key(database):
    graph = counting(database, {"ts": [DAY, None]}, {})
    assert_both_refuse(database, graph, "e_ts: the date key is NULL")
    assert len(database.check(quarantining(graph), LATER)[0]) == 1


def test_a_null_date_key_that_the_source_is_asked_to_leave_out_is_no_fault(postgres):
    columns = {"ts": [DAY, None], "s": ["paid", "open"]}
    graph = counting(postgres, columns, {"s": "string"}, filters="s = 'paid'")
    assert len(postgres.check(graph, LATER)[0]) == 1


@pytest.mark.parametrize(
    ("bad", "reason"),
    [({"id": None}, "primary key"), ({"v": None}, "version key"), ({"ts": None}, "date key")],
)
def test_a_version_needs_its_keys_but_a_deletion_no_date(database, bad, reason):
    good = {"id": 1, "v": DAY, "ts": DAY, "op": "u"}
    deletion = {"id": 2, "v": datetime(2025, 2, 1), "ts": None, "op": "d"}
    rows = [good, {**good, "id": 2}, deletion, {**good, "v": datetime(2025, 3, 1), **bad}]
    graph = table_graph(
        database.put("things", pa.Table.from_pylist(rows)),
        {"v": "timestamp", "ts": "timestamp", "op": "string"},
        version_key="v",
        date_key="ts",
        deleted="op = 'd'",
    )
    assert_both_refuse(database, graph, f"the {reason} is NULL")
    assert database.check(quarantining(graph), LATER)[0]["t_id"].to_pylist() == [1]


@pytest.mark.parametrize(
    "more",
    [
        {"annotations": "cast(s as int) as unused"},
        {"annotations": "cast('2025-01-01' || s as timestamp) as unused"},
        {"filters": "cast(s as int) > 0"},
    ],
)
def test_a_fragment_that_fails_on_a_record_that_no_cut_needs(database, more):
    good = " 10:00" if "timestamp" in str(more) else "1"
    assert_both_refuse(database, counting(database, {"s": [good, " BC"]}, {"s": "string"}, **more))


def test_a_pushdown_s_error_is_the_reason_alone(postgres):
    with pytest.raises(
        cutline.DataError, match=r'^a bad record in events: column x: "2.5" .*store$'
    ):
        postgres.run(counting(postgres, {"x": [2.0, 2.5]}, {"x": "int"}), **LATER)


def test_equal_records_count_once_under_a_primary_key(database):
    table = pa.table({"k": [1] * 5, "id": [1, 1, 1, None, None], "x": [2, 2, 3, None, None]})
    source = database.put("events", table)
    for keys, count in (({"primary_key": "id"}, 3), ({}, 5)):
        graph = events_graph(source, {"id": "int", "x": "int"}, "count(*) as n", **keys)
        assert database.check(graph, LATER)[0]["e_n"].to_pylist() == [count]


def test_a_whole_float_in_a_string_key_is_its_digits(database):
    source = database.put("events", pa.table({"k": [7.0, 1e15]}))
    [rows] = database.check(events_graph(source, {}, "count(*) as n", key="string"), LATER)
    assert sorted(rows["t_id"].to_pylist()) == ["1000000000000000", "7"]
    source = database.put("large", pa.table({"k": [7.0, 2.0**53]}))
    graph = events_graph(source, {}, "count(*) as n", key="string")
    with pytest.raises(FAILURES, match="column k"):
        database.run(graph, **LATER)
    assert len(database.check(quarantining(graph), LATER)[0]) == 1


def test_a_csv_file_s_keys_and_words_for_null_are_read_as_at_ingest(duck):
    (duck.folder / "a.csv").write_text(
        "k,x\n7.0,1\n7,n/a\n07.0,None\n1.10,2\n9007199254740994.0,4\n"
    )
    graph = quarantining(events_graph("a.csv", {"x": "int"}, "count(*) as n", key="string"))
    assert sorted(duck.check(graph, LATER)[0]["t_id"].to_pylist()) == ["07.0", "1.10", "7"]


@pytest.mark.parametrize("values", [[0.5], [DAY]])
def test_a_value_that_sql_would_spell_differently_is_refused(database, values):
    source = database.put("things", pa.table({"id": [1], "s": values}))
    with pytest.raises(FAILURES, match="spell differently"):
        database.run(table_graph(source, {"s": "string"}), **LATER)


def test_a_time_that_postgresql_would_round_is_refused(postgres):
    graph = counting(postgres, {"x": ["2025-01-01 00:00:00.9999999"] * 2}, {"x": "timestamp"})
    with pytest.raises(cutline.DataError, match="column x"):
        postgres.run(graph, **LATER)


def test_a_local_end_of_the_calendar_is_read_as_at_ingest(database):
    columns = {"x": [datetime(9999, 12, 31, 23, 59, 59), None]}
    graph = counting(database, columns, {"x": "timestamp"}, timezone="America/New_York")
    graph["nodes"]["events"]["reduce"] = "max(x) as x"
    database.check(graph, {"cut": "2032-01-01"})


def test_a_quantile_beside_an_infinity_is_never_null(database):
    source = database.put("events", pa.table({"k": [1, 1], "x": [float("-inf"), 1.0]}))
    try:
        database.check(events_graph(source, {"x": "float"}, "median(x) as x"), LATER)
    except FAILURES as error:
        assert "beside an infinity" in str(error)


def test_json_with_a_repeated_name_is_refused_in_duckdb(duck):
    columns = {"s": ['{"a": 1, "a": 2}'] * 2}
    graph = counting(duck, columns, {"s": "string"}, filters="s ->> 'a' = '2'")
    with pytest.raises(duckdb.Error, match="repeats a name"):
        duck.run(graph, **LATER)


def test_ties_go_by_stored_values_whatever_their_declared_types(postgres):
    source = postgres.put(
        "events", pa.table({"k": [1] * 4, "s": [9, 10] * 2, "x": ["9", "9", "10", "10"]})
    )
    reduce = ["last_k(s, 4) as s", "last_k(x, 4) as x"]
    [rows] = postgres.check(events_graph(source, {"s": "string", "x": "int"}, reduce), LATER)
    assert rows.select(["e_s", "e_x"]).to_pylist() == [
        {"e_s": ["10", "10", "9", "9"], "e_x": [9, 10, 9, 10]}
    ]


def test_a_list_of_paths_is_refused_and_an_optional_column_is_read(duck):
    source = duck.put("things", pa.table({"id": [1], "x": [2]}))
    duck.check(table_graph(source, {"x": {"type": "int", "optional": True}}), LATER)
    with pytest.raises(cutline.RequestError, match="a list of paths"):
        duck.sql(table_graph(source, {"x": {"type": "int", "path": ["x", "y"]}}))
