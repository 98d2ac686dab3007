"""What holds for Iceberg and Delta tables alike."""

import random

import pyarrow as pa
import pytest

import cutline
from tests.lakes.filters import SEEDS, check_filters, draw_rows
from tests.lakes.lake import check_every_stop, events
from tests.lakes.tables import DeltaTable, IcebergTable
from tests.support.program import events_graph, table_graph

pytestmark = pytest.mark.xdist_group("object_store")


@pytest.fixture(params=["delta", "iceberg"])
def table(request, lake):
    if request.param == "delta":
        return DeltaTable(lake.folder / "a table")
    request.getfixturevalue("bucket")
    return IcebergTable(request.getfixturevalue("server"))


def test_a_later_run_reads_only_new_commits_and_no_compaction(lake, table):
    table.append(events(1))
    table.append(events(2))
    assert lake.totals(table.source) == [2, 3, 2]
    table.append(events(4))
    table.compact()
    table.append(events(8))
    assert (lake.totals(table.source), lake.records) == ([4, 15, 8], 2)
    table.expire()
    assert (lake.totals(table.source), lake.records) == ([4, 15, 8], 0)


def test_a_reading_may_stop_anywhere(lake, table):
    table.append(events(1, 2, 3, 4))
    table.append(events(5))
    assert check_every_stop(lake, table.source) == [1, 2, 3, 4, 5]
    first = lake.pieces(table.source)[:1]
    table.compact()
    table.append(events(6))
    assert check_every_stop(lake, table.source, first) == [4, 5, 6]


def test_a_delete_is_refused_unless_its_rows_are_to_be_kept(lake, table):
    table.append(events(1))
    table.append(events(2))
    lake.totals(table.source)
    table.delete("v = 1")
    table.append(events(4))
    with pytest.raises(cutline.DataError, match="deleted rows, which the store still has"):
        lake.totals(table.source)
    assert lake.totals(f"{table.source}&on_removal=keep") == [3, 7, 4]
    lake.store = "new"
    assert lake.totals(table.source) == [2, 6, 4]


def test_an_overwrite_is_refused_where_rows_would_count_twice(lake, table):
    table.append(events(1, 2))
    lake.totals(table.source)
    table.overwrite(events(1, 2, 4))
    for options in ("", "&on_removal=keep"):
        with pytest.raises(cutline.DataError, match="would count rows twice"):
            lake.totals(table.source + options)
    assert lake.totals(table.source, rebuild="events") == [3, 7, 4]


def test_a_commit_that_rewrites_rows_is_refused_even_where_deleted_ones_are_kept(lake, table):
    table.append(events(1, 2))
    lake.totals(table.source)
    table.rewrite()
    with pytest.raises(cutline.DataError, match="would count rows twice"):
        lake.totals(f"{table.source}&on_removal=keep")


def test_a_parent_shows_the_rows_that_its_table_has_now(lake, table):
    table.append(pa.table({"id": [1, 2], "v": [1, 2]}))
    lake.latest(table.source)
    table.overwrite(pa.table({"id": [1, 3], "v": [5, 6]}))
    assert (lake.latest(table.source), lake.warnings) == ({1: 5, 3: 6}, "")
    table.append(pa.table({"id": [4], "v": [7]}))
    assert (lake.latest(table.source), lake.records) == ({1: 5, 3: 6, 4: 7}, 1)
    table.delete("id = 3")
    assert lake.latest(table.source) == {1: 5, 4: 7}
    table.delete("id = 4")
    assert lake.latest(f"{table.source}&on_removal=keep") == {1: 5, 4: 7}


def test_the_rows_of_a_parent_s_dropped_table_stay_once_they_are_kept(lake, table):
    table.append(pa.table({"id": [1, 2], "v": [1, 2]}))
    lake.latest(table.source)
    table.drop()
    table.append(pa.table({"id": [2], "v": [5]}))
    assert lake.latest(table.source, keep_both="things") == {1: 1, 2: 5}
    assert lake.latest(table.source) == {1: 1, 2: 5}


def test_a_dated_parent_keeps_deleted_rows_only_when_told_to(lake, table):
    def people(source):
        return lake.values(table_graph(source, {"at": "timestamp"}, date_key="at")).keys()

    for key in (1, 2):
        table.append(pa.table({"id": [key], "at": ["2025-01-01"]}))
    people(table.source)
    table.delete("id = 2")
    with pytest.raises(cutline.DataError, match=r"deleted rows.*rebuild.*on_removal=keep"):
        people(table.source)
    assert people(f"{table.source}&on_removal=keep") == {1, 2}


def test_a_table_that_has_lost_rows_may_be_rebuilt(lake, table):
    table.append(events(1))
    table.append(events(2))
    lake.totals(table.source)
    table.delete("v = 2")
    assert lake.totals(table.source, rebuild="events") == [1, 1, 1]


def test_a_column_is_read_by_any_of_its_paths_or_may_be_absent(lake, table):
    table.append(events(1))
    table.append(pa.table({"k": [1], "w": [2]}))
    columns = {
        "v": {"type": "int", "path": ["u", "v", "w"]},
        "note": {"type": "string", "optional": True},
    }
    reduce = "sum(v) as total, count(note) as notes"
    assert lake.values(events_graph(table.source, columns, reduce, filters="v > 0")) == {1: [3, 0]}


@pytest.mark.parametrize("loss", ["expire", "drop"])
def test_a_table_that_lost_its_history_is_refused_or_read_anew(lake, table, loss):
    def rows(value):
        return events(value, id=[1])

    table.append(rows(1))
    lake.totals(table.source)
    lake.store = "things"
    lake.latest(table.source)
    table.append(rows(2))
    table.append(rows(3))
    getattr(table, loss)()
    table.append(rows(4))
    assert lake.latest(table.source) == {1: 4}
    lake.store = "store"
    with pytest.raises(cutline.DataError, match="new rows cannot be told from the old"):
        lake.totals(table.source)


def test_a_new_column_is_null_in_older_files_and_a_wrong_one_is_refused(lake, table):
    table.append(events(1))
    table.append(events(2, about=[{"Size": 5}]))
    size = {"size": {"type": "int", "path": "about.size"}}
    graph = events_graph(table.source, size, "count(*) as n, sum(size) as total")
    assert lake.values(graph) == {1: [2, 5]}
    assert lake.pieces(table.source, None)[0].rows.schema.names == ["k", "v", "about.Size"]
    with pytest.raises(cutline.DataError, match='has no column "w"; it has "k", "v", "about"'):
        lake.pieces(table.source, ["w"])


@pytest.mark.parametrize("seed", SEEDS)
def test_filters_keep_the_rows_that_duckdb_keeps(lake, table, seed):
    rng = random.Random(seed)
    rows = draw_rows(rng)
    times = rows["t"].cast(pa.timestamp("us", rows["t"].type.tz))
    rows = rows.set_column(rows.schema.names.index("t"), "t", times)
    for start in range(0, len(rows), 10):
        table.append(rows[start : start + 10])
    assert check_filters(lake, rng, table.source, rows, 6) < 1
