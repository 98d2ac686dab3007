"""A store under kills, rival writers, changed graphs, damage and a small budget."""

import os
import random
import resource
import signal
import subprocess
import time

import duckdb
import pytest

from tests.support.program import RELEASE_PROGRAM, events_graph, is_same, table_graph
from tools import cost
from tools.service import eventually

COLUMNS = {"x": "int", "s": "string", "ts": "timestamp"}
REDUCE = [
    "count(*) as n",
    "sum(x) as x",
    "last(s) as s",
    "count(distinct s) as kinds",
    "median(x) as middle",
]


def generate(project, count, key, text="'word ' || i % 1000"):
    project.graph(events_graph("a.csv", COLUMNS, REDUCE, date_key="ts"))
    rows = (
        f"select {key} as k, (hash(i) % 100000)::bigint as x, {text} as s, "
        f"timestamp '2020-01-01' + to_seconds((i * 7919) % {count}) as ts from range({count}) t(i)"
    )
    duckdb.execute(f"copy ({rows}) to '{project.folder}/a.csv'")
    totals = duckdb.sql(
        "select k, count(*), sum(x)::bigint, arg_max(s, ts), count(distinct s), median(x) "
        f"from ({rows}) group by k"
    )
    return {key: values for key, *values in totals.fetchall()}


@pytest.mark.parametrize("seed", range(3))
def test_a_rerun_after_any_kill_gives_the_undisturbed_result(project, seed):
    rng = random.Random(seed)
    expected = generate(project, 60000, "i % 50 * (i % 3)")
    project.limits = {
        "source_rows": 60,
        "commit_ms": 0,
        "flush_bytes": rng.choice([1, 60000]),
        "merge_runs": 3,
        "history_rows": 100,
        "chunk_rows": 32,
    }
    kills = 0
    for _ in range(15):
        ingest = project.start("ingest", stderr=subprocess.DEVNULL)
        time.sleep(rng.uniform(0, 0.25))
        ingest.kill()
        kills += ingest.wait() == -signal.SIGKILL
    project.limits = {}
    assert kills > 0
    assert project.snapshot() == expected
    assert [path.name for path in (project.folder / "store").glob("*.partial")] == []


def test_a_killed_widening_leaves_the_store_as_it_was(project):
    expected = generate(project, 200000, "i % 500")
    narrow = project.snapshot("--slice-percent", 10)
    project.limits = {"source_rows": 50, "flush_bytes": 1, "segment_bytes": 1}
    ingest = project.start("ingest", "--slice-percent", 100)
    eventually(lambda: len(list((project.folder / "store/db").glob("*.sst"))) >= 10)
    ingest.kill()
    assert ingest.wait() == -signal.SIGKILL
    project.limits = {}
    assert project.snapshot() == narrow
    assert project.snapshot("--slice-percent", 100) == expected


def test_an_ingest_may_be_read_but_not_joined_by_another(project):
    expected = generate(project, 200000, "i % 5")
    project.limits = {"source_rows": 1, "commit_ms": 0}
    first = project.start("ingest")
    marker = project.folder / "store/CUTLINE"
    eventually(lambda: marker.exists() and marker.read_text())
    assert "another process is writing" in project.refusal("ingest")
    assert "another process is writing" in project.refusal("forget", 1)
    refused, stale = project.attempt("export"), project.attempt("export", "--stale")
    first.send_signal(signal.SIGINT)
    assert refused.returncode == 1 and "still catching up" in refused.stderr
    assert stale.returncode == 0
    assert first.wait() == 130
    project.limits = {}
    assert project.snapshot() == expected


def test_a_newer_format_and_a_foreign_folder_are_refused(project):
    generate(project, 10, "1")
    project.run("ingest")
    project.write("store/CUTLINE", "cutline store format 3\n")
    for verb in ("ingest", "export"):
        assert "format 3" in project.refusal(verb)
    project.store = "."
    assert "is not a store" in project.refusal("ingest", status=2)
    assert "there is no store" in project.refusal("status")


def test_new_reductions_need_no_source_but_new_rows_are_refused(project):
    project.limits = {"history_rows": 4, "chunk_rows": 2, "tail_rows": 0}
    project.write("a.csv", "k,x\n" + "".join(f"1,{x}\n" for x in range(100)))
    project.graph(events_graph("a.csv", {"x": "int"}, ["count(*) as n"]))
    project.run("ingest")
    project.graph(events_graph("a.csv", {"x": "int"}, ["sum(x * 2) as twice"]))
    assert project.snapshot() == {1: [9900]}
    project.graph(events_graph("a.csv", {"x": "int"}, ["count(*) as n"], filters="x > 5"))
    assert "since its filters changed; add --rebuild events" in project.refusal("ingest", status=2)
    assert project.rows("get", 1)[0]["e_twice"] == 9900


def test_many_small_ingests_stay_few_generations(project):
    project.limits = {"tail_rows": 0}
    project.graph(table_graph("data", {}))
    for number in range(20):
        project.write(
            f"data/{number}.csv", "id\n" + "".join(f"{number * 50 + i}\n" for i in range(50))
        )
        project.run("ingest")
    assert project.status()["generations"] <= 3
    assert len(project.snapshot()) == 1000


def test_a_flipped_byte_is_an_error_and_leaves_no_output(project):
    generate(project, 50000, "i % 500")
    project.run("ingest")
    largest = max((project.folder / "store/db").glob("*.sst"), key=os.path.getsize)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 1
    largest.write_bytes(content)
    assert "damaged" in project.refusal("export", "-o", "out.csv")
    assert list(project.folder.glob("out*")) == []


def test_a_failed_write_is_an_error_and_a_rerun_recovers(project):
    expected = generate(project, 100000, "i % 500")
    small_files = {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))
    }
    assert "cannot write to the store" in project.run("ingest", status=1, **small_files).stderr
    assert project.snapshot() == expected


def peak_mebibytes(project, *arguments):
    project.program = RELEASE_PROGRAM  # The sanitizers' own memory is many times the budget.
    return cost.run(*project.command(*arguments), cwd=project.folder).peak_mebibytes


@pytest.mark.parametrize(
    ("count", "key", "text"),
    [
        pytest.param(4000000, "1", "md5(i::text)", marks=pytest.mark.peers),
        (4000000, "i % 300000", "'w' || i % 1000"),
        (3000, "i % 2", "repeat(md5(i::text), 2000)"),
    ],
)
def test_memory_stays_within_the_budget(project, count, key, text):
    expected = generate(project, count, key, text)
    assert peak_mebibytes(project, "ingest", "--memory", "64MiB") <= 64
    assert (
        peak_mebibytes(
            project, "export", "--memory", "64MiB", "--cut", "2030-01-01", "-o", "out.csv"
        )
        <= 64
    )
    got = duckdb.sql(f"select * exclude (cut_date) from '{project.folder}/out.csv'").fetchall()
    assert len(got) == len(expected)
    assert all(is_same(values, expected[key]) for key, *values in got)


def test_joins_spill_within_the_budget(project):
    tables = {
        "customers": "select i as id from range(200000) t(i)",
        "orders": "select i as id, i % 200000 as customer_id from range(2000000) t(i)",
        "items": (
            "select (i * 7) % 2000000 as order_id, i % 900000 as product_id "
            "from range(3000000) t(i)"
        ),
        "products": "select i as id, i % 10 as price from range(900000) t(i)",
    }
    nodes = {}
    for name, rows in tables.items():
        duckdb.execute(f"copy ({rows}) to '{project.folder}/{name}.csv'")
        columns = dict.fromkeys(duckdb.sql(rows).columns, "int")
        nodes[name] = {
            "source": f"{name}.csv",
            "prefix": name[0],
            "columns": columns,
            "primary_key": next(iter(columns)),
        }
    nodes["items"]["reduce"], nodes["orders"]["reduce"] = (
        "sum(p_price) as total",
        "sum(i_total) as total",
    )
    edges = [
        ("customers.id", "orders.customer_id", True),
        ("orders.id", "items.order_id", True),
        ("items.product_id", "products.id", False),
    ]
    project.graph(
        {
            "parent": "customers",
            "nodes": nodes,
            "edges": [dict(zip(("from", "to", "reduce"), edge, strict=True)) for edge in edges],
        }
    )
    assert peak_mebibytes(project, "ingest", "--memory", "64MiB") <= 64
    assert peak_mebibytes(project, "export", "--memory", "64MiB", "-o", "out.csv") <= 64
    wanted = (
        f"select order_id % 200000, sum(product_id % 10) from ({tables['items']}) group by 1 "
        "order by 1"
    )
    assert (
        duckdb.sql(f"select c_id, o_total from '{project.folder}/out.csv' order by 1").fetchall()
        == duckdb.sql(wanted).fetchall()
    )
