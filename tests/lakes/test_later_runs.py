"""What a later run makes of files that are new, moved, rewritten or gone."""

import os
import signal
import subprocess
import time

import duckdb
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import cutline
from cutline._connectors.connector import Condition
from tests.lakes.lake import check_every_stop, events, marks_after, placed
from tests.lakes.tables import DeltaTable
from tests.support.program import events_graph
from tools import cost


def people(**values):
    return pa.table({"id": [int(key[1:]) for key in values], "v": list(values.values())})


def test_a_reading_may_stop_anywhere(lake):
    lake.put("all/a.parquet", events(*range(12)), row_group_size=5)
    pyarrow.feather.write_feather(events(*range(12, 20)), lake.folder / "all/b.arrow", chunksize=7)
    assert check_every_stop(lake, "all") == list(range(20))
    skipping = [Condition("v", "in", [1, 11])]
    assert check_every_stop(lake, "all/a.parquet", conditions=skipping) == [*range(5), 10, 11]


def test_only_new_files_are_read(lake):
    old = lake.put("all/b.parquet", events(1, 2))
    os.utime(old, (0, 0))
    assert lake.totals("all") == [2, 3, 2]
    old.write_bytes(bytes(old.stat().st_size))  # Were it opened, it would be refused.
    os.utime(old, (0, 0))
    lake.put("all/a.parquet", events(4))
    assert (lake.totals("all"), lake.records) == ([3, 7, 2], 1)


def test_a_file_that_is_moved_touched_or_compressed_is_not_read_again(lake):
    path = lake.put("all/a.parquet", events(1, 2))
    lake.totals("all")
    path = path.rename(path.with_name("b.parquet"))
    assert lake.totals("all") == [2, 3, 2]
    lake.put("all/b.parquet", events(1, 2), compression="gzip", row_group_size=1)
    assert lake.totals("all") == [2, 3, 2]
    lake.put("all/a.parquet", events(4))
    assert lake.totals("all") == [3, 7, 4]
    assert (lake.totals("all"), lake.records) == ([3, 7, 4], 0)


def test_a_file_that_is_saved_with_more_rows_or_a_mended_one_is_read_on(lake):
    def save(*values):
        lake.put("a.parquet", pa.table({"k": [1] * len(values), "v": values}), row_group_size=2)

    save("1", None)
    lake.totals("a.parquet")
    save("1", None, "2", "4", "x")
    with pytest.raises(cutline.DataError, match='"x"'):
        lake.totals("a.parquet")
    save("1", None, "2", "4", "8")
    assert lake.totals("a.parquet") == [5, 15, 8]


@pytest.mark.parametrize("rows", [3, 100_000])
def test_a_rewritten_file_is_refused_or_replaces(lake, rows):
    """The change leaves the size and, in the larger file, all of its ending as they were."""

    def save(first):
        table = pa.table({"id": range(rows), "k": [1] * rows, "v": [first, *range(1, rows)]})
        pyarrow.feather.write_feather(table, lake.folder / "a.arrow", "uncompressed")

    save(0)
    lake.totals("a.arrow")
    save(-1)
    with pytest.raises(cutline.DataError, match=r"a\.arrow was rewritten since it was read"):
        lake.totals("a.arrow")
    assert lake.totals("a.arrow", rebuild="events")[:2] == [rows, sum(range(rows)) - 1]
    pieces = lake.pieces("a.arrow", most_rows=rows)
    save(0)
    again = lake.pieces("a.arrow", marks=marks_after(pieces), replaces=True, most_rows=rows)
    assert placed(again)[0] == ("a.arrow", 1, 1, 0)


def test_an_overwritten_folder_is_refused_unless_files_are_only_deleted(lake):
    lake.put("all/day=1/a.parquet", events(1))
    lake.put("all/day=2/a.parquet", events(2))
    lake.totals("all")
    (lake.folder / "all/day=1/a.parquet").unlink()
    lake.put("all/day=3/a.parquet", events(4))
    assert lake.totals("all") == [3, 7, 4]
    (lake.folder / "all/day=3/a.parquet").unlink()
    lake.put("all/day=3/b.parquet", events(8))
    with pytest.raises(
        cutline.DataError, match=r"day=3/a\.parquet was read before and is gone, and all/day=3/b"
    ):
        lake.totals("all")
    assert lake.totals("all?on_removal=keep") == [4, 15, 8]


@pytest.mark.parametrize("old", ["", "shop=a/", "day=1/hour=2/"])
def test_a_folder_that_is_partitioned_anew_is_refused(lake, old):
    path = lake.put(f"all/{old}a.parquet", events(1, 2))
    lake.totals("all")
    path.unlink()
    lake.put("all/day=1/b.parquet", events(1, 2))
    with pytest.raises(cutline.DataError, match="may hold the same records"):
        lake.totals("all")


def test_a_new_source_is_refused_until_both_are_kept_and_then_its_rows_win(lake):
    lake.put("z/a.parquet", people(k1=0, k9=9))
    lake.latest("z")
    DeltaTable(lake.folder / "y").append(people(k1=1))
    lake.put("x/a.parquet", people(k1=2))
    lake.put("w.parquet", people(k1=3))
    for value, source in enumerate(["y?format=delta", "x", "w.parquet"], 1):
        with pytest.raises(cutline.DataError, match=r"no longer reads.*rebuild.*keep_both"):
            lake.latest(source)
        assert lake.latest(source, keep_both="things") == {1: value, 9: 9}
        assert (lake.latest(source), lake.records) == ({1: value, 9: 9}, 0)


def test_files_that_were_sources_in_turn_are_not_read_again_as_a_folder(lake):
    for value in (1, 2):
        lake.put(f"all/{value}.parquet", events(value))
        lake.totals(f"all/{value}.parquet", keep_both="events")
    assert lake.totals("all") == [2, 3, 2]


def test_a_compacted_folder_may_be_rebuilt(lake):
    parts = [lake.put(f"all/{value}.parquet", events(value)) for value in (1, 2)]
    lake.totals("all")
    for part in parts:
        part.unlink()
    lake.put("all/whole.parquet", events(1, 2, 4))
    assert lake.totals("all", rebuild="events") == [3, 7, 4]


def test_the_files_that_overwrite_a_table_win_whatever_their_names(lake):
    for value, name in enumerate(["я", "m", "a"]):
        path = lake.put(f"all/{name}.parquet", people(k1=value, **{f"k{value + 2}": value}))
        assert lake.latest("all") == {1: value, value + 2: value}
        assert (lake.latest("all")[1], lake.records) == (value, 0)
        path.unlink()


def test_a_store_is_widened_from_the_files_that_it_read(lake):
    lake.put("all/a.parquet", pa.table({"k": range(50), "v": range(50)}), row_group_size=7)
    graph = events_graph("all", {"v": "int"}, "sum(v) as total")
    assert 0 < len(lake.values(graph, slice=cutline.EntityPercentFilter(20))) < 25
    wider = lake.values(graph, slice=cutline.EntityPercentFilter(60))
    assert len(wider) > 25 and all(values == [key] for key, values in wider.items())
    lake.put("all/a.parquet", events(1))
    with pytest.raises(cutline.CutlineError, match=r"a\.parquet.* was rewritten"):
        lake.ingest(graph, slice=cutline.EntityPercentFilter(100))


def generate(lake, rows):
    select = f"select i % 7 as k, i as v from range({rows}) t(i)"
    duckdb.sql(f"copy ({select}) to '{lake.folder}/a.parquet' (row_group_size {rows})")
    totals = duckdb.sql(f"select k, count(*), sum(v) from ({select}) group by k").fetchall()
    return {key: rest for key, *rest in totals}


def test_a_kill_in_the_middle_of_a_file_loses_and_doubles_nothing(lake):
    expected = generate(lake, 100_000)
    graph = events_graph("a.parquet", {"v": "int"}, "count(*) as n, sum(v) as total")
    lake.graph(graph)
    lake.limits = {"source_rows": 10, "commit_ms": 0}
    logs = set()
    for _ in range(2):
        ingest = lake.start("ingest", stderr=subprocess.DEVNULL)
        while ingest.poll() is None:
            new = set(lake.folder.glob("store/db/*.log")) - logs
            if any(log.exists() and log.stat().st_size > 30_000 for log in new):
                ingest.kill()
            time.sleep(0.005)
        assert ingest.returncode == -signal.SIGKILL
        logs |= new
    assert lake.values(graph) == expected
    assert 0 < lake.records < 100_000


def test_a_row_group_larger_than_the_budget_is_streamed(lake):
    """Its 150 MB are read, as the annotation needs them, and little of that is stored."""
    rows = pa.table({"k": [1] * 3000, "payload": [f"{i:01000}" for i in range(3000)]})
    how = {"row_group_size": 150_000, "compression": "none", "use_dictionary": False}
    pyarrow.parquet.write_table(pa.concat_tables([rows] * 50), lake.folder / "large.parquet", **how)
    lake.put("small.parquet", rows)
    peaks = {}
    for lake.store in ("small", "large"):
        more = {"annotations": "starts_with(payload, '0') as padded", "exclude": ["payload"]}
        reduce = "bool_and(padded) as padded"
        lake.graph(events_graph(f"{lake.store}.parquet", {"payload": "string"}, reduce, **more))
        command = ["env", f"PYTHONPATH={lake.variables['PYTHONPATH']}"]
        command += lake.command("ingest", "--memory", "64M")
        peaks[lake.store] = cost.run(*command, cwd=lake.folder).peak_mebibytes
    (lake.folder / "large.parquet").unlink()
    assert peaks["large"] < peaks["small"] + 64
