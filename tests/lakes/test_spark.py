"""Folders and Delta tables that Spark writes, against what Spark itself reads from them."""

import json
import os
import subprocess

import pytest

import cutline
from tests.support.program import ROOT

pytestmark = pytest.mark.peers
HOME = ROOT / ".cache" / "spark"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    jars = ":".join(map(str, HOME.glob("jars/delta-*.jar")))
    python = HOME / "python/bin/python"
    with subprocess.Popen(
        [python, ROOT / "tests/lakes/spark_driver.py", jars, folder],
        cwd=folder,
        env={**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as driver:

        def ask(*request):
            print(json.dumps(request, default=str), file=driver.stdin, flush=True)
            answer = next(line for line in driver.stdout if line.startswith("answer "))
            return json.loads(answer.removeprefix("answer "))

        yield ask


def totals(spark, table):
    return spark("sql", f"select count(*), sum(v) from {table}")[0]


@pytest.mark.parametrize("format", ["parquet", "json"])
def test_a_batch_that_a_streaming_sink_wrote_twice_counts_once(lake, spark, format):
    sink = lake.folder / "sink"
    for batch in range(3):
        lake.write(f"input/{batch}.json", json.dumps({"k": 1, "v": 2**batch, "day": batch % 2}))
        spark("stream", lake.folder / "input", sink, format)
    # This is what a crash leaves, between writing a batch's files and committing them.
    for log in (sink / "_spark_metadata", lake.folder / "sink.checkpoint/commits"):
        for name in ("2", ".2.crc"):
            (log / name).unlink(missing_ok=True)
    assert lake.totals("sink")[:2] == totals(spark, f"{format}.`{sink}`") == [2, 3]
    spark("stream", lake.folder / "input", sink, format)
    assert len(list(sink.glob(f"*/*.{format}"))) == 4
    assert lake.totals("sink")[:2] == totals(spark, f"{format}.`{sink}`") == [3, 7]


def test_a_delta_table_is_followed_through_its_commits(lake, spark):
    table, source = f"delta.`{lake.folder}/t`", "t?format=delta"

    def check_parent():
        lake.store = "parent"
        assert lake.latest(source) == dict(spark("sql", f"select id, v from {table}"))
        lake.store = "events"

    spark(
        "sql",
        f"create table {table} using delta tblproperties (delta.enableDeletionVectors = true, "
        "'delta.columnMapping.mode' = 'name') as select id, 1 as k, id as v, "
        "parse_json('[1]') as extra from range(5)",
    )
    check_parent()
    assert lake.totals(source)[:2] == totals(spark, table) == [5, 10]
    with pytest.raises(cutline.DataError, match='"extra" is a variant'):
        lake.pieces(source, ["extra"])

    spark("sql", f"insert into {table} values (5, 1, 50, null)")
    spark("sql", f"optimize {table}")
    spark("sql", f"vacuum {table} retain 0 hours")
    check_parent()
    with pytest.raises(cutline.DataError, match=r"compacted and vacuumed.*rebuild"):
        lake.totals(source)
    assert lake.totals(source, rebuild="events")[:2] == totals(spark, table) == [6, 60]

    spark("sql", f"delete from {table} where id = 2")
    assert list(lake.folder.glob("t/**/deletion_vector_*"))
    check_parent()
    with pytest.raises(cutline.DataError, match="deleted rows"):
        lake.totals(source)
    assert lake.totals(f"{source}&on_removal=keep")[:2] == [6, 60]
    spark("sql", f"update {table} set v = 7 where id = 3")
    check_parent()
    assert lake.totals(source, rebuild="events")[:2] == totals(spark, table) == [5, 62]
