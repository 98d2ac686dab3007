"""Files on a real S3-compatible server."""

import gzip
import io
import subprocess
from pathlib import Path

import polars
import pyarrow as pa
import pytest

import cutline
from tests.lakes.lake import check_every_stop, events, parquet_bytes
from tests.support import cases
from tests.support.program import events_graph, table_graph
from tools.object_store import ACCESS_KEY, REGION, SECRET_KEY

pytestmark = pytest.mark.xdist_group("object_store")


@pytest.mark.parametrize("name", cases.NAMES)
def test_the_cases_give_their_values_from_parquet_and_from_csv(lake, bucket, name):
    case = cases.load(name)
    for node, table in case.tables.items():
        bucket.put(f"{node}/part-0", parquet_bytes(table))
    graph = case.with_sources(lambda node: f"{bucket.url}/{node}?format=parquet")
    case.check(case.run(graph, lake.folder))
    graph = case.from_csv(lake.folder)
    nodes = {node: dict(settings) for node, settings in graph["nodes"].items()}
    for node in case.tables:
        bucket.put(f"{node}.csv", Path(nodes[node]["source"]).read_bytes())
        nodes[node]["source"] = f"{bucket.url}/{node}.csv"
    (lake.folder / "text").mkdir()
    case.check(case.run({**graph, "nodes": nodes}, lake.folder / "text"))


def test_a_spreadsheet_s_csv_is_read_as_on_disk(lake, bucket):
    text = 'Report\r\n\r\nID;Unit Price;Name\r\n1;2,5;Zoë\r\n2;NA;""\r\n'.encode("cp1252")
    bucket.put("a b/é.csv.gz", gzip.compress(text))
    source = f"{bucket.url}/a b/?encoding=windows-1252&decimal=comma"
    graph = table_graph(source, {"unit_price": "float", "name": "string"})
    assert lake.values(graph) == {1: [2.5, "Zoë"], 2: [None, ""]}


def test_later_runs_read_new_objects_and_new_lines(lake, bucket):
    bucket.put("a.csv", b"k,v\n1,1\n")
    bucket.put("_SUCCESS", b"")
    assert lake.totals(bucket.url) == [1, 1, 1]
    bucket.put("a.csv", b"k,v\n1,1\n1,2\n")
    bucket.put("b.jsonl", b'{"k": 1, "v": 4}\n')
    bucket.put("day=1/c.parquet", parquet_bytes(events(8)))
    assert (lake.totals(bucket.url), lake.records) == ([4, 15, 8], 3)
    bucket.files.move(f"{bucket.path}/a.csv", f"{bucket.path}/old.csv")
    assert (lake.totals(bucket.url), lake.records) == ([4, 15, 8], 0)
    bucket.put("old.csv", b"k,v\n1,1\n1,3\n")
    with pytest.raises(cutline.DataError, match=r"old\.csv was rewritten"):
        lake.totals(bucket.url)


def test_a_folder_of_text_that_is_overwritten_is_refused(lake, bucket):
    bucket.put("part-a.csv", b"k,v\n1,1\n")
    lake.totals(bucket.url)
    bucket.files.delete_file(f"{bucket.path}/part-a.csv")
    bucket.put("part-b.csv", b"k,v\n1,2\n1,1\n")
    with pytest.raises(cutline.DataError, match=r"part-a\.csv was read before and is gone"):
        lake.totals(bucket.url)


def test_a_bad_line_is_named_and_may_be_mended(lake, bucket, monkeypatch):
    monkeypatch.setenv("CUTLINE_TEST_LIMITS", "source_rows=1,commit_ms=0")
    bucket.put("a.csv", b"k,v\n1,1\n1,2\n1,x\n")
    with pytest.raises(cutline.DataError, match=rf"{bucket.url}/a\.csv:4: column v"):
        lake.totals(bucket.url)
    bucket.put("a.csv", b"k,v\n1,1\n1,2\n1,4\n")
    assert lake.totals(bucket.url, rebuild="events") == [3, 7, 4]


def test_a_rewritten_object_replaces_within_the_same_second(lake, bucket):
    for value in (1, 2, 1):
        bucket.put("a.csv", b"id,v\n1,%d\n" % value)
        assert lake.latest(f"{bucket.url}/a.csv") == {1: value}


def test_a_store_is_widened_from_text(lake, bucket):
    bucket.put("a.csv", b"k,v\n" + b"".join(b"%d,%d\n" % (key, key) for key in range(20)))
    graph = events_graph(bucket.url, {"v": "int"}, "sum(v) as total")
    assert len(lake.values(graph, slice=cutline.EntityPercentFilter(30))) < 20
    whole = lake.values(graph, slice=cutline.EntityPercentFilter(100))
    assert whole == {key: [key] for key in range(20)}


def test_a_reading_of_a_glob_may_stop_anywhere(lake, bucket):
    bucket.put("a/x=1/a.parquet", parquet_bytes(events(1, 2, 3, 4), row_group_size=2))
    bucket.put("a/y=1/a.parquet", parquet_bytes(events(5)))
    assert check_every_stop(lake, f"{bucket.url}/*/x=*/*.parquet") == [1, 2, 3, 4]


def test_exports_and_spines_may_be_on_s3(lake, bucket):
    lake.put("a.parquet", pa.table({"id": [1, 2], "v": [5, 6]}))
    lake.latest("a.parquet")
    bucket.put("spine.parquet", parquet_bytes(pa.table({"id": [2], "cut_date": ["2025-01-01"]})))
    with cutline.Session(lake.folder / "store") as session:
        session.write(f"{bucket.url}/out.parquet", spine=f"{bucket.url}/spine.parquet")
    assert polars.read_parquet(bucket.get("out.parquet"))["t_v"].to_list() == [6]
    lake.connector(f"{bucket.url}/out.csv.gz").upload(io.BytesIO(b"as they are"))
    assert bucket.get("out.csv.gz") == b"as they are"
    parts = lake.connector(f"{bucket.url}/parts?partition_by=v")
    parts.write(events(1, 2).to_reader(), "parquet", "{}")
    assert lake.connector(f"{bucket.url}/parts/_SUCCESS").exists()
    lake.store = "other"
    assert lake.totals(f"{bucket.url}/parts") == [2, 3, 2]


def test_a_write_that_fails_leaves_no_object(lake, bucket):
    def batches():
        yield from events(1).to_batches()
        raise ArithmeticError("overflow")

    target = lake.connector(f"{bucket.url}/a.parquet")
    with pytest.raises(ArithmeticError):
        target.write(
            pa.RecordBatchReader.from_batches(events(1).schema, batches()), "parquet", "{}"
        )
    assert not target.exists()


def test_credentials_may_come_from_a_profile_and_are_kept_nowhere(lake, bucket, server):
    bucket.put("a.parquet", parquet_bytes(events(1)))
    config = f"[profile lake]\nregion = {REGION}\n"
    keys = f"[lake]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    lake.variables |= {
        "AWS_PROFILE": "lake",
        "AWS_CONFIG_FILE": str(lake.write("config", config)),
        "AWS_SHARED_CREDENTIALS_FILE": str(lake.write("keys", keys)),
        "AWS_ACCESS_KEY_ID": "",
        "AWS_SECRET_ACCESS_KEY": "",
    }
    lake.graph(events_graph(f"{bucket.url}?endpoint={server.endpoint}", {}, "count(*) as n"))
    assert SECRET_KEY not in lake.run("ingest").stderr
    assert lake.values(events_graph(bucket.url, {}, "count(*) as n")) == {1: [1]}
    assert lake.records == 0
    assert subprocess.run(["grep", "-r", SECRET_KEY, lake.folder / "store"]).returncode == 1


def test_faults_say_where_and_show_no_secret(lake, bucket, monkeypatch):
    with pytest.raises(cutline.SurroundingsError, match=f"{bucket.url}/none has no data file"):
        lake.totals(f"{bucket.url}/none")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret")
    with pytest.raises(cutline.SurroundingsError, match=f"{bucket.url}.*ACCESS_DENIED") as raised:
        lake.totals(bucket.url)
    assert "a-wrong-secret" not in str(raised.value)
