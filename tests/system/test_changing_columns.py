"""A stored node's columns and annotations change, with its source gone."""

import json

import pyarrow as pa
import pytest

import cutline
from tests.support.program import events_graph

COLUMNS = {"ts": "timestamp", "x": "int", "y": "decimal(6,2)", "note": "string"}
RECORD = {"k": 1, "ts": "2025-01-01", "x": 3, "y": 0.25, "note": "a", "extra": 7}


def declare(project, reduce, columns=COLUMNS, source="log/*.jsonl", **more):
    return project.graph(events_graph(source, columns, reduce, date_key="ts", **more))


def arrive(project, day, *changes):
    """The earlier files are rotated away."""
    for path in project.folder.glob("log/*"):
        path.unlink()
    records = ({**RECORD, "ts": f"2025-01-0{day}", **each} for each in changes or [{}])
    project.write(f"log/{day}.jsonl", "".join(json.dumps(each) + "\n" for each in records))


def store_first_day(project, *changes, **more):
    arrive(project, 1, *changes)
    declare(project, "count(*) as n", **more)
    project.run("ingest")
    arrive(project, 2)


@pytest.mark.parametrize(
    ("columns", "more", "value", "wanted"),
    [
        (dict(reversed(COLUMNS.items())), {}, "sum(x)", 6),
        ({"ts": "timestamp", "y": "decimal(6,2)"}, {}, "sum(y)", 0.5),
        ({**COLUMNS, "x": "float", "y": "float"}, {}, "sum(x + y)", 6.5),
        ({**COLUMNS, "x": "decimal(9,1)", "y": "decimal(9,3)"}, {}, "sum(x + y)::text", "6.500"),
        ({"ts": "timestamp", "y": {"type": "int", "path": "x"}}, {}, "sum(y)", 6),
        (COLUMNS, {"annotations": ["x * 2 as a", "a + 1 as b"]}, "sum(b)", 14),
        ({**COLUMNS, "extra": {"type": "int", "from_now_on": True}}, {}, "sum(extra)", 7),
    ],
)
def test_a_change_needs_no_source(project, columns, more, value, wanted):
    store_first_day(project, annotations="x as a")
    declare(project, f"{value} as v", columns, **more)
    assert project.snapshot() == {1: [wanted]}
    assert project.status()["nodes"][1]["records"] == 2
    project.run("verify")


@pytest.mark.parametrize(
    ("columns", "more", "reason"),
    [
        ({**COLUMNS, "extra": "int"}, {}, "from_now_on"),
        ({**COLUMNS, "note": "int"}, {}, "note is now read in another way"),
        ({**COLUMNS, "y": "decimal(6,1)"}, {}, "y is now read in another way"),
        (
            {**COLUMNS, "x": {"type": "int", "path": "extra", "from_now_on": True}},
            {},
            "another way",
        ),
        (COLUMNS, {"annotations": "x + 1 as a"}, "filters changed"),
        (COLUMNS, {"filters": "a > 1"}, "filters changed"),
        (COLUMNS, {"null_values": "3"}, "null_values changed"),
    ],
)
def test_any_other_change_asks_for_a_rebuild(project, columns, more, reason):
    settings = {"annotations": "x as a", "filters": "a > 0"}
    store_first_day(project, **settings)
    declare(project, "count(*) as n", columns, **settings | more)
    refusal = project.refusal("ingest", status=2)
    assert reason in refusal and "--rebuild events" in refusal


def test_a_column_may_widen_under_a_filter_that_only_compares_it(project):
    store_first_day(project, {}, {"x": -1}, filters="x > 0")
    declare(project, "sum(x) as v", {**COLUMNS, "x": "float"}, filters="x > 0")
    assert project.snapshot() == {1: [6.0]}


def test_a_column_from_now_on_is_announced(project):
    store_first_day(project)
    declare(project, "count(*) as n", {**COLUMNS, "extra": {"type": "int", "from_now_on": True}})
    assert "NULL in the 1 records" in project.run("ingest").stderr
    assert "NULL" not in project.run("ingest").stderr


@pytest.mark.parametrize(
    ("columns", "more"),
    [({**COLUMNS, "x": "decimal(2,0)"}, {}), (COLUMNS, {"annotations": "note::int as a"})],
)
def test_a_change_that_fails_on_a_stored_row_leaves_the_store_as_it_was(project, columns, more):
    store_first_day(project, {"x": 100})
    declare(project, "sum(x) as v", columns, **more)
    project.limits = {"commit_ms": 0}
    assert "fails on a stored row" in project.refusal("ingest")
    assert [row["e_n"] for row in project.rows("export", "--cut", "2030-01-01")] == [1]


def test_a_misspelled_new_column_costs_no_stored_one(project):
    store_first_day(project)
    renamed = {"ts": "timestamp", "amount": "int"}
    declare(project, "sum(amount) as v", renamed)
    assert "give it `path: x`" in project.refusal("ingest", status=2)
    declare(
        project, "sum(amount) as v", {**renamed, "amount": {"type": "int", "from_now_on": True}}
    )
    assert "stays as it was" in project.refusal("ingest")
    assert "stays as it was" in project.refusal("run", "--listen", "127.0.0.1:0")
    declare(project, "sum(amount) as v", {**renamed, "amount": {"type": "int", "path": "x"}})
    assert "no longer has the column note" in project.run("ingest").stderr
    assert project.snapshot() == {1: [6]}


def test_a_record_that_comes_again_equals_its_copy_from_before_a_new_column(project):
    store_first_day(project, primary_key="note")
    project.write("log/2.jsonl", json.dumps(RECORD) + "\n", "a")
    columns = {**COLUMNS, "extra": {"type": "int", "from_now_on": True}}
    settings = {"primary_key": "note", "annotations": "coalesce(extra, 0) as filled"}
    declare(project, "count(*) as n", columns, **settings)
    assert project.snapshot("--keep-both", "events") == {1: [2]}
    declare(project, "count(*) as n", {**columns, "extra": "int"}, **settings)
    assert "has lost `from_now_on`" in project.refusal("ingest", status=2)


def test_rejects_stay_and_can_be_retried_in_the_wider_type(project):
    arrive(project, 1, {}, {"x": 0.5})
    declare(project, "sum(x) as v", on_error="quarantine")
    assert project.snapshot() == {1: [3]}
    declare(project, "sum(x) as v", {**COLUMNS, "x": "float"}, on_error="quarantine")
    assert project.snapshot() == {1: [3.0]} and len(project.rows("rejects")) == 1
    assert project.snapshot("--retry-rejects") == {1: [3.5]}


def test_a_renamed_field_is_still_noticed_after_the_columns_have_moved(project):
    optional = {"type": "int", "optional": True}
    arrive(project, 1, *[{}] * 100)
    declare(project, "sum(x) as v", {"gone": optional, "ts": "timestamp", "x": "int"})
    project.run("ingest")
    declare(project, "sum(x) as v", {"x": "int", "ts": "timestamp", "gone": optional})
    project.write("log/2.jsonl", '{"k": 1, "ts": "2025-01-02", "z": 3}\n')
    assert "path: [x, z]" in project.refusal("ingest")


def test_columns_cannot_move_over_a_file_with_no_header(project):
    project.write("log.csv", "1,2025-01-01,3,4\n")
    declare(
        project, "sum(x) as v", {"ts": "timestamp", "x": "int", "y": "int"}, "log.csv?header=no"
    )
    project.run("ingest")
    declare(
        project, "sum(x) as v", {"ts": "timestamp", "y": "int", "x": "int"}, "log.csv?header=no"
    )
    assert "no header" in project.refusal("ingest", status=2)
    assert project.snapshot("--rebuild", "events") == {1: [4]}


def test_a_frame_is_known_again_after_its_columns_have_moved(project):
    for columns, rows in ((COLUMNS, 1), (dict(reversed(COLUMNS.items())), 2)):
        graph = cutline.Graph.load(declare(project, "sum(x) as v", columns, "arrow://"))
        graph.ingest(project.folder / "store", {"events": pa.Table.from_pylist([RECORD] * rows)})
    assert [row["e_v"] for row in project.rows("export", "--cut", "2030-01-01")] == [6]
