"""Exports, spines and scheduled snapshots through connectors. DuckDB and Polars read them back."""

import json
from datetime import UTC, datetime

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cutline
from cutline._connectors.connector import Connector
from tests.connectors.support import ingest
from tests.support.program import Project, events_graph
from tests.support.shop import open_shop
from tools import object_store
from tools.service import eventually


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    open_shop(project)
    with cutline.Session(project.folder / "store") as opened:
        yield opened


def manifest_of(path):
    found = duckdb.execute(
        "select decode(value) from parquet_kv_metadata(?) where decode(key) = 'cutline.manifest'",
        [str(path)],
    )
    return json.loads(found.fetchall()[0][0])


def test_an_export_keeps_its_types_and_carries_the_manifest(session, tmp_path):
    cuts = ["2024-02-01T00:00:00Z", "2024-03-01T00:00:00Z"]
    session.write(tmp_path / "a.parquet", cuts)
    session.write(tmp_path / "a.bin", cuts, format="arrow")
    wanted = session.export(cuts).to_polars()
    for found in polars.read_parquet(tmp_path / "a.parquet"), polars.read_ipc(tmp_path / "a.bin"):
        assert found.schema == wanted.schema and found.equals(wanted)
    assert wanted.schema["ord_latest"] == polars.List(polars.Int64)
    manifest = manifest_of(tmp_path / "a.parquet")
    assert (manifest["cuts"], manifest["labels"]) == (cuts, True)
    assert manifest["plan_digest"] == session.status()["plan_digest"]
    assert manifest["positions"]["orders"] == [{"name": "orders.csv", "number": 0, "next": 1502}]


def test_a_query_is_written_with_its_text_even_if_it_has_no_rows(session, tmp_path):
    sql = "select cust_id from features where cust_id < 0"
    session.write(tmp_path / "q.parquet", sql=sql, slice=cutline.EntityPercentFilter(50))
    assert dict(polars.read_parquet_schema(tmp_path / "q.parquet")) == {"cust_id": polars.Int64}
    manifest = manifest_of(tmp_path / "q.parquet")
    assert manifest["query"] == sql and "50" in manifest["slice"]


def test_a_failure_is_the_engines_own_and_leaves_the_old_file(session, tmp_path):
    (tmp_path / "q.parquet").write_text("old")
    sql = "select cast(cust_name as int) as n from features"
    with pytest.raises(cutline.DataError) as plainly:
        session.query(sql).to_arrow()
    with pytest.raises(cutline.DataError) as written:
        session.write(tmp_path / "q.parquet", sql=sql)
    assert str(written.value) == str(plainly.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_text_is_uploaded_byte_for_byte(session, tmp_path, plug, format):
    class Bucket(Connector):
        def upload(self, file):
            self.content = file.read()

    bucket = plug(Bucket(None))
    session.write(f"s3://nowhere/a?format={format}")
    session.write(tmp_path / f"a.{format}")
    assert bucket.content == (tmp_path / f"a.{format}").read_bytes()


def test_a_spine_in_many_files_keeps_its_order_and_its_types(session, tmp_path):
    spine = pa.table(
        {
            "weight": [row / 2 for row in range(6)],
            "id": [9, 3, 9, 500, 1, 2],
            "cut_date": [datetime(2024, 3, day, tzinfo=UTC) for day in range(1, 7)],
        }
    )
    for part in range(3):
        pq.write_table(spine[2 * part : 2 * part + 2], tmp_path / f"{part}.parquet")
    assert session.export(spine=tmp_path).to_arrow() == session.export(spine=spine).to_arrow()
    pq.write_table(spine.rename_columns(["weight", "ID", "CUT_DATE"]), tmp_path / "3.parquet")
    loud = session.export(spine=tmp_path / "3.parquet").to_arrow()
    assert loud == session.export(spine=spine).to_arrow()
    pq.write_table(spine[:0], tmp_path / "3.parquet")
    assert session.export(spine=tmp_path / "3.parquet").to_arrow().num_rows == 0
    undated = spine.set_column(2, "cut_date", pa.nulls(6, pa.date32()))
    pq.write_table(undated, tmp_path / "3.parquet")
    with pytest.raises(cutline.DataError, match="row 7 of the spine: it has no cut_date"):
        session.export(spine=tmp_path).to_arrow()
    pq.write_table(spine.drop_columns("weight"), tmp_path / "3.parquet")
    with pytest.raises(cutline.DataError, match=r"3\.parquet has other columns"):
        session.export(spine=tmp_path).to_arrow()


def test_the_plain_program_says_what_it_cannot_write(project, shop):
    assert "pip install ." in project.refusal("export", "-o", "a.parquet", status=2)
    assert "pip install ." in project.refusal("export", "-o", "s3://nowhere/a.csv", status=2)
    assert "give -o FILE" in project.refusal("export", "--format", "arrow", status=2)


def scheduled(project, **snapshots):
    project.write(
        "a.csv", "k,at\n1,2025-01-01T05:00:00\n2,2025-01-02T05:00:00\n1,2025-01-03T05:00:00\n"
    )
    graph = events_graph("a.csv", {"at": "timestamp"}, "count(*) as n", date_key="at")
    graph["snapshots"] = {"every": "1d", "from": "2025-01-02", **snapshots}
    project.graph(graph)
    return graph


def test_snapshots_are_scheduled_in_parquet(installed):
    scheduled(installed, to="out", format="parquet")
    installed.serve()
    folder = installed.folder / "out/features/20250103T000000Z"
    eventually(folder.exists)
    rows = polars.read_parquet(folder / "rows.parquet")
    assert sorted(rows.select("t_id", "e_n").rows()) == [(1, 1), (2, 1)]
    inside = manifest_of(folder / "rows.parquet")
    beside = json.loads((folder / "manifest.json").read_text())
    assert beside == {**inside, "file": "rows.parquet", "rows": 2}


def test_snapshots_and_spines_on_s3(installed, monkeypatch):
    def read(name):
        with server.files.open_input_file(f"lake/out/features/{name}") as file:
            return file.read()

    with object_store.ObjectStore() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        with server.files.open_output_stream(
            "lake/out/features/20250102T000000Z/manifest.json"
        ) as f:
            f.write(b"there already")
        graph = scheduled(installed, to="s3://lake/out?format=parquet")
        service = installed.serve()
        written = service.wait_for("snapshot_written")["message"]
        service.stop()
        assert written == "s3://lake/out/features/20250103T000000Z has 2 rows"
        assert read("20250102T000000Z/manifest.json") == b"there already"
        assert json.loads(read("20250103T000000Z/manifest.json"))["rows"] == 2
        assert polars.read_parquet(read("20250103T000000Z/rows.parquet"))["e_n"].sum() == 2

        ingest(installed.folder, graph)
        with cutline.Session(installed.folder / "store") as session:
            sql = "select t_id, cut_date from features order by 1"
            session.write("s3://lake/spine.csv", "2025-01-04", sql=sql)
            spine = "s3://lake/spine.csv?date_format=%Y-%m-%dT%H:%M:%SZ"
            rows = session.export(spine=spine).to_polars()
        assert rows.select("t_id", "e_n").rows() == [(1, 2), (2, 1)]
