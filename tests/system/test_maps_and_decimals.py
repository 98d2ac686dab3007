"""Maps and decimals in every output, the sketches' bounds, and the limits."""

import csv
import json
import random
from datetime import date
from decimal import Decimal

import fastavro
import numpy as np
import pyarrow.parquet as pq
import pytest

import cutline
from tests.support.program import events_graph

COLUMNS = {"ts": "timestamp", "kind": "string", "x": "decimal(18,2)"}
LARGE = Decimal("1234567890123456.78")


def store(project, reduce, rows, columns=COLUMNS):
    lines = "".join(f"{key},2025-01-01,{kind},{x}\n" for key, kind, x in rows)
    project.write("events.csv", "k,ts,kind,x\n" + lines)
    project.graph(events_graph("events.csv", columns, reduce, date_key="ts"))
    project.run("ingest")


def read_csv(path):
    [row] = csv.DictReader(path.open())
    return Decimal(row["e_total"]), json.loads(row["e_each"], parse_float=Decimal)


def read_json(path):
    row = json.loads(path.read_text(), parse_float=Decimal)
    return row["e_total"], row["e_each"]


def read_avro(path):
    [row] = fastavro.reader(path.open("rb"))
    return row["e_total"], row["e_each"]


def read_parquet(path):
    [row] = pq.read_table(path).to_pylist()
    return row["e_total"], dict(row["e_each"])


@pytest.mark.parametrize(
    ("name", "read"),
    [("csv", read_csv), ("jsonl", read_json), ("avro", read_avro), ("parquet", read_parquet)],
)
def test_every_output_keeps_the_digits_and_the_keys(project, name, read):
    reduce = ["sum(x) as total", {"select": "sum(x) as each", "by": "kind"}]
    store(project, reduce, [(1, "é", LARGE), (1, "a", "0.10"), (1, "a", "0.20"), (1, "", "1")])
    with cutline.Session(project.folder / "store") as session:
        session.write(project.folder / f"out.{name}", cut="2030-01-01")
    total, each = read(project.folder / f"out.{name}")
    assert total == LARGE + Decimal("1.30")
    assert list(each.items()) == [("a", Decimal("0.30")), ("é", LARGE)]


def test_python_gets_every_digit_by_a_key_that_is_a_time(project):
    project.write("events.csv", f"k,ts,kind,x\n2025-01-09,2025-01-01,a,{LARGE}\n")
    project.graph(events_graph("events.csv", COLUMNS, "sum(x) as x", "timestamp", date_key="ts"))
    project.run("ingest")
    with cutline.Session(project.folder / "store") as session:
        assert session.get(date(2025, 1, 9))["e_x"] == LARGE


def test_a_value_with_more_decimals_is_refused_and_never_rounded(project):
    store(project, "sum(x) as total", [(1, "a", "0.10")])
    project.write("events.csv", "1,2025-01-02,a,0.125\n", "a")
    assert "more decimals" in project.refusal("ingest")


def test_a_busy_key_has_a_map_by_floats(project):
    rows = [(1, i % 2, x) for x in (4.5, -2.5, -4.25, 0.0) for i in range(20)]
    reduce = [{"select": "count(distinct kind) as n", "by": "x"}]
    store(project, reduce, rows, {**COLUMNS, "x": "float"})
    project.limits = {"block_rows": 3, "sort_bytes": 300}
    [[counts]] = project.snapshot().values()
    assert list(counts.items()) == [("-4.25", 2), ("-2.5", 2), ("0.0", 2), ("4.5", 2)]


def test_a_map_past_the_limit_names_its_entity(project):
    rows = [(77, kind, 1) for kind in range(10_001)]
    store(project, [{"select": "count(*) as n", "by": "kind"}], [(1, "a", 1), *rows])
    refusal = project.refusal("export", "--cut", "2030-01-01")
    assert "77" in refusal and "10000" in refusal.replace(",", "")


def test_sketches_keep_their_bounds_in_any_order(project):
    rng = random.Random(1)
    values = {count: [rng.lognormvariate(0, 3) for _ in range(count)] for count in (7, 900, 60_000)}
    rows = [(key, "a", x) for key, each in values.items() for x in each]
    reduce = ["approx_count_distinct(x) as n", "approx_quantile(x, 0.9) as high"]
    results = []
    for project.store in ("first", "second"):
        rng.shuffle(rows)
        store(project, reduce, rows, {**COLUMNS, "x": "float"})
        results.append(project.snapshot())
    assert results[0] == results[1]
    for count, (distinct, high) in results[0].items():
        assert distinct == pytest.approx(count, rel=0.02)
        assert high == pytest.approx(np.quantile(values[count], 0.9), rel=0.01)


def test_plan_names_the_columns_that_read_every_row(project):
    reduce = ["sum(x) as s", "median(x) as m", "count(distinct kind) as d"]
    reduce += [{"select": "median(x) as m", "last": 5}, "approx_quantile(x, 0.5) as q"]
    project.graph(events_graph("events.csv", COLUMNS, reduce, date_key="ts"))
    costs = json.loads(project.run("plan", "--format", "json").stdout)["costs"]
    assert [(each["columns"], each["alternative"]) for each in costs] == [
        (["e_m"], "approx_quantile"),
        (["e_d"], "approx_count_distinct"),
    ]
    assert "for e_m, since it needs every value" in project.run("plan").stdout
