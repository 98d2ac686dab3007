"""Exports as Parquet and Arrow, read back by DuckDB and Polars."""

import json
import os
import threading
from datetime import UTC, datetime

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cutline
from cutline._connectors.lake import writing
from tests.lakes.lake import events
from tests.support.program import table_graph

CUTS = ["--cut", "2025-01-01", "--cut", "2025-02-01"]
THINGS = pa.table(
    {
        "id": [1, 2**62],
        "x": [0.1, None],
        "s": ["a/é", ""],
        "b": [None, True],
        "t": [datetime(2024, 1, 1, 0, 0, 0, 1, tzinfo=UTC), None],
    }
)


@pytest.fixture
def expected(lake):
    lake.put("things.parquet", THINGS)
    columns = {"x": "float", "s": "string", "b": "bool", "t": "timestamp"}
    lake.ingest(table_graph("things.parquet", columns))
    with cutline.Session(lake.folder / "store") as session:
        return session.export(CUTS[1::2]).to_polars()


def export(lake, target):
    with cutline.Session(lake.folder / "store") as session:
        session.write(f"{lake.folder}/{target}", CUTS[1::2])


def test_an_export_keeps_its_types_and_carries_its_manifest(lake, expected):
    lake.run("export", *CUTS, "-o", "out.parquet")
    path = str(lake.folder / "out.parquet")
    assert polars.read_parquet(path).equals(expected)
    types = ["TIMESTAMP WITH TIME ZONE", "BIGINT", "DOUBLE", "VARCHAR", "BOOLEAN"]
    assert list(map(str, duckdb.read_parquet(path).types)) == [*types, types[0]]
    stored = duckdb.execute("select key, value from parquet_kv_metadata(?)", [path]).fetchall()
    assert json.loads(dict(stored)[b"cutline.manifest"])["plan_digest"]
    export(lake, "out.arrow")
    assert polars.read_ipc(lake.folder / "out.arrow").equals(expected)
    assert b"cutline.manifest" in pa.ipc.open_file(lake.folder / "out.arrow").schema.metadata


def test_an_export_may_be_partitioned(lake, expected):
    target = "out?format=parquet&partition_by=cut_date,t_id"
    export(lake, target)
    files = sorted(lake.folder.glob("out/cut_date=*/t_id=*/*.parquet"))
    assert len(files) == 4 and b"cutline.manifest" in pq.read_metadata(files[0]).metadata
    by_polars = polars.read_parquet(lake.folder / "out/**/*.parquet", hive_partitioning=True)
    query = "from read_parquet(?, hive_types = {cut_date: timestamptz})"
    by_duckdb = duckdb.sql(query, params=[f"{lake.folder}/out/*/*/*.parquet"]).pl()
    for got in (by_polars, by_duckdb):
        got = got.with_columns(polars.col("cut_date", "t_t").dt.convert_time_zone("UTC"))
        assert sorted(got.select(expected.columns).rows()) == sorted(expected.rows())


def test_a_pipe_is_written_and_not_replaced(lake):
    os.mkfifo(lake.folder / "pipe")
    with open(os.open(lake.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        lake.connector("pipe").write(events(7).to_reader(), "parquet", "{}")
        assert polars.read_parquet(pipe.read())["v"].to_list() == [7]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("full?partition_by=k", "full is already there"),
        ("new?partition_by=x", 'cannot partition by "x"'),
        ("new?partition_by=k,v", "every column"),
        ("full", "full is a folder"),
        ("none/a.parquet", "there is no folder"),
    ],
)
def test_a_wrong_target_is_refused(lake, target, message):
    kept = lake.write("full/kept", "a user's file")
    with pytest.raises(cutline.RequestError, match=message):
        lake.connector(target).write(events(1).to_reader(), "parquet", "{}")
    assert sorted(lake.folder.rglob("*")) == [kept.parent, kept]


@pytest.mark.parametrize("target", ["old", "new?partition_by=k"])
@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_a_write_that_fails_changes_nothing(lake, target, format):
    def batches():
        yield from events(1).to_batches()
        raise ArithmeticError("overflow")

    old = lake.write("old", "before")
    rows = pa.RecordBatchReader.from_batches(events(1).schema, batches())
    with pytest.raises(ArithmeticError):
        lake.connector(target).write(rows, format, "{}")
    assert list(lake.folder.iterdir()) == [old] and old.read_text() == "before"


def test_partitions_are_written_in_parts_and_no_other_thread_reads_the_rows(lake, monkeypatch):
    """The rows are only lent, and such a thread could outlast a write that fails."""

    def batches():
        for value in range(11):
            threads.add(threading.get_ident())
            yield from events(value).to_batches()

    threads = set()
    monkeypatch.setattr(writing, "ROW_GROUP_BYTES", 1)
    rows = pa.RecordBatchReader.from_batches(events(1).schema, batches())
    lake.connector("all?partition_by=k").write(rows, "parquet", "{}")
    assert threads == {threading.get_ident()}
    assert polars.read_parquet(lake.folder / "all/k=1")["v"].to_list() == list(range(11))


def test_a_name_in_arrows_gets_a_stream_and_partitions_may_be_many(lake, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # Two thousand would be slow.
    rows = events(*range(1025))
    lake.connector("a.arrows").write(rows.to_reader(), "arrow", "{}")
    assert pa.ipc.open_stream(lake.folder / "a.arrows").read_all() == rows
    lake.connector("all?partition_by=v").write(rows.to_reader(), "arrow", "{}")
    assert len(list(lake.folder.glob("all/v=*/*.arrow"))) == len(rows)


@pytest.mark.parametrize("output", ["a.parquet", "a.arrow", "a?partition_by=b"])
def test_an_output_is_on_disk_before_it_has_its_name_and_then_so_is_the_name(
    lake, monkeypatch, output
):
    target, synced = lake.folder / output.partition("?")[0], {}
    sync = os.fsync

    def note(descriptor):
        sync(descriptor)
        synced[os.fstat(descriptor).st_ino] = target.exists()

    monkeypatch.setattr(os, "fsync", note)
    format = "arrow" if output == "a.arrow" else "parquet"
    lake.connector(output).write(THINGS.to_reader(), format, "{}")
    written = {path.stat().st_ino: False for path in (target, *target.rglob("*"))}
    assert synced == written | {lake.folder.stat().st_ino: True}
