"""Under a primary_key, records that are equal in every column count once."""

import os
import random
from datetime import datetime, timedelta

import pytest

from tests.differential.trial import draw_limits
from tests.support.program import events_graph
from tools.service import eventually

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:10").split(":")))
START = datetime(2025, 1, 1)
COLUMNS = {"id": "int", "ts": "timestamp", "x": "int", "note": "string"}
HEADER = "k,id,ts,x,note\n"
MERGEABLE = ["count(*) as n", "sum(x) as total", "first(id) as oldest", "last(id) as newest"]


def line(record):
    return ",".join("" if value is None else str(value) for value in record) + "\n"


def graph(reduce=MERGEABLE, **more):
    return events_graph("in", COLUMNS, reduce, **more)


def expected(files, since, cut, is_dated):
    """Of equal records the first in source order stays: by file name, and then by line."""
    records = dict.fromkeys(record for name in sorted(files) for record in files[name])
    by_key = {}
    for record in sorted(records, key=lambda record: record[2] if is_dated else START):
        if not is_dated or record[2] < cut:
            by_key.setdefault(record[0], []).append(record)
    wanted = {}
    for key, rows in by_key.items():
        rows = [row for row in rows if not is_dated or row[2] >= since]
        values = [row[3] for row in rows if row[3] is not None]
        ids = [row[1] for row in rows] or [None]
        wanted[key] = [len(rows), sum(values) if values else None, ids[0], ids[-1]]
    return wanted


def draw_record(rng, hours):
    moment = START + timedelta(hours=rng.randrange(*hours))
    key = rng.choice([1, 1, 1, 1, 2, 3, 4])
    return key, rng.randrange(60), moment, rng.choice([None, 1, 2]), rng.choice([None, "a", "ab"])


@pytest.mark.parametrize("seed", SEEDS)
def test_repeats_count_once_however_they_arrive(project, seed):
    rng = random.Random(seed)
    is_dated = seed % 5 > 0
    # A median has no stored aggregate, so its key's rows are all read.
    reduce = MERGEABLE + ["median(x) as middle"] * (seed % 2)
    timing = {"date_key": "ts"} if is_dated else {"static": True}
    spread = rng.choice([2, 30, 400])
    files = {name: [] for name in ("a", "b", "c")}
    for index, name in enumerate(files):
        # Files with the same bytes would count once for another reason.
        files[name].append((9, index, START, 0, None))
        project.write(f"in/{name}.csv", HEADER + line(files[name][0]))
    for step in range(4):
        has_key = step > 0 or seed % 3 > 0
        keys = {"primary_key": rng.choice(["id", ["k", "id"], "k"])} if has_key else {}
        project.graph({**graph(reduce, **timing, **keys), "compute_period": f"{2 * spread}h"})
        earlier = [record for records in files.values() for record in records]
        hours = rng.choice([(0, 4 * spread), (step * spread, (step + 1) * spread + 1)])
        for _ in range(rng.choice([5, 150])):
            record = rng.choice(earlier) if rng.random() < 0.3 else draw_record(rng, hours)
            earlier.append(record)
            name = rng.choice(list(files))
            files[name].append(record)
            project.write(f"in/{name}.csv", line(record), "a")
        project.limits = draw_limits(rng)
        project.run("ingest")
        if not has_key:
            continue
        cut = START + timedelta(hours=rng.randrange(1, 5 * spread))
        project.limits = draw_limits(rng)
        got = {row["t_id"]: list(row.values())[2:6] for row in project.rows("export", "--cut", cut)}
        assert got == expected(files, cut - timedelta(hours=2 * spread), cut, is_dated)
    project.run("verify")


def test_a_service_counts_a_repeat_once_as_soon_as_it_has_it(project):
    project.graph(graph(date_key="ts", primary_key="id"))
    records = [(1, i, START + timedelta(hours=i), 1, None) for i in range(40)]
    project.write("in/a.csv", HEADER + "".join(map(line, records)))
    project.limits = {"history_rows": 4, "chunk_rows": 2, "fanout": 2, "tail_rows": 0}
    project.run("ingest")
    service = project.serve()
    again = [records[3], records[39], records[3], (1, 3, records[3][2], 5, None)]
    project.write("in/a.csv", "".join(map(line, again)), "a")
    eventually(lambda: service.node("events")["records"] == 44)
    row = service.features(1)
    assert (row["e_n"], row["e_total"]) == (41, 45)


def test_without_a_primary_key_every_record_counts_and_dropping_it_needs_a_rebuild(project):
    project.write("in/a.csv", HEADER + line((1, 7, START, 5, "a")) * 2)
    project.limits = {"tail_rows": 0}
    project.graph(graph(date_key="ts"))
    assert project.snapshot() == {1: [2, 10, 7, 7]}
    project.graph(graph(date_key="ts", primary_key="id"))
    assert project.snapshot() == {1: [1, 5, 7, 7]}
    assert project.status()["nodes"][1]["rows"] == 1
    project.graph(graph(date_key="ts"))
    assert "lost its primary_key" in project.refusal("ingest", status=2)
    assert project.snapshot("--rebuild", "events") == {1: [2, 10, 7, 7]}
